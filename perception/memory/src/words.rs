//! The words of a text that say what it is about. The lists are English.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

const COMMON: &str = "a about after again all also am an and any anything are as at be because \
    been before being but by call called can could did do does doing don done for forget from get \
    go going got had has have he hello her here hers hey hi him his how i if in into is isn it its \
    just know let ll me mine more my name named no not now of oh ok okay on or our out over \
    please re really remember said say she should so some something sorry such tell than thank \
    thanks that the their them then there these they thing this those to told too uh um up us ve \
    very was we well were what when where which who whom whose why will with would yeah yes you \
    your yours";

/// In lower case, and without plural endings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keywords(BTreeSet<String>);

impl Keywords {
    pub fn of(text: &str) -> Self {
        Self(Self::spelled(text).map(singular).collect())
    }

    /// As the text has them.
    pub fn spelled(text: &str) -> impl Iterator<Item = String> {
        let words = text.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
        let long = |word: &String| word.len() > 1 || word.parse::<u8>().is_ok();
        words.filter(long).filter(|word| !is_stop_word(word))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The share of these that the other has too.
    pub fn share_in(&self, other: &Self) -> f32 {
        self.0.intersection(&other.0).count() as f32 / self.len().max(1) as f32
    }

    pub(crate) fn joined(&self) -> String {
        Vec::from_iter(self.0.iter().map(String::as_str)).join(" ")
    }
}

/// `word` must be in lower case.
pub(crate) fn is_stop_word(word: &str) -> bool {
    static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON.split(' ').collect());
    STOP_WORDS.contains(word)
}

fn singular(mut word: String) -> String {
    if word.len() > 3 && word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    word
}

pub(crate) fn is_first_person(text: &str) -> bool {
    let own = |word: &str| ["i", "my", "we", "our"].iter().any(|it| word.eq_ignore_ascii_case(it));
    text.split(|letter: char| !letter.is_alphanumeric()).any(own)
}

/// Each with its closing punctuation.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    static SENTENCE: LazyLock<regex::Regex> = LazyLock::new(|| {
        let inside = r"\b(?:Mr|Mrs|Ms|Dr|St)\.|[^.!?。！？।؟\n]|[.!?][^\s.!?]";
        regex::Regex::new(&format!("(?:{inside})+[.!?。！？।؟]*")).expect("the pattern is valid")
    });
    SENTENCE.find_iter(text).map(|found| found.as_str().trim()).filter(|text| !text.is_empty())
}

pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_leave_out_what_any_sentence_has() {
        assert_eq!(Keywords::of("What's my dog’s name?").joined(), "dog");
        assert_eq!(
            Keywords::of("The KEYS are in drawer 2, I think").joined(),
            "2 drawer key think"
        );
    }

    #[test]
    fn titles_and_numbers_do_not_end_a_sentence() {
        let found = Vec::from_iter(sentences("Dr. Lee is 1.8 m tall. Really?! yes"));
        assert_eq!(found, ["Dr. Lee is 1.8 m tall.", "Really?!", "yes"]);
    }
}
