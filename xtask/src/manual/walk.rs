//! Follows a page as a reader would: in an empty folder, and in one shell.
//!
//! | A code block marked | Is |
//! |---|---|
//! | `sh` | Run. A line that starts a server waits until that listens |
//! | `text`, next after one that is run | What that must print, with `…` for any text. The block is run again until it does, as a reader would ask again |
//! | `file=NAME` after its language | Saved under that name |
//! | `skip` after its language | Left out |

use std::{env, fs, os::unix::fs::symlink, path::Path, process::Command};

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::shell::{free_port, is_on_path, read, root, skip};

/// The pages that need no more than the sandbox.
const PAGES: &[&str] = &[
    "README.md",
    "docs/guides/own-shop.md",
    "docs/guides/packing-bench.md",
    "docs/guides/mend-orders.md",
    "docs/guides/returns.md",
    "docs/guides/end-of-day.md",
    "docs/guides/back-up.md",
    "docs/guides/add-a-carrier.md",
];

pub fn check(binary: &Path) -> Result<()> {
    if let Some(program) = ["bash", "curl", "openssl", "sqlite3"].iter().find(|it| !is_on_path(it))
    {
        return skip("the manual's commands", &format!("{program} is not installed"));
    }
    for page in PAGES {
        follow(binary, &fs::read_to_string(root().join(page))?).with_context(|| *page)?;
        println!("The commands of {page} do what it says.");
    }
    Ok(())
}

fn follow(binary: &Path, markdown: &str) -> Result<()> {
    let (tools, folder) = (tempfile::tempdir()?, tempfile::tempdir()?);
    symlink(binary, tools.path().join("shiponce"))?;
    symlink(env::current_exe()?, tools.path().join("xtask"))?;
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([tools.path().into()].into_iter().chain(env::split_paths(&path)))?;

    // The usual ports may be taken.
    let service = format!("127.0.0.1:{}", free_port()?);
    let script = script(markdown)
        .replace("127.0.0.1:8080", &service)
        .replace("127.0.0.1:8081", &format!("127.0.0.1:{}", free_port()?));
    let mut bash = Command::new("bash");
    fs::write(tools.path().join("page.sh"), script)?;
    bash.arg(tools.path().join("page.sh")).current_dir(&folder).env_clear();
    bash.env("PATH", path).env("TOOLS", tools.path()).env("CHECKOUT", root());
    bash.env("SHIPONCE_URL", format!("http://{service}")).env("SHIPONCE_LISTEN", service);
    read(&mut bash).map(drop)
}

fn script(markdown: &str) -> String {
    let blocks = blocks(markdown);
    let mut script = include_str!("walk.sh").to_owned();
    for (place, (info, text)) in blocks.iter().enumerate() {
        if let Some((_, name)) = info.split_once(" file=") {
            script += &format!("printf %s {} > {}\n", quoted(text), quoted(name));
        } else if info == "sh" {
            let printed = blocks.get(place + 1).filter(|(info, _)| info == "text");
            let pieces = printed.iter().flat_map(|(_, text)| text.split(['\n', '…']));
            let pieces: Vec<_> = pieces.map(|piece| quoted(piece.trim())).collect();
            let lines: String = text.lines().map(line).collect();
            script += &format!("block() {{\n{lines}}}\nrun_block {}\n", pieces.join(" "));
        }
    }
    script
}

fn line(line: &str) -> String {
    let servers = ["shiponce serve", "shiponce sandbox", "cargo run -- serve"];
    if servers.iter().any(|server| line.starts_with(server)) {
        format!("start_server {}\n", line.trim_end_matches('&'))
    } else {
        format!("{line}\n")
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The marks and the text of each code block.
fn blocks(markdown: &str) -> Vec<(String, String)> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some((info.into_string(), String::new()));
            }
            (Event::Text(part), Some((_, text))) => *text += &part,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

#[test]
fn a_page_fails_when_a_command_does_or_prints_something_else() {
    let walk = |commands: &str, printed: &str| {
        let page = format!(
            "```toml file=a\nit's 1 2\n```\n```sh\nTRIES=1\n{commands}\n```\n```text\n{printed}\n```"
        );
        follow(Path::new("/bin/false"), &page).map_err(|error| error.to_string())
    };
    walk("cat a", "it's … 2").unwrap();
    assert!(walk("cat a", "2 … it's").unwrap_err().contains("does not print"));
    assert!(walk("shiponce | cat\ncat a", "it's").is_err());
    assert!(walk("shiponce serve &", "").unwrap_err().contains("did not start"));
}
