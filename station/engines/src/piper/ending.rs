use std::sync::LazyLock;

use regex::RegexSet;

/// What follows a piece of speech, as told by its last character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The next piece carries straight on.
    Open,
    Clause,
    Sentence,
}

impl Ending {
    pub fn of(text: &str) -> Self {
        static ENDINGS: LazyLock<RegexSet> = LazyLock::new(|| {
            let classes = ["Sentence_Terminal", "Terminal_Punctuation"];
            let patterns = classes.map(|it| format!(r"\p{{{it}}}[\p{{Pe}}\p{{Quotation_Mark}}]*$"));
            RegexSet::new(patterns).expect("the patterns are valid")
        });
        let index = ENDINGS.matches(text).into_iter().next();
        index.map_or(Self::Open, |index| [Self::Sentence, Self::Clause][index])
    }

    pub fn pause_ms(self) -> u32 {
        match self {
            Self::Open => 10,
            Self::Clause => 120,
            Self::Sentence => 280,
        }
    }
}
