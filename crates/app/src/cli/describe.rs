//! The command line's own description, for man pages and for the manual.

use std::{fs, path::Path};

use anyhow::Context;
use clap::{Arg, Command};
use serde_json::{Value, json};

pub(super) fn man_pages(command: Command, folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .with_context(|| format!("cannot write to {}", folder.display()))
}

pub(super) fn as_json(command: Command) -> Value {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    describe(&command)
}

fn describe(command: &Command) -> Value {
    let is_own =
        |arg: &&Arg| !arg.is_hide_set() && !matches!(arg.get_id().as_str(), "help" | "version");
    let commands = command.get_subcommands().filter(|command| !command.is_hide_set());
    json!({
        "name": command.get_bin_name().unwrap_or(command.get_name()),
        "usage": command.clone().render_usage().to_string(),
        "about": command.get_long_about().or(command.get_about()).map(ToString::to_string),
        "after": command.get_after_help().map(ToString::to_string),
        "flags": Vec::from_iter(command.get_arguments().filter(is_own).map(describe_flag)),
        "commands": Vec::from_iter(commands.map(describe)),
    })
}

fn describe_flag(arg: &Arg) -> Value {
    let takes_a_value = arg.get_action().takes_values();
    let values =
        arg.get_possible_values().into_iter().filter(|it| takes_a_value && !it.is_hide_set());
    let values =
        values.map(|it| (it.get_name().to_owned(), it.get_help().map(ToString::to_string)));
    json!({
        "form": arg.to_string(),
        "short": arg.get_short(),
        "heading": arg.get_help_heading(),
        "variable": arg.get_env().map(|name| name.to_string_lossy()),
        "help": arg.get_long_help().or(arg.get_help()).map(ToString::to_string),
        "values": Vec::from_iter(values),
        "default": arg.get_default_values().first().filter(|_| takes_a_value).map(|it| it.to_string_lossy()),
    })
}
