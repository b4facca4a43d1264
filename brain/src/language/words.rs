use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Word {
    /// In lower case, without apostrophes.
    pub text: String,
    /// Where it stands in the text.
    pub range: Range<usize>,
    /// Whether punctuation sets it apart from the word before.
    pub set_apart: bool,
}

pub(crate) fn words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let (mut inside, mut set_apart) = (false, false);
    for (index, letter) in text.char_indices() {
        if letter.is_alphanumeric() {
            // Chinese and Japanese put no spaces between words, so each character stands alone.
            let alone = matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
            if alone || !inside {
                words.push(Word { text: String::new(), range: index..index, set_apart });
            }
            if let Some(word) = words.last_mut() {
                word.text.extend(letter.to_lowercase());
                word.range.end = index + letter.len_utf8();
            }
            (inside, set_apart) = (!alone, false);
        } else if !matches!(letter, '\'' | '’') {
            inside = false;
            set_apart |= !letter.is_whitespace() && letter != '-';
        }
    }
    words
}

/// Whether a space-separated list has the word.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// The length of the longest of the comma-separated phrases that `said` starts with.
pub(super) fn leading_phrase(phrases: &str, said: &[Word]) -> Option<usize> {
    let length = |phrase: &str| {
        let count = phrase.split(' ').count();
        let spoken = said.get(..count)?.iter().map(|word| word.text.as_str());
        spoken.eq(phrase.split(' ')).then_some(count)
    };
    phrases.split(", ").filter_map(length).max()
}
