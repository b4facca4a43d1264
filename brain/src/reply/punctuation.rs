//! Sentence and clause boundaries in any script, from Unicode's character properties.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

/// The kind of unit that a punctuation mark ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
    Clause,
    Sentence,
}

/// Returns the boundary marked at the end of `text`, ignoring closing brackets and quotation marks.
pub(super) fn get_final_boundary(text: &str) -> Option<Boundary> {
    static CLASSES: LazyLock<RegexSet> = LazyLock::new(|| {
        // U+037E is the Greek question mark.
        RegexSet::new([r"[\p{Sentence_Terminal}…\u{37e}]", r"[\p{Terminal_Punctuation}—]"])
            .expect("the patterns are valid")
    });
    let last = text.trim_end_matches(is_closing_punctuation).chars().next_back();
    let last = last.filter(|last| !last.is_alphanumeric())?;
    let index = CLASSES.matches(last.encode_utf8(&mut [0; 4])).into_iter().next()?;
    Some([Boundary::Sentence, Boundary::Clause][index])
}

/// Whether `character` can close a bracket or a quotation. Initial quotation marks are included,
/// because German closes a quotation with them.
pub(super) fn is_closing_punctuation(character: char) -> bool {
    static CLOSING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[\p{Pe}\p{Pf}\p{Pi}"']"#).expect("the pattern is valid"));
    !character.is_alphanumeric() && CLOSING.is_match(character.encode_utf8(&mut [0; 4]))
}

#[cfg(test)]
mod tests {
    use super::{Boundary::*, *};

    #[test]
    fn boundaries_are_found_in_any_script() {
        for (texts, expected) in [
            ("go.\" है। حالك؟ ہے۔ 好。」 ነው። է։ «oui!» „ja.“", Some(Sentence)),
            ("so, مرحبا، 好， は、 نعم؛ well—", Some(Clause)),
            ("word है 5% (x) ¿ )", None),
        ] {
            for text in texts.split(' ') {
                assert_eq!(get_final_boundary(text), expected, "{text}");
            }
        }
    }
}
