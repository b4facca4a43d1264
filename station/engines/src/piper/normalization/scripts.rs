//! Words in scripts that an English voice cannot pronounce.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{characters::get_character_name, rule::compile};
use crate::EngineError;

/// Consecutive words outside the Latin script. Up to two Greek letters are symbols, as in "μΩ".
static FOREIGN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let word =
        r"[\p{L}--[\p{Latin}\p{Greek}\p{Common}]][\p{L}\p{M}--\p{Latin}]*|[\p{Greek}&&\p{L}]{3,}";
    compile(&format!(r"(?:{word})(?:[\s\p{{P}}]+(?:{word}))*"))
});

/// Replaces each foreign phrase inside English `text` by the name of its script.
///
/// Returns [`EngineError::UnsupportedScript`] if most of the letters are foreign.
pub fn replace_foreign_text(text: &str) -> Result<String, EngineError> {
    let count_letters = |text: &str| text.matches(char::is_alphabetic).count();
    let phrases = Vec::from_iter(FOREIGN_TEXT.find_iter(text).map(|found| found.as_str()));
    if 2 * count_letters(&phrases.concat()) > count_letters(text) {
        return Err(EngineError::UnsupportedScript(get_script_name(phrases[0])));
    }
    let describe = |found: &Captures| format!(" some {} text ", get_script_name(&found[0]));
    Ok(FOREIGN_TEXT.replace_all(text, describe).into())
}

/// A letter's Unicode name starts with the name of its script.
fn get_script_name(phrase: &str) -> String {
    let name = phrase.chars().next().map(get_character_name).unwrap_or_default();
    match name.split(' ').next().unwrap_or_default() {
        "cjk" => "Chinese or Japanese".into(),
        "hiragana" | "katakana" => "Japanese".into(),
        "hangul" => "Korean".into(),
        script => script[..1].to_uppercase() + &script[1..],
    }
}
