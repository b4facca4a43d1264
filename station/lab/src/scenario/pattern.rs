use std::fmt;

use brain::{Ending, Event, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{expect::fits, labels};

/// Fields that any event may have or lack.
const OPTIONAL: [&str; 4] = ["via", "utteranceId", "turnId", "text"];

/// An event's label, which may end in `*`, and then any tests of its fields: `state=done` for a
/// value, or `heard~"good morning"` for words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Pattern {
    label: String,
    fields: Vec<(String, Test)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Is(Value),
    Has(Words),
}

/// Words in a row, whatever their case and punctuation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Words(String);

impl Pattern {
    pub fn of(label: &str) -> Self {
        Self { label: label.into(), fields: Vec::new() }
    }

    pub fn ending(state: Ending) -> Self {
        Self::of("turn:end").with("state", json!(state))
    }

    /// Its label, and for the end of a turn, its state.
    pub fn like(event: &Event) -> Self {
        match &event.kind {
            Kind::TurnEnd(report) => Self::ending(report.state),
            other => Self::of(&other.label().1),
        }
    }

    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.fields.push((field.into(), Test::Is(value)));
        self
    }

    pub fn having(mut self, field: &str, words: Words) -> Self {
        self.fields.push((field.into(), Test::Has(words)));
        self
    }

    pub fn covers(&self, label: &str) -> bool {
        labels::covers(&self.label, label)
    }

    pub fn has_label_of(&self, event: &Event) -> bool {
        self.covers(&event.kind.label().1)
    }

    pub fn matches(&self, event: &Event) -> bool {
        self.has_label_of(event)
            && self.fields.iter().all(|(path, test)| match (test, field(event, path)) {
                (Test::Is(wanted), actual) => fits(wanted, &actual.unwrap_or_default()),
                (Test::Has(words), actual) => {
                    actual.is_some_and(|text| text.as_str().is_some_and(|text| words.are_in(text)))
                }
            })
    }

    /// A field that is tested, and that events like this one never have.
    pub fn unknown_field(&self, event: &Event) -> Option<&str> {
        let names = self.fields.iter().filter_map(|(path, _)| path.split('.').next());
        let mut names = names.filter(|_| self.has_label_of(event) && !self.label.ends_with('*'));
        names.find(|name| !OPTIONAL.contains(name) && field(event, name).is_none())
    }

    /// The pattern that the event does match, with the same fields.
    pub fn as_in(&self, event: &Event) -> Self {
        self.fields.iter().fold(Self::of(&event.kind.label().1), |pattern, (path, _)| {
            pattern.with(path, field(event, path).unwrap_or_default())
        })
    }
}

fn field(event: &Event, path: &str) -> Option<Value> {
    json!(event).pointer(&format!("/{}", path.replace('.', "/"))).cloned()
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (label, mut rest) = first_word(text.trim());
        let mut pattern = match label.to_lowercase().strip_prefix("turn:end:").map(Value::from) {
            Some(state) => Self::ending(Ending::deserialize(state).map_err(|e| e.to_string())?),
            None => Self::of(&labels::known(label)?),
        };
        let wrong = || format!("after the label in {text:?}, write field=value or field~\"words\"");
        while !rest.is_empty() {
            let (path, after) = rest.split_at(rest.find(['=', '~']).ok_or_else(wrong)?);
            let (value, left) = first_value(&after[1..]).ok_or_else(wrong)?;
            pattern = match (path.is_empty() || path.contains(char::is_whitespace), value) {
                (true, _) => return Err(wrong()),
                (_, value) if after.starts_with('=') => pattern.with(path, value),
                (_, Value::String(words)) => pattern.having(path, words.try_into()?),
                (_, other) => pattern.having(path, other.to_string().try_into()?),
            };
            rest = left;
        }
        Ok(pattern)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// JSON, or else a bare word.
fn first_value(text: &str) -> Option<(Value, &str)> {
    if text.starts_with(['"', '[', '{']) {
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        return Some((values.next()?.ok()?, text[values.byte_offset()..].trim()));
    }
    let (word, rest) = first_word(text);
    (!word.is_empty()).then(|| (serde_json::from_str(word).unwrap_or(word.into()), rest))
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_bare = |text: &str| first_value(text) == Some((text.into(), ""));
        f.write_str(&self.label)?;
        self.fields.iter().try_for_each(|(path, test)| match test {
            Test::Is(Value::String(text)) if is_bare(text) => write!(f, " {path}={text}"),
            Test::Is(value) => write!(f, " {path}={value}"),
            Test::Has(words) => write!(f, " {path}~{words}"),
        })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

impl Words {
    pub fn are_in(&self, text: &str) -> bool {
        let (wanted, text) = (plain(&self.0), plain(text));
        // Only ASCII needs whole words, since some scripts put no spaces between theirs.
        let runs_on = |next: Option<char>| next.is_some_and(|next| next.is_ascii_alphanumeric());
        (0..text.len()).filter(|&at| text.is_char_boundary(at)).any(|at| {
            text[at..].strip_prefix(&wanted).is_some_and(|rest| {
                !runs_on(text[..at].chars().next_back()) && !runs_on(rest.chars().next())
            })
        })
    }
}

fn plain(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ").to_lowercase()
}

impl TryFrom<String> for Words {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if plain(&text).is_empty() { Err(format!("{text:?} has no words")) } else { Ok(Self(text)) }
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        json!(self.0).fmt(f)
    }
}

impl From<Words> for String {
    fn from(words: Words) -> Self {
        words.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_tests_the_label_and_the_fields() {
        let call = Kind::ToolCall { name: "move".into(), arguments: json!({"degrees": 20.0}) };
        let event = Event { text: Some("Good morning, 世界和平!".into()), ..call.into() };
        for (text, expected) in [
            ("Tool:Call", true),
            ("tool:*  name=move arguments.degrees=20", true),
            ("tool:call arguments.degrees=[10, 30] text~\"good MORNING\"", true),
            ("tool:call text~界和", true),
            ("tool:result", false),
            ("tool:call name=mov", false),
            ("tool:call text~morn", false),
            ("tool:call arguments.degrees=[21,30]", false),
        ] {
            let pattern = Pattern::try_from(text.to_string()).unwrap();
            assert_eq!(pattern.matches(&event), expected, "{text}");
        }
    }

    #[test]
    fn any_text_is_refused_or_reads_back_as_it_was_read() {
        let parts = [" ", "=", "~", "\"", "a", "é", "1", ".", "[", "]", " b=", " c~", "\\", "null"];
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let tail = (0..random.usize(..8)).map(|_| parts[random.usize(..parts.len())]);
            if let Ok(pattern) = Pattern::try_from(format!("wake {}", String::from_iter(tail))) {
                assert_eq!(Pattern::try_from(pattern.to_string()), Ok(pattern));
                accepted += 1;
            }
        }
        assert!(accepted > 1000);
    }
}
