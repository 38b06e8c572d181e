//! The commands and the settings, from what `shiponce describe` prints.

use serde::Deserialize;

use super::page::{Page, anchor, code, codes, link, sentence};

const SOURCE: &str = "the help texts in crates/app/src/cli";

#[derive(Deserialize)]
pub struct Command {
    name: String,
    usage: String,
    about: Option<String>,
    after: Option<String>,
    flags: Vec<Flag>,
    commands: Vec<Command>,
}

#[derive(Deserialize, PartialEq)]
struct Flag {
    form: String,
    short: Option<char>,
    heading: Option<String>,
    variable: Option<String>,
    help: Option<String>,
    values: Vec<(String, Option<String>)>,
    default: Option<String>,
}

pub fn commands(shiponce: &Command) -> Page {
    let mut page = Page::new("commands", "Commands", SOURCE);
    page.add(
        "`--help` and the man pages say the same as this page. Flags that are also variables are \
         under [Settings](settings.md).",
    );
    let all = shiponce.descendants();
    let leaves = all.iter().filter(|command| command.commands.is_empty());
    page.table(["Command", "Does"], leaves.map(|it| [link(&code(&it.name)), it.summary()]));

    // Several commands share a group of flags, which is listed under the first of them.
    let mut listed: Vec<(&Command, Vec<&Flag>)> = Vec::new();
    for command in all {
        page.add(format!("## `{}`", command.name));
        page.add(prose(command.about.as_deref().unwrap_or_default()));
        page.add(format!("```text\n{}\n```", command.usage));
        let flags: Vec<_> = command.flags.iter().filter(|it| it.variable.is_none()).collect();
        for (heading, group) in by_heading(flags) {
            let first = listed.iter().find(|(_, flags)| *flags == group);
            match (heading, first) {
                (Some(heading), Some((first, _))) => page.add(format!(
                    "It also takes the flags under \"{heading}\" in [`{}`](#{}).",
                    first.name,
                    anchor(&first.name)
                )),
                _ => {
                    let rows = group.iter().map(|flag| [flag.name(), flag.meaning()]);
                    page.table([heading.unwrap_or("Argument"), "Meaning"], rows);
                    listed.push((command, group));
                }
            }
        }
        command.after.iter().for_each(|after| page.add(format!("```text\n{after}\n```")));
    }
    page
}

pub fn settings(shiponce: &Command) -> Page {
    let mut page = Page::new("settings", "Settings", SOURCE);
    page.add(
        "Settings say how a process runs, and apply to every account. Each is an environment \
         variable and also a flag. [Running the service](service.md#settings) says how they are read.",
    );
    let mut all = shiponce.descendants();
    all.sort_by_key(|command| command.name != "shiponce serve");
    let mut settings: Vec<&Flag> = Vec::new();
    for flag in all.iter().flat_map(|command| &command.flags) {
        if flag.variable.is_some() && settings.iter().all(|it| it.variable != flag.variable) {
            settings.push(flag);
        }
    }
    for (heading, group) in by_heading(settings) {
        page.add(format!("## {}", heading.unwrap_or("General")));
        let row = |flag: &Flag| [codes(&flag.variable), flag.name(), flag.meaning()];
        page.table(["Variable", "Flag", "Meaning"], group.into_iter().map(row));
    }
    page
}

impl Command {
    fn descendants(&self) -> Vec<&Self> {
        self.commands.iter().flat_map(|it| [it].into_iter().chain(it.descendants())).collect()
    }

    fn summary(&self) -> String {
        prose(self.about.as_deref().and_then(|about| about.lines().next()).unwrap_or_default())
    }
}

impl Flag {
    fn name(&self) -> String {
        codes(self.short.map(|short| format!("-{short}")).iter().chain([&self.form]))
    }

    fn meaning(&self) -> String {
        let help = self.help.as_deref().unwrap_or_default();
        // Most defaults are applied after parsing, so only the help text has them.
        let (help, default) =
            match help.strip_suffix(']').and_then(|it| it.split_once("[default: ")) {
                Some((help, default)) => (help, Some(default)),
                None => (help, self.default.as_deref()),
            };
        let value = |(name, help): &(String, Option<String>)| match help {
            Some(help) => format!("`{name}` ({help})"),
            None => code(name),
        };
        let values: Vec<_> = self.values.iter().map(value).collect();
        let values = (!values.is_empty()).then(|| format!("It is one of {}.", values.join(", ")));
        let default = default.map(|default| prose(&format!("The default is {default}")));
        [prose(help)].into_iter().chain(values).chain(default).collect::<Vec<_>>().join(" ")
    }
}

/// In the order of each heading's first flag, after the flags that have none.
fn by_heading(flags: Vec<&Flag>) -> Vec<(Option<&str>, Vec<&Flag>)> {
    let mut groups = vec![(None, Vec::new())];
    for flag in flags {
        let heading = flag.heading.as_deref();
        match groups.iter_mut().find(|(own, _)| *own == heading) {
            Some((_, group)) => group.push(flag),
            None => groups.push((heading, vec![flag])),
        }
    }
    groups
}

/// Help text as Markdown, with its flags as code.
fn prose(help: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_end_matches([',', '.', ':', ';']);
        let is_code = bare.starts_with("--") || bare.contains("://");
        if is_code { word.replacen(bare, &code(bare), 1) } else { word.replace('<', r"\<") }
    };
    let paragraph = |text: &str| sentence(&text.split(' ').map(word).collect::<Vec<_>>().join(" "));
    help.split("\n\n").map(paragraph).collect::<Vec<_>>().join("\n\n")
}
