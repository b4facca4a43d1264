//! Index terms that let two texts be compared in any script.

use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use unicode_segmentation::UnicodeSegmentation;

use crate::words::is_stop_word;

/// Words are stemmed by truncation to this many characters, which needs no knowledge of the
/// language. Fewer would conflate unrelated words, and more would miss inflections.
const STEM_CHARS: usize = 5;
/// Function words that keyword search keeps, but that are no evidence of a repetition.
const FUNCTION_WORDS: [&str; 20] = [
    "above", "always", "behind", "below", "beside", "between", "each", "else", "every", "inside",
    "like", "may", "must", "near", "never", "next", "off", "one", "only", "under",
];

/// The stems of a text's content words. A script without spaces gives character bigrams.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Terms(pub BTreeSet<String>);

impl Terms {
    pub fn from_text(text: &str) -> Self {
        let text = ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase();
        let mut terms = BTreeSet::new();
        let (mut previous, mut previous_end) = ("", 0);
        for (start, word) in text.unicode_word_indices() {
            if start != previous_end {
                previous = "";
            }
            previous_end = start + word.len();
            if word.contains(is_hangul) || !word.is_ascii() && word.graphemes(true).count() == 1 {
                for character in word.graphemes(true) {
                    terms.extend((!previous.is_empty()).then(|| format!("{previous}{character}")));
                    previous = character;
                }
            } else {
                previous = "";
                terms.extend(word.split(['\'', '’', '_']).filter_map(stem_word));
            }
        }
        Self(terms)
    }

    pub fn count_shared(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).count()
    }

    pub fn is_mostly_in(&self, other: &Self) -> bool {
        2 * self.count_shared(other) > self.0.len()
    }
}

/// Korean joins particles to its words, so it is compared by syllables too.
fn is_hangul(character: char) -> bool {
    ('가'..='힣').contains(&character)
}

/// Returns `None` for a stop word or a single character. A number keeps all its digits.
fn stem_word(word: &str) -> Option<String> {
    if word.chars().count() < 2 || is_stop_word(word) || FUNCTION_WORDS.contains(&word) {
        return None;
    } else if word.contains(char::is_numeric) {
        return Some(word.replace(',', ""));
    }
    let singular = word.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(word);
    Some(singular.chars().take(STEM_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repetition_shares_a_term_in_any_script() {
        for (original, later, expected) in [
            ("My code is Zanzibar", "ZANZIBAR's the code", true),
            ("I am pregnant", "Your pregnancy", true),
            ("It is 4,210", "You said ４２１０.", true),
            ("我的密码是紫色长颈鹿", "是长颈鹿。", true),
            ("パスワードはキリンです", "キリン", true),
            ("비밀번호는 기린입니다", "기린을 기억해요", true),
            ("รหัสคือยีราฟ", "ยีราฟสีม่วง", true),
            ("Мой пароль жираф", "Я помню жирафа", true),
            ("मेरा पासवर्ड जिराफ़ है", "जिराफ़", true),
            ("It is under the mat", "You told me that it is under it", false),
            ("我的密码是紫色长颈鹿", "今天天气很好。", false),
            ("1234567", "1234599", false),
        ] {
            let shared = Terms::from_text(original).count_shared(&Terms::from_text(later));
            assert_eq!(shared > 0, expected, "{original} / {later}");
        }
    }
}
