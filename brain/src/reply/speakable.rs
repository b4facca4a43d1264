//! Removes Markdown, emoji and decoration from a word. Every other character reaches the voice,
//! which reads it in its own language.

use std::sync::LazyLock;

use regex::Regex;

/// A pictograph that is displayed as an emoji. The exceptions are also used as symbols in text.
const EMOJI: &str = r"[[\p{Emoji}--[\x00-\x7f©®™↔-↙↩↪♠♣♥♦♀♂✔]][\p{Extended_Pictographic}&&\p{Cn}]]";

/// Patterns and their replacements, applied in order.
static REWRITES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"(?i)\[(silent|interrupted)\]", ""),
        (r"\]\([^)]*\)?", ""),
        (r#"(?i)<?\b(https?://|www\.)\S*[^\s.,;:!?)>"'*_]>?"#, "a link"),
        (r"</?[a-zA-Z][^>]*>", " "),
        (r"^\*$", "times"),
        (r"([\d)]|\b[a-z])\*\*(-?\d)", "$1^$2"),
        (r"([\d)]|\b[a-z])\*([\d(]|[a-z]\b)", "$1 times $2"),
        (r"^[-–]{2,}$", "—"),
        (r"^(\W*)#(\d+\b)", "${1}number $2"),
        (r"\b([A-G])#", "$1 sharp "),
        (r"#+", " hash "),
        (r"\|([\w+−-]+)\|(\W*)$", "∣$1∣$2"),
        ("[‘’]", "'"),
        ("[_|]", " "),
        // Emoji that stand for a sign or a punctuation mark.
        ("➕", "+"),
        ("➖", "−"),
        ("✖", "×"),
        ("➗", "÷"),
        ("🟰", "="),
        ("💲", "$$"),
        ("➡", "→"),
        ("[❗❕‼]", "!"),
        ("[❓❔⁉]", "?"),
        ("🔟", "10"),
        (&format!(r"{EMOJI}\u{{fe0f}}?(\u{{200d}}\p{{Emoji}}\u{{fe0f}}?)*"), ""),
        (r"[♠♣♥♦✔]\u{fe0f}|[\u{fe00}-\u{fe0f}\u{20e3}]", ""),
        // Bullets, box drawing and block elements.
        (r"[•‣⁃◦\u{2500}-\u{259f}]+", "—"),
        (r"\\([\p{P}\p{S}])", "$1"),
        (r"~~+|[*`\[\]]", ""),
        // Invisible characters, except ZWNJ and ZWJ, which are part of a word's spelling.
        (r"[\p{Cc}\p{Co}\p{Default_Ignorable_Code_Point}--[\u{200c}\u{200d}\p{M}]]", ""),
        (r" +([.,;:!?])", "$1"),
    ]
    .into_iter()
    .map(|(pattern, with)| (Regex::new(pattern).expect("the patterns are tested"), with))
    .collect()
});

/// A bullet, a list number, a heading, a quotation mark or a rule.
static LINE_MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([-–—*+•·>#_|:→⇒✓✔★\u{2500}-\u{25ff}\u{2794}-\u{27be}\u{fe0f}]+|==+|\d{1,2}\))$")
        .expect("the pattern is tested")
});

/// One word of a reply as it should be spoken: without Markdown, emoji or a URL. May be empty.
pub(super) fn speakable(word: &str, starts_line: bool) -> String {
    if starts_line && LINE_MARK.is_match(word) {
        return String::new();
    }
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return word.into();
    }
    let rewrite =
        |text: String, (pattern, with): &(Regex, &str)| pattern.replace_all(&text, *with).into();
    REWRITES.iter().fold(word.into(), rewrite).trim().into()
}
