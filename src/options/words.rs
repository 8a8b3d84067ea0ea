//! Where words come from besides the command line: argument files and environment variables.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::Result;
use super::values::strip_prefix;

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
const UTF16_MARKS: [&[u8]; 2] = [b"\xFF\xFE", b"\xFE\xFF"];

/// The world outside the parser.
pub trait Environment {
    fn variable(&self, name: &str) -> Option<OsString>;
    fn read(&self, file: &Path) -> io::Result<Vec<u8>>;
}

/// Words in order, with each `@file` among them replaced by the file's words when its turn comes.
pub struct Words<'a> {
    typed: VecDeque<OsString>,
    /// What is left of the last argument file. An `@` means nothing there.
    from_file: VecDeque<OsString>,
    has_taken: bool,
    pub expand_files: bool,
    environment: &'a dyn Environment,
}

impl<'a> Words<'a> {
    pub fn new(typed: Vec<OsString>, expand_files: bool, environment: &'a dyn Environment) -> Self {
        Words { typed: typed.into(), from_file: VecDeque::new(), has_taken: false, expand_files, environment }
    }

    pub fn take(&mut self) -> Result<Option<OsString>> {
        while self.from_file.is_empty() {
            let Some(word) = self.typed.pop_front() else { break };
            // A script that begins `#!/usr/bin/minijvm --source 17 -ea` gets all of that as one word.
            if word.as_bytes().starts_with(b"--source") && word.as_bytes().contains(&b' ') && !self.has_taken {
                self.has_taken = true;
                split_quoted(word.as_bytes(), "the #! line")?
                    .into_iter()
                    .rev()
                    .for_each(|it| self.typed.push_front(it));
                continue;
            }
            self.has_taken = true;
            match strip_prefix(&word, "@").filter(|name| self.expand_files && !name.is_empty()) {
                None => return Ok(Some(word)),
                Some(escaped) if escaped.as_bytes().starts_with(b"@") => return Ok(Some(escaped.into())),
                Some(name) => {
                    self.from_file = split_file(&read_text(self.environment, name)?, Syntax::Arguments).into()
                }
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// The words that are left, as they are.
    pub fn rest(self) -> Vec<OsString> {
        self.from_file.into_iter().chain(self.typed).collect()
    }
}

/// Reads a file of options.
pub fn read_text(environment: &dyn Environment, name: &OsStr) -> Result<Vec<u8>> {
    let shown = name.display();
    let text = environment
        .read(name.as_ref())
        .map_err(|error| format!("could not open the argument file `{shown}': {error}. Check its path"))?;
    if UTF16_MARKS.iter().any(|mark| text.starts_with(mark)) || text.contains(&0) {
        return Err(format!("the argument file `{shown}' is UTF-16 or is not text: save it as UTF-8"));
    }
    Ok(text.strip_prefix(UTF8_MARK).unwrap_or(&text).to_vec())
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Of `@FILE`: between quotes a backslash is an escape, and outside them any `#` starts a comment.
    Arguments,
    /// Of `-XX:Flags`: there are no escapes, and a comment starts only where a word could.
    Flags,
}

/// Splits a file as `java` does. Quotes may cover any part of a word, and end with the line.
pub fn split_file(text: &[u8], syntax: Syntax) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            _ if is_line_end(byte) || quote.is_none() && byte.is_ascii_whitespace() => {
                words.extend(word.take().map(OsString::from_vec));
                quote = None;
            }
            // As in `java`, a comment takes with it the word that it touches.
            b'#' if quote.is_none() && (syntax == Syntax::Arguments || word.is_none()) => {
                word = None;
                while bytes.next_if(|&byte| !is_line_end(byte)).is_some() {}
            }
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                word.get_or_insert_default();
                quote = quote.xor(Some(byte));
            }
            b'\\' if quote.is_some() && syntax == Syntax::Arguments => match bytes.next() {
                Some(escaped) if !is_line_end(escaped) => word.get_or_insert_default().push(unescape(escaped)),
                _ => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
            },
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.filter(|last| !last.is_empty()).map(OsString::from_vec));
    words
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'f' => b'\x0C',
        other => other,
    }
}

/// Splits a variable such as `JAVA_TOOL_OPTIONS`, which has quotes but neither escapes nor comments.
pub fn split_quoted(text: &[u8], source: &str) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    for &byte in text {
        match byte {
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take().map(OsString::from_vec)),
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                word.get_or_insert_default();
                quote = quote.xor(Some(byte));
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if let Some(open) = quote {
        return Err(format!("Unmatched quote in {source}: add the closing {}", char::from(open)));
    }
    words.extend(word.map(OsString::from_vec));
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn argument_files_split_as_in_java() {
        let cases: [(&str, &[&str]); 9] = [
            ("-a  -b\r\n\t-c\r\n", &["-a", "-b", "-c"]),
            ("-Dx=\"a b\"c 'it\"s'", &["-Dx=a bc", "it\"s"]),
            ("# note\n-a # another\n\"#b\"", &["-a", "#b"]),
            ("a#b\nc", &["c"]),
            (r#"C:\lib "C:\\lib\tx""#, &[r"C:\lib", "C:\\lib\tx"]),
            ("\"one\\\r\n    two\"", &["onetwo"]),
            ("\"one\\\n  \\ two\"", &["one two"]),
            ("\"open quote\nnext", &["open quote", "next"]),
            ("\"\" a", &["", "a"]),
        ];
        for (text, words) in cases {
            assert_eq!(split_file(text.as_bytes(), Syntax::Arguments), words, "{text:?}");
        }
        assert_eq!(split_file(b"+A # it's off\r\nB=a#b C='x \\n'", Syntax::Flags), ["+A", "B=a#b", r"C=x \n"]);
    }

    #[test]
    fn variables_have_only_quotes() {
        assert_eq!(split_quoted(br#" -Da='x y' "-Db=\n" #c"#, "V").unwrap(), ["-Da=x y", r"-Db=\n", "#c"]);
        assert!(split_quoted(b"-Da='x", "V").unwrap_err().contains("Unmatched quote in V"));
    }
}
