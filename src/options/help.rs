//! The option table as text.

use std::mem::swap;

use super::Config;
use super::flags::FLAGS;
use super::table::{Group, OPTIONS};

const USAGE: &str = "\
Usage: minijvm [options] Foo.class [-X options] [--] [args]   run a class file
       minijvm [options] [-cp PATH] com.x.Main [args]         run a class
       minijvm [options] -jar app.jar [args]                  run a jar
       minijvm [options] -m module[/class] [args]             run a module
       minijvm [options] Foo.java [args]                      run a source file

An @FILE among the options stands for the words in that file.
";
/// Where help texts begin.
const COLUMN: usize = 29;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Common,
    All,
    /// `-Xlog:help`
    Log,
}

/// A group's options, each with its spellings and its help text.
fn rows(group: Group, page: Page) -> Vec<(Vec<String>, &'static str)> {
    let shown = |of: Group, common: bool| of == group && (common || page == Page::All);
    let options = OPTIONS.iter().filter(|entry| shown(entry.group, entry.common)).map(|entry| {
        let names = if page == Page::All { entry.names } else { &entry.names[..1] };
        (names.iter().map(|name| entry.usage(name)).collect(), entry.help)
    });
    let flags = FLAGS.iter().filter(|flag| shown(flag.group, flag.common));
    options.chain(flags.map(|flag| (vec![flag.usage()], flag.help))).collect()
}

pub fn text(page: Page) -> String {
    if page == Page::Log {
        return super::log::help();
    }
    let mut text = String::from(USAGE);
    for (group, title) in Group::TITLES {
        let rows = rows(group, page);
        if !rows.is_empty() {
            text += &format!("\n{title}:\n");
        }
        for (spellings, help) in rows {
            let mut usage = format!("  {}", spellings.join(", "));
            if usage.len() + 2 > COLUMN {
                text += &(std::mem::take(&mut usage) + "\n");
            }
            text += &format!("{usage:COLUMN$}{help}\n");
        }
    }
    text
}

/// What `-XX:+PrintFlagsFinal` prints, in HotSpot's columns. `settled` is the heap's options with their defaults.
pub fn final_flags(config: &mut Config, mut settled: heap::HeapConfig) -> String {
    let mut flags: Vec<_> = FLAGS.iter().collect();
    flags.sort_by_key(|flag| flag.name);
    let mut text = String::from("[Global flags]\n");
    for flag in flags {
        let (kind, given) = flag.get(config);
        swap(&mut config.vm.heap, &mut settled);
        let value = flag.get(config).1;
        swap(&mut config.vm.heap, &mut settled);
        let origin = match given {
            _ if given != flag.get(&mut Config::default()).1 => "command line",
            _ if given != value => "ergonomic",
            _ => "default",
        };
        let value = value.unwrap_or_default();
        text += &format!("{kind:>9} {:<40} = {value:<30} {:>20} {{{origin}}}\n", flag.name, "{product}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: &str = "## Reference\n";

    fn markdown() -> String {
        let mut text = String::from(REFERENCE);
        for (group, title) in Group::TITLES {
            text += &format!("\n### {title}\n\n| Option | Effect |\n|---|---|\n");
            for (spellings, help) in rows(group, Page::All) {
                text += &format!("| `{}` | {} |\n", spellings.join("`, `"), help.replace('*', "\\*"));
            }
        }
        text
    }

    #[test]
    fn the_manual_has_the_whole_table() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let wanted = manual.split_once(REFERENCE).unwrap().0.to_owned() + &markdown();
        if std::env::var_os("BLESS").is_some() {
            return std::fs::write(path, wanted).unwrap();
        }
        assert!(manual == wanted, "docs/options.md is out of date: run `BLESS=1 cargo test --lib`");
    }

    #[test]
    fn the_short_help_fits_two_screens() {
        let help = text(Page::Common);
        assert!(help.lines().count() <= 50, "{help}");
        assert!(help.lines().all(|line| line.len() <= 88), "{help}");
    }
}
