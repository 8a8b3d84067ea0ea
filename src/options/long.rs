//! The options with two dashes, which follow the usual conventions and so are left to `clap`.

use std::ffi::{OsStr, OsString};

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command, value_parser};

use super::table::{Entry, Form, OPTIONS};
use super::{Config, Result};

const SWEEP: &str = "sweep-card-sizes";

fn entries() -> impl Iterator<Item = (&'static str, &'static Entry)> {
    OPTIONS.iter().filter_map(|entry| Some((&entry.long_name()?[2..], entry)))
}

fn command() -> Command {
    let arguments = entries().map(|(name, entry)| {
        let argument = Arg::new(name).long(name).action(ArgAction::Append).value_parser(value_parser!(OsString));
        match entry.form {
            Form::Separate(value, _) => argument.value_name(value),
            _ => argument.num_args(0).default_missing_value(""),
        }
    });
    Command::new("minijvm")
        .no_binary_name(true)
        .disable_help_flag(true)
        .args(arguments)
        .mut_arg("density", |density| density.conflicts_with(SWEEP))
}

/// Applies words of the forms `--name` and `--name=value`, in their order.
pub fn apply(config: &mut Config, words: &[OsString]) -> Result {
    if words.is_empty() {
        return Ok(());
    }
    let matches = command().try_get_matches_from(words).map_err(|error| explain(&error))?;
    let mut given: Vec<(usize, &str, &Entry, &OsStr)> = Vec::new();
    for (name, entry) in entries() {
        let occurrences =
            matches.indices_of(name).into_iter().flatten().zip(matches.get_raw(name).into_iter().flatten());
        given.extend(occurrences.map(|(index, value)| (index, name, entry, value)));
    }
    given.sort_by_key(|&(index, ..)| index);
    given.into_iter().try_for_each(|(_, name, entry, value)| {
        entry.apply(config, value).map_err(|problem| format!("--{name} {}: {problem}", value.display()))
    })
}

/// Puts `clap`'s finding in one line.
fn explain(error: &clap::Error) -> String {
    let context = |kind| error.get(kind).map(ToString::to_string);
    let option = context(ContextKind::InvalidArg).unwrap_or_default();
    match (error.kind(), context(ContextKind::SuggestedArg)) {
        (ErrorKind::UnknownArgument, suggestion) => super::parse::unrecognized(&option, suggestion),
        (ErrorKind::ArgumentConflict, _) => format!("--density and --{SWEEP} are separate tasks: give one of them"),
        (ErrorKind::TooManyValues, _) => format!("{option} takes no value: leave out the ="),
        _ => error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").into(),
    }
}
