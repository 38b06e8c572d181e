//! Checks that each link within the repository leads to a file and a heading, that the source
//! names only pages which exist, and that the index lists every page.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::page::anchor;

pub fn check(root: &Path) -> Result<()> {
    let faults = faults(root)?;
    ensure!(faults.is_empty(), "the manual has broken links:\n{}", faults.join("\n"));
    println!("Every link in the manual leads somewhere.");
    Ok(())
}

fn faults(root: &Path) -> Result<Vec<String>> {
    let index = root.join("docs/README.md");
    let listed = Outline::of(&fs::read_to_string(&index)?).links;
    let mut faults = Vec::new();
    for file in files(root)? {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let name = file.strip_prefix(root)?.display().to_string();
        let mut blame = |fault: String| faults.push(format!("{name}: {fault}"));
        if name.ends_with(".md") {
            Outline::of(&text)
                .links
                .iter()
                .filter_map(|link| follow(&file, link))
                .for_each(&mut blame);
            let page = name.strip_prefix("docs/").filter(|_| file != index);
            if page.is_some_and(|page| !listed.iter().any(|link| link == page)) {
                blame("the index does not list it".into());
            }
        } else {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/.-_".contains(c));
            let pages = words.map(|word| word.trim_matches(['.', '/']));
            let pages = pages.filter(|word| word.starts_with("docs/") && word.ends_with(".md"));
            pages
                .filter(|page| !root.join(page).exists())
                .for_each(|page| blame(format!("there is no {page}")));
        }
    }
    Ok(faults)
}

/// Says what is wrong with a link, if anything. One to another site is not followed.
fn follow(from: &Path, link: &str) -> Option<String> {
    if link.contains("://") {
        return None;
    }
    let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { from.into() } else { from.with_file_name(path) };
    if !target.exists() {
        return Some(format!("there is no {path}"));
    }
    let headings = || Outline::of(&fs::read_to_string(&target).unwrap_or_default()).anchors;
    (!fragment.is_empty() && !headings().iter().any(|it| it == fragment))
        .then(|| format!("there is no heading for {link}"))
}

#[derive(Default)]
struct Outline {
    anchors: Vec<String>,
    links: Vec<String>,
}

impl Outline {
    fn of(markdown: &str) -> Self {
        let (mut outline, mut text) = (Self::default(), String::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => outline.anchors.push(anchor(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    outline.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        outline
    }
}

/// Every file below the folder, apart from hidden ones and what is built.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(|it| it.starts_with('.') || it == "target") {
            continue;
        }
        found.extend(if entry.file_type()?.is_dir() {
            files(&entry.path())?
        } else {
            vec![entry.path()]
        });
    }
    found.sort();
    Ok(found)
}

#[test]
fn a_missing_file_heading_or_entry_in_the_index_is_found() {
    let root = tempfile::tempdir().unwrap();
    let page = |name: &str| format!("docs/{name}.md");
    fs::create_dir(root.path().join("docs")).unwrap();
    for (file, text) in [
        (
            page("README"),
            "[a](a.md) [b](a.md#the-a_b-key) [c](a.md#gone) ![d](d.png) `[e](e.md)`".into(),
        ),
        (page("a"), "# The `a_b` key?\n\n| x |\n|---|\n| [up](#the-a_b-key) [no](#no) |".into()),
        (page("b"), "[out](https://example.test/#x)".into()),
        ("lib.rs".into(), format!("// See `{}` and {}.", page("a"), page("c"))),
    ] {
        fs::write(root.path().join(file), text).unwrap();
    }
    let expected = [
        format!("{}: there is no heading for a.md#gone", page("README")),
        format!("{}: there is no d.png", page("README")),
        format!("{}: there is no heading for #no", page("a")),
        format!("{}: the index does not list it", page("b")),
        format!("lib.rs: there is no {}", page("c")),
    ];
    assert_eq!(faults(root.path()).unwrap(), expected);
}
