use rphonetic::{DoubleMetaphone, Encoder};

use super::words::{Word, leading_phrase, listed, words};
use crate::Rules;

/// Words that may come before the name, with the recogniser's usual spellings of "hey".
const GREETINGS: &str = "hey hay hi hello okay ok oh yo so well and um uh a good morning evening \
    afternoon there excuse me please now alright thanks yes no";
/// After these, a name at the end of a sentence is a thing and not a call: "it went into orbit".
const NOUN_MARKERS: &str = "the a an its his her their my your our in into of to from low high \
    earth earths lunar polar called named";
const ROUSERS: &str = "wake up, you can talk, you can speak, you may talk, you may speak";

/// If the text calls the bot by name, first or last, the rest of it.
pub(crate) fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let said = words(text);
    let greetings = said.iter().take(2).take_while(|word| listed(GREETINGS, &word.text)).count();
    let first = (0..=greetings).find_map(|skip| Some(skip + leading_name(&said[skip..], name)?));
    if let Some(end) = first {
        let rest = &text[said[end - 1].range.end..];
        let rest =
            rest.trim_start_matches(|c: char| c.is_whitespace() || ",.!?:;—，。".contains(c));
        return Some(if end == said.len() { "" } else { rest.trim_end() });
    }
    let start = (said.len().saturating_sub(words(name).len() + 1).max(1)..said.len())
        .find(|&start| leading_name(&said[start..], name) == Some(said.len() - start))?;
    let before = &said[start - 1];
    let possessive = text[before.range.clone()].replace('’', "'").ends_with("'s");
    let is_thing = !said[start].set_apart && (possessive || listed(NOUN_MARKERS, &before.text));
    (!is_thing).then(|| text[..said[start].range.start].trim_end_matches([' ', ',']))
}

/// Whether the text calls the bot by name and tells it to talk again.
pub(crate) fn ends_quiet(text: &str, name: &str) -> bool {
    let rest = words(after_name(text, name).unwrap_or_default());
    (0..rest.len()).any(|start| leading_phrase(ROUSERS, &rest[start..]).is_some())
}

/// How many of the first words sound like the name. A recogniser may split it in two.
pub(super) fn leading_name(said: &[Word], name: &str) -> Option<usize> {
    let parts = words(name);
    let joined = |words: &[Word]| words.iter().map(|word| word.text.as_str()).collect::<String>();
    let name = joined(&parts);
    (1..=said.len().min(parts.len() + 1))
        .find(|&count| sounds_like(&joined(&said[..count]), &name, count > parts.len()))
}

/// The phonetic code has only consonants, so the spelling must be close as well: closer when the
/// words are real ones that were joined ("or bad"), and with the same vowel in a short name.
fn sounds_like(heard: &str, name: &str, split: bool) -> bool {
    let spelled = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase());
    if heard == name || !spelled(heard) || !spelled(name) {
        return heard == name;
    }
    let vowel = |text: &str| text.replace('y', "i").chars().find(|c| "aeiou".contains(*c));
    let code = |text: &str| DoubleMetaphone::new(Some(16)).encode(text);
    let slips = if split || name.len() < 4 { 1 } else { 2 };
    heard.len().abs_diff(name.len()) <= slips
        && strsim::levenshtein(&heard.replace("ph", "f"), &name.replace("ph", "f")) <= slips
        && (name.len() > 4 || vowel(heard) == vowel(name))
        && code(heard) == code(name)
}

impl Rules {
    /// Returns the words of `text` that are spelled most like `wake_name`, and their similarity in
    /// percent. It is for diagnosis, and decides nothing.
    pub fn find_nearest_wake_name<'a>(&self, text: &'a str) -> Option<(&'a str, u32)> {
        let join_words =
            |words: &[Word]| String::from_iter(words.iter().map(|word| &word.text[..]));
        let (said, parts) = (words(text), words(&self.wake_name));
        let name = join_words(&parts);
        // A recogniser may split the name, so a run may have one word more.
        let runs = (1..=parts.len() + 1).flat_map(|length| said.windows(length));
        let matches = runs.map(|run| {
            let similarity = strsim::normalized_levenshtein(&join_words(run), &name);
            let range = run[0].range.start..run[run.len() - 1].range.end;
            (&text[range], (100.0 * similarity).round() as u32)
        });
        // Of equal matches this keeps the shortest and earliest.
        matches.min_by_key(|(_, percent)| 100 - percent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_wakes_first_or_last_and_by_sound() {
        for (name, text, expected) in [
            ("orbit", "Orbit.", Some("")),
            ("小智", "小智今天天气", Some("今天天气")),
            ("你好小智同学", "几点了你好小智同学", Some("几点了")),
            ("orbit", "Hey orbit, what time is it?", Some("what time is it?")),
            ("orbit", "Okay, hey, or bit what now", Some("what now")),
            ("orbit", "orbid", Some("")),
            ("orbit", "Orbit, -5 plus 2", Some("-5 plus 2")),
            ("orbit", "What time is it, Orbit?", Some("What time is it")),
            ("orbit", "turn the lamp on or bit", Some("turn the lamp on")),
            ("orbit", "orbital", None),
            ("orbit", "Orbits are round", None),
            ("orbit", "the moon's orbit is long", None),
            ("orbit", "I like the moon's orbit", None),
            ("orbit", "It went into orbit.", None),
            ("orbit", "is that good or bad", None),
            ("orbit", "well okay hey orbit go", None),
            ("orbit", "", None),
            ("Phil", "Fill, sing", Some("sing")),
            ("Max", "mix it well", None),
            ("Jarvis", "hey Jervis", Some("")),
            ("Mister Robot", "hi mister robot sing", Some("sing")),
            ("R2-D2", "r2 d2, beep", Some("beep")),
            ("Юля", "Юля, привет", Some("привет")),
        ] {
            assert_eq!(after_name(text, name), expected, "{name}: {text}");
        }
    }

    #[test]
    fn only_the_name_with_a_rousing_phrase_ends_quiet() {
        for (text, expected) in [
            ("Orbit, wake up!", true),
            ("You can talk now, orbit", true),
            ("Wake up!", false),
            ("Orbit, what time is it?", false),
        ] {
            assert_eq!(ends_quiet(text, "orbit"), expected, "{text}");
        }
    }
}
