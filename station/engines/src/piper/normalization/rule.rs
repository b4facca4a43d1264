//! A rewrite rule: a pattern, and a function that can inspect the text around each match.

use std::ops::Index;

use regex::{Captures, Regex};

/// An unsigned decimal number, with optional thousands separators.
pub const NUMBER: &str = r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?";

/// Returns the replacement, or `None` to leave the match as it is.
pub type Rewrite = fn(&Match) -> Option<String>;

pub struct Rule {
    pattern: Regex,
    rewrite: Rewrite,
}

pub struct Match<'a> {
    captures: &'a Captures<'a>,
    pub before: &'a str,
    pub after: &'a str,
}

impl Rule {
    pub fn new(pattern: &str, rewrite: Rewrite) -> Self {
        Self { pattern: compile(pattern), rewrite }
    }

    pub fn apply(&self, text: &str) -> String {
        let replace = |captures: &Captures| {
            let whole = captures.get_match();
            let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
            (self.rewrite)(&Match { captures, before, after }).unwrap_or(whole.as_str().into())
        };
        self.pattern.replace_all(text, replace).into()
    }
}

impl Match<'_> {
    pub fn parse_group(&self, group: usize) -> Option<usize> {
        self[group].parse().ok()
    }

    /// Whether the last word before the match is in the space-separated, lower-case `words`.
    pub fn follows_word(&self, words: &str) -> bool {
        let before = self.before.trim_end_matches([' ', '-', '\'']);
        let previous = before.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        contains_word(words, &previous.to_lowercase())
    }

    /// Whether the first word after the match is in the space-separated, lower-case `words`.
    pub fn precedes_word(&self, words: &str) -> bool {
        let next = self.after.trim_start().split(|c: char| !c.is_alphanumeric()).next();
        contains_word(words, &next.unwrap_or_default().to_lowercase())
    }
}

/// A group that did not participate in the match is empty.
impl Index<usize> for Match<'_> {
    type Output = str;

    fn index(&self, group: usize) -> &str {
        self.captures.get(group).map_or("", |found| found.as_str())
    }
}

pub fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}

/// Whether the space-separated `words` include `word`.
pub fn contains_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}

/// Separates digits so that each is read by itself.
pub fn separate_digits(digits: &str) -> String {
    digits.chars().flat_map(|digit| [digit, ' ']).collect()
}
