//! Text normalization for English: rewrites numbers, units and symbols as the words that a person
//! would read, in ASCII. Only markup, emoji and invisible characters are removed.

mod characters;
mod currency;
mod dates;
mod numbers;
mod rule;
mod scripts;
#[cfg(test)]
mod tests;
mod unit_table;
mod units;

use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use self::rule::Rule;
use crate::EngineError;

static FOLDING_RULES: LazyLock<Vec<Rule>> = LazyLock::new(characters::build_folding_rules);
/// In order: each group consumes notation that a later one would misread.
static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let groups = [
        dates::build_rules(),
        numbers::build_sign_rules(),
        currency::build_rules(),
        numbers::build_range_rules(),
        units::build_rules(),
        numbers::build_arithmetic_rules(),
        build_dash_rules(),
        characters::build_naming_rules(),
        build_punctuation_rules(),
    ];
    groups.into_iter().flatten().collect()
});

/// Returns [`EngineError::UnsupportedScript`] if `text` is mostly in another script than Latin.
pub fn normalize_text(text: &str) -> Result<String, EngineError> {
    let apply =
        |rules: &[Rule], text| rules.iter().fold(text, |text: String, rule| rule.apply(&text));
    let folded = apply(&FOLDING_RULES, text.nfc().collect());
    let text = apply(&RULES, scripts::replace_foreign_text(&folded)?);
    Ok(if text.contains(char::is_alphanumeric) { text.trim().into() } else { String::new() })
}

fn build_dash_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"(^| )-+( |$)|--+|–|[()]", |_| Some(", ".into())),
        Rule::new(r"([a-zA-Z])-([0-9])", |m| Some(format!("{} {}", &m[1], &m[2]))),
    ]
}

fn build_punctuation_rules() -> Vec<Rule> {
    vec![
        Rule::new(r#"[*_#`|\[\]{}"]|\B'|'\B"#, |_| Some(" ".into())),
        Rule::new(r" *([.,!?;:])[ .,!?;:]*( |$)", |m| Some(format!("{}{}", &m[1], &m[2]))),
        Rule::new(r" +-*", |_| Some(" ".into())),
        Rule::new(r"^[ .,!?;:-]+", |_| Some(String::new())),
    ]
}
