//! From a command's line to its arguments.

use super::{Kind, Parameter};

/// The values that were given, by the names of their parameters.
pub struct Arguments(Vec<(&'static str, String)>);

/// Splits at spaces that are outside quotes.
pub(super) fn split(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for letter in line.chars() {
        match letter {
            _ if quote.is_none() && letter.is_whitespace() => words.extend(word.take()),
            '"' | '\'' if quote.is_none_or(|open| open == letter) => {
                word.get_or_insert_default();
                quote = quote.xor(Some(letter));
            }
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |_| Err("Format error in diagnostic command arguments".into()))
}

impl Arguments {
    pub(super) fn parse(parameters: &[Parameter], words: &[String]) -> Result<Arguments, String> {
        let mut given = Vec::new();
        let mut places = parameters.iter().filter(|it| !it.1.is_named());
        for word in words {
            let (key, value) = word.split_once('=').map_or((&**word, None), |(key, value)| (key, Some(value)));
            let unknown = || format!("Unknown argument '{key}' in diagnostic command.");
            let (name, value) = match (parameters.iter().find(|it| it.1.is_named() && it.0 == key), value) {
                (Some(Parameter(name, Kind::Switch, _)), _) => match value.unwrap_or("true").to_ascii_lowercase() {
                    value if value == "true" || value == "false" => (name, value),
                    value => {
                        return Err(format!(
                            "Boolean parsing error in command arguments. Could not parse boolean: {value}."
                        ));
                    }
                },
                (Some(Parameter(name, ..)), Some(value)) => (name, value.into()),
                (Some(_), None) => return Err(format!("The option '{key}' needs a value: write {key}=VALUE.")),
                // A mistyped option must not be taken for the name of a file.
                (None, _) if word.starts_with('-') && parameters.iter().any(|it| it.0.starts_with('-')) => {
                    return Err(unknown());
                }
                (None, _) => (&places.next().ok_or_else(unknown)?.0, word.clone()),
            };
            given.push((*name, value));
        }
        match places.find(|it| it.1 == Kind::Required) {
            Some(Parameter(name, ..)) => Err(format!("The argument '{name}' is mandatory.")),
            None => Ok(Arguments(given)),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|given| given.0 == name).map(|given| &*given.1)
    }

    /// Empty if it was not given.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (*name, &**value))
    }
}
