#!/bin/bash
# The start of the script that follows a page of the manual. walk.rs adds the page's blocks.
set -euo pipefail
exec 3>&2
TRIES=100
: > "$TOOLS/output"
trap 'cat "$TOOLS/output" >&3; jobs -pr | xargs -r kill; wait' EXIT

fail() {
    echo "$1" >&3
    exit 1
}

# Nothing is built: the binary under test stands in for `cargo run`. Of the other commands it is
# checked only that they name a task or a package that exists.
cargo() {
    case "$1 $2" in
        "run --") exec shiponce "${@:3}" ;;
        xtask*) xtask "${@:2}" --help ;;
        "install --locked") test "$3" = --path && grep -q '^\[\[bin\]\]' "$CHECKOUT/$4/Cargo.toml" ;;
        *) fail "there is no stand-in for: cargo $*" ;;
    esac
}

# Sets $TOKEN to the token that the server made up, if it did.
start_server() {
    local log
    log=$(mktemp -p "$TOOLS")
    "$@" > "$log" 2>&1 &
    local ready='listening on'
    [[ $* != *--sandbox* ]] || ready='^API token: '
    until grep -q "$ready" "$log"; do
        kill -0 $! 2> /dev/null || fail "it did not start: $* $(cat "$log")"
        sleep 0.1
    done
    TOKEN=$(sed -n 's/^API token: //p' "$log")
    export TOKEN
}

# Runs the function `block` until its output has each argument, in their order.
run_block() {
    local try piece rest
    for ((try = 0; try < TRIES; try++)); do
        block > "$TOOLS/output" 2>&1
        rest=$(< "$TOOLS/output")
        for piece in "$@"; do
            [[ $rest == *"$piece"* ]] || { sleep 0.3 && continue 2; }
            rest=${rest#*"$piece"}
        done
        return
    done
    fail "$(declare -f block) does not print: $piece"
}
