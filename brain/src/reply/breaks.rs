//! Where words end, and whether a piece may end after one.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::punctuation::{Boundary, get_final_boundary, is_closing_punctuation};
use crate::language::leads_on;

/// Text with no spaces is cut after this many bytes, which bounds the voice's work on one piece.
const MAX_WORD_BYTES: usize = 400;
/// Abbreviations whose full stop does not end a sentence.
const ABBREVIATIONS: &str =
    "dr mr mrs ms prof st mt sr jr vs approx fig gen capt sgt lt rev dept ave rs sra srta dra bzw";
/// No-break and thin spaces, which group digits and join a number to its unit.
const NUMBER_SPACES: [char; 4] = ['\u{a0}', '\u{2007}', '\u{2009}', '\u{202f}'];

/// What comes after a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Break {
    /// It belongs with the next: "the", "Dr.", "3".
    Bound,
    Word,
    Clause,
    Sentence,
}

/// Whether the incomplete `word` ends before `next`.
pub(super) fn ends_word(word: &str, next: char) -> bool {
    static COMBINING: LazyLock<Regex> = LazyLock::new(|| compile(r"[\p{M}\u{200c}\u{200d}]"));
    if next.is_whitespace() {
        return !(NUMBER_SPACES.contains(&next) && word.ends_with(|c: char| c.is_ascii_digit()));
    }
    let mut buffer = [0; 4];
    let next_text = &*next.encode_utf8(&mut buffer);
    if word.len() > MAX_WORD_BYTES {
        return word.len() > 2 * MAX_WORD_BYTES || !COMBINING.is_match(next_text);
    }
    // Punctuation of other scripts needs no space after it, except between digits.
    let mut characters = word.trim_end_matches(is_closing_punctuation).chars().rev();
    characters.next().is_some_and(|last| !last.is_ascii() && !"—…".contains(last))
        && get_final_boundary(word).is_some()
        && get_final_boundary(next_text).is_none()
        && (!is_closing_punctuation(next) || next == '“')
        && !(next.is_numeric() && characters.next().is_some_and(char::is_numeric))
}

/// False for punctuation that belongs to the end of the previous word.
pub(super) fn is_word(text: &str) -> bool {
    let is_trailing = |character: char| {
        get_final_boundary(character.encode_utf8(&mut [0; 4])).is_some()
            || character == ' '
            || is_closing_punctuation(character) && !"«“".contains(character)
    };
    !text.chars().all(is_trailing)
}

/// Whether `word` starts with a number or is a variable.
pub(super) fn is_operand(word: &str) -> bool {
    static OPERAND: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^[({\p{Sc}√−-]*(\.?\p{N}|[b-z\p{Greek}]($|[^\p{L}'.]|\.$))"));
    OPERAND.is_match(word)
}

pub(super) fn get_break_after(word: &str, starts_line: bool) -> Break {
    static LATIN_END: LazyLock<Regex> = LazyLock::new(|| compile(r"\p{Latin}\p{M}*$"));
    // These scripts put spaces between clauses, and none between words.
    static UNSPACED_END: LazyLock<Regex> = LazyLock::new(|| compile(r"[\p{Thai}\p{Lao}]$"));
    let word = word.trim_end_matches(is_closing_punctuation);
    match get_final_boundary(word) {
        Some(_) if is_abbreviation(word, starts_line) => Break::Bound,
        Some(Boundary::Sentence) => Break::Sentence,
        Some(Boundary::Clause) => Break::Clause,
        None if UNSPACED_END.is_match(word) => Break::Sentence,
        None if is_operand(word) && word.len() == 1 => Break::Bound,
        None if !LATIN_END.is_match(word) || leads_on(&word.to_lowercase()) => Break::Bound,
        None => Break::Word,
    }
}

/// Whether `word` is a title, initials or the number of a list item, with its full stop.
fn is_abbreviation(word: &str, starts_line: bool) -> bool {
    let stem = word.trim_start_matches(['"', '\'', '“', '«', '(', '¿', '¡']).trim_end_matches('.');
    let is_letter =
        |part: &str| part.parse().is_ok_and(|c: char| c.is_uppercase() || c.is_lowercase());
    word.ends_with('.')
        && (ABBREVIATIONS.split(' ').any(|known| stem.eq_ignore_ascii_case(known))
            || stem != "I" && stem.split('.').all(is_letter)
            || starts_line && stem.len() <= 2 && stem.parse::<u8>().is_ok())
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}
