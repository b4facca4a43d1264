use std::sync::LazyLock;

use regex::Regex;

/// A name in square brackets, which may follow a label as in `[face:happy]`. With a round bracket
/// after it, it is the text of a link.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\[(?:[a-z]+:)?([a-z][a-z0-9_-]{2,47})\](\()?").expect("the pattern is tested")
});

/// Splits a word at its first cue, into what is before it, its name, and what is after.
pub(super) fn split(word: &str) -> Option<(&str, String, &str)> {
    let found = CUE.captures(word).filter(|found| found.get(2).is_none())?;
    let (whole, name) = (found.get(0)?, found[1].to_lowercase().replace('-', "_"));
    let is_mark = ["silent", "interrupted"].contains(&name.as_str());
    (!is_mark).then(|| (&word[..whole.start()], name, &word[whole.end()..]))
}
