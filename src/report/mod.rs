//! What the VM prints and writes as it exits, and what those reports share.

pub mod charts;
pub mod code_cache;
pub mod html;
pub mod pauses;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::options::{self, Result};
use code_cache::CodeCache;

/// A file that is opened before the work starts, so that a bad path costs no run.
pub struct ReportFile {
    path: PathBuf,
    file: File,
}

impl ReportFile {
    pub fn create(path: &Path) -> Result<ReportFile> {
        Ok(ReportFile { path: path.into(), file: File::create(path).map_err(|error| unwritable(path, &error))? })
    }

    /// Fails where `create` would, but keeps an earlier report and leaves no empty one.
    pub fn check(path: &Path) -> Result {
        let opened = match File::create_new(path) {
            Ok(_) => std::fs::remove_file(path),
            Err(_) => File::options().append(true).create(true).open(path).map(drop),
        };
        opened.map_err(|error| unwritable(path, &error))
    }

    pub fn write_code_cache(&self, cache: &CodeCache) -> Result {
        self.write(|out| if options::is_html(&self.path) { cache.write_html(out) } else { cache.write_json(out) })
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let mut out = BufWriter::new(&self.file);
        let written = content(&mut out).and_then(|()| out.flush());
        written.map_err(|error| format!("cannot write the report {}: {error}", self.path.display()))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("cannot write the report {}: {error}. Name a file in a folder that you may write to", path.display())
}

/// The reports that the options ask for.
pub struct Reports {
    pub print_code_cache: bool,
    code_cache: Vec<ReportFile>,
    pauses: Option<ReportFile>,
}

impl Reports {
    pub fn open(wanted: &options::Reports) -> Result<Reports> {
        let open = |path: &Option<PathBuf>| path.as_deref().map(ReportFile::create).transpose();
        Ok(Reports {
            print_code_cache: wanted.print_code_cache,
            code_cache: [open(&wanted.code_cache)?, open(&wanted.page)?].into_iter().flatten().collect(),
            pauses: open(&wanted.pauses)?,
        })
    }

    pub fn cover_code(&self) -> bool {
        self.print_code_cache || !self.code_cache.is_empty()
    }

    /// `measure` is called only if a report needs it.
    pub fn finish(self, measure: impl FnOnce() -> CodeCache) -> Result {
        let mut trouble = None;
        if self.cover_code() {
            let cache = measure();
            if self.print_code_cache {
                let _ = vm::vm().options.output().write_all(cache.summary().as_bytes());
            }
            self.code_cache.iter().try_for_each(|file| file.write_code_cache(&cache))?;
            trouble = cache.trouble().cloned();
        }
        self.pauses.map_or(Ok(()), |file| file.write(|out| pauses::write_json(vm::vm().heap, out)))?;
        trouble.map_or(Ok(()), Err)
    }
}

/// Rows of text under a heading, which is the first row. The first column is a name and the rest are figures.
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn new(heading: &[&str]) -> Table {
        Table(vec![heading.iter().map(|&title| title.into()).collect()])
    }

    pub fn row(&mut self, name: &str, figures: impl IntoIterator<Item = String>) {
        self.0.push([name.into()].into_iter().chain(figures).collect());
    }

    pub fn text(&self) -> String {
        let cells = |column: usize| self.0.iter().filter_map(move |row| row.get(column));
        let widths: Vec<_> = (0..).map_while(|column| cells(column).map(|cell| cell.chars().count()).max()).collect();
        let line = |row: &Vec<String>| {
            let figures = row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}"));
            let line = format!("{:1$}{2}", row[0], widths[0], figures.collect::<String>());
            format!("{}\n", line.trim_end())
        };
        self.0.iter().map(line).collect()
    }
}

/// A count with its thousands set apart.
pub fn grouped(count: usize) -> String {
    let mut text = count.to_string();
    for position in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// None when there is nothing to divide by.
pub fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole != 0).then(|| part as f64 / whole as f64)
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// A name from a class file, made safe for a terminal.
pub fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped() {
        assert_eq!([0, 999, 1000, 568_259, 1_358_736].map(grouped), ["0", "999", "1,000", "568,259", "1,358,736"]);
    }
}
