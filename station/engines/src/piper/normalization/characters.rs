//! Characters, by Unicode category. A symbol with no entry here is read by its Unicode name.

use std::sync::LazyLock;

use deunicode::deunicode_char;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::rule::{Match, Rule, compile};
use crate::piper::ending::Ending;

/// Symbols whose usual reading differs from their Unicode name.
const SYMBOLS: &[(&str, &str)] = &[
    ("+", "plus"),
    ("−", "minus"),
    ("±", "plus or minus"),
    ("∓", "minus or plus"),
    ("×⋅∙∗⨯✕", "times"),
    ("÷", "divided by"),
    ("=", "equals"),
    ("≠", "is not equal to"),
    ("≈≃≅", "approximately"),
    ("~∼", "about"),
    ("≡", "is equivalent to"),
    ("<", "less than"),
    (">", "greater than"),
    ("≤≦⩽", "less than or equal to"),
    ("≥≧⩾", "greater than or equal to"),
    ("≪", "much less than"),
    ("≫", "much greater than"),
    ("∝", "is proportional to"),
    ("^", "to the power of"),
    ("√", "the square root of"),
    ("∛", "the cube root of"),
    ("∜", "the fourth root of"),
    ("∑", "the sum of"),
    ("∏", "the product of"),
    ("∫", "the integral of"),
    ("∂", "partial"),
    ("∆", "delta"),
    ("λΛ", "lambda"),
    ("ς", "sigma"),
    ("ℏ", "h bar"),
    ("∈", "in"),
    ("∉", "not in"),
    ("∧&", "and"),
    ("∨", "or"),
    ("¬", "not"),
    ("⊥", "is perpendicular to"),
    ("∣", "bar"),
    ("→⟶➔➜➝➞↦", "to"),
    ("←⟵", "left arrow"),
    ("↑", "up"),
    ("↓", "down"),
    ("↔⟷⇄⇌", "to and from"),
    ("⇒⟹", "implies"),
    ("⇔⟺", "if and only if"),
    ("%", "percent"),
    ("°", "degrees"),
    ("@", "at"),
    ("/", "slash"),
    ("⁄", "over"),
    ("\\", "backslash"),
    ("№", "number"),
    ("¶", "paragraph"),
    ("™", "trademark"),
    ("✓✔", "check"),
    ("✗✘", "cross"),
    ("★☆", "star"),
    ("♯", "sharp"),
    ("♭", "flat"),
    ("♮", "natural"),
    ("♠♤", "spades"),
    ("♣♧", "clubs"),
    ("♥♡", "hearts"),
    ("♦♢", "diamonds"),
    ("⌘", "command"),
];

/// Rules that replace variant forms by the forms that the other rules match.
pub fn build_folding_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"([0-9])((?:[\u{a0}\u{2007}\u{2009}\u{202f}][0-9]{3})+)\b", |m| {
            Some(format!("{}{}", &m[1], m[2].replace(char::is_whitespace, ",")))
        }),
        Rule::new(r"[\p{Emoji_Presentation}\p{Cc}\p{Co}\s]+", |_| Some(" ".into())),
        Rule::new(r"\p{Default_Ignorable_Code_Point}", |_| Some(String::new())),
        Rule::new(r"([⁰¹²³⁴-⁹]+)[⁄/]([₀-₉]+)", |m| {
            Some(format!(" {}⁄{}", decompose(&m[1]), decompose(&m[2])))
        }),
        Rule::new(r"[⁰¹²³⁴-⁾ⁿⁱˣʸ]+", |m| Some(format!("^({})", decompose(&m[0])))),
        Rule::new(r"[₀-₎ₐ-ₜ]+", |m| Some(format!(" {} ", decompose(&m[0])))),
        Rule::new(r"([0-9] ?)[º˚]([CF]\b)?", |m| Some(format!("{}°{}", &m[1], &m[2]))),
        Rule::new(r"\b[Nn]\.?[º°]", |_| Some("№".into())),
        Rule::new(r"[^\x00-\x7f]", |m| fold_character(m[0].chars().next()?)),
    ]
}

/// Rules that replace every remaining character outside ASCII, and every ASCII symbol.
pub fn build_naming_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"(★+)(☆+)", |m| {
            let [filled_count, total_count] = [1, 0].map(|group| m[group].chars().count());
            Some(format!(" {filled_count} out of {total_count} stars "))
        }),
        Rule::new(r"★{2,}", |m| Some(format!(" {} stars ", m[0].chars().count()))),
        Rule::new(r"\p{M}+", |_| Some(String::new())),
        Rule::new(r"[^\x00-\x7f]|[+=~<>^&%@/\\]", name_character),
    ]
}

/// Returns the Unicode name of `character` in lower case, without the word "sign" or "symbol".
pub fn get_character_name(character: char) -> String {
    let name = unicode_names2::name(character).map(|name| name.to_string().to_lowercase());
    let name = name.unwrap_or("unknown character".into());
    name.trim_end_matches(" sign").trim_end_matches(" symbol").into()
}

fn decompose(text: &str) -> String {
    text.nfkc().collect()
}

fn find_reading(character: char) -> Option<&'static str> {
    SYMBOLS.iter().find(|(symbols, _)| symbols.contains(character)).map(|(_, reading)| *reading)
}

fn fold_character(character: char) -> Option<String> {
    static CLASSES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"\p{Nd}", r"[\p{Pd}--–]|[\p{Quotation_Mark}´ʼ]", r"[\p{Sc}\p{Sk}--[＄￠￡￥￦﹩]]"]
            .map(compile)
    });
    const DIGIT_NAMES: &str = "zero one two three four five six seven eight nine";
    let ([digit, punctuation, preserved], text) = (&*CLASSES, character.to_string());
    let decomposed = decompose(&text);
    if digit.is_match(&text) {
        let name = get_character_name(character);
        DIGIT_NAMES
            .split(' ')
            .position(|digit| name.ends_with(digit))
            .map(|value| value.to_string())
    } else if character.is_numeric() && decomposed.contains('⁄') {
        Some(format!(" {decomposed}"))
    } else if character.is_numeric() {
        // "circled digit one" and "roman numeral twelve" are read as their values.
        let name = get_character_name(character);
        let value = ["digit ", "number ", "numeral "].iter().find_map(|noun| name.split_once(noun));
        Some(format!(" {} ", value.map_or(&*name, |(_, value)| value).replace(" full stop", ".")))
    } else if punctuation.is_match(&text) {
        let ascii = deunicode_char(character).filter(|ascii| ascii.starts_with(['-', '\'']));
        Some(ascii.unwrap_or(if "〜〰".contains(character) { "–" } else { "\"" }).into())
    } else if find_reading(character).is_some() || preserved.is_match(&text) {
        None
    } else {
        Some(decomposed.replace('∕', "/"))
    }
}

fn name_character(m: &Match) -> Option<String> {
    static CLASSES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"[\p{Latin}\p{Lm}]", r"[\p{Ps}\p{Pe}\p{Pc}¿¡·•]", r"[\p{Greek}&&\p{L}]"].map(compile)
    });
    let ([latin, separator, greek], character) = (&*CLASSES, m[0].chars().next()?);
    Some(if let Some(reading) = find_reading(character) {
        format!(" {reading} ")
    } else if let Some(ascii) = deunicode_char(character).filter(|_| latin.is_match(&m[0])) {
        ascii.replace(|c: char| !c.is_ascii_alphabetic(), "")
    } else if Ending::of(&m[0]) == Ending::Sentence {
        ". ".into()
    } else if Ending::of(&m[0]) == Ending::Clause || separator.is_match(&m[0]) {
        ", ".into()
    } else if greek.is_match(&m[0]) {
        format!(" {} ", get_character_name(m[0].nfd().next()?).rsplit(' ').next()?)
    } else {
        format!(" {} ", get_character_name(character))
    })
}
