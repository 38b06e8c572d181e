name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The runner's image has PostgreSQL, sqlite3, shellcheck, npm, Chrome and its driver, and it sets CI=true, so a skip fails.
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: cargo xtask ci
      - run: cargo xtask package

  compat:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The last release is built from git history.
          fetch-depth: 0
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked cargo-semver-checks@0.51.0
      - run: cargo xtask compat
