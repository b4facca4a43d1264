const MAX_SENTENCES: usize = 2;

/// A sentence that ends after this many bytes is the last.
const ENOUGH_BYTES: usize = 90;

const TITLES: [&str; 5] = ["Mr", "Mrs", "Ms", "Dr", "St"];

/// The part of the model's text to say, and whether that is the whole reply. A small model would
/// ramble on, so it is stopped after two sentences or at the end of a line.
pub fn spoken(text: &str) -> (&str, bool) {
    // A character can be split between tokens.
    let text = text.trim_start().trim_end_matches(char::REPLACEMENT_CHARACTER);
    let mut sentences = 0;
    for (at, space) in text.match_indices(char::is_whitespace) {
        let said = &text[..at];
        let ended = ends_sentence(said);
        sentences += usize::from(ended);
        // A line that ends in a colon only announces the answer.
        let line_ended = space == "\n" && !said.trim_end().ends_with(':');
        if line_ended || ended && (sentences == MAX_SENTENCES || at > ENOUGH_BYTES) {
            return (said, true);
        }
    }
    (text, false)
}

fn ends_sentence(text: &str) -> bool {
    let word = text.rsplit(char::is_whitespace).next().unwrap_or(text).trim_end_matches('"');
    match word.strip_suffix('.') {
        Some(stem) => stem.len() > 1 && !TITLES.contains(&stem),
        None => word.ends_with(['!', '?']),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_at_most_two_sentences_on_one_line() {
        for (text, expected) in [
            (" Hi! I am", ("Hi! I am", false)),
            ("Hi! It is 3.", ("Hi! It is 3.", false)),
            ("Hi! Ask Dr. J. Smith. He", ("Hi! Ask Dr. J. Smith.", true)),
            ("Sure.\nUser", ("Sure.", true)),
            ("A joke:\n\nWhy", ("A joke:\n\nWhy", false)),
            ("Caf\u{fffd}", ("Caf", false)),
        ] {
            assert_eq!(spoken(text), expected);
        }
    }
}
