//! Explains speech that was ignored as not addressed.

use brain::Rules;

use crate::describe::quoted;

/// Says that `wake_name` was not recognised in `text`, and which words came nearest to it.
pub(super) fn explain_missed_name(text: &str, wake_name: &str) -> String {
    let (name, rules) =
        (quoted(wake_name), Rules { wake_name: wake_name.into(), ..Rules::default() });
    match rules.find_nearest_wake_name(text) {
        Some((_, 100)) => format!(
            "the wake name {name} was heard, but not as a call at the start or the end of the speech"
        ),
        Some((nearest, percent)) if percent > 0 => format!(
            "the wake name {name} was not recognised (nearest match: {}, {percent} % alike)",
            quoted(nearest)
        ),
        _ => format!("the wake name {name} was not recognised"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_words_are_named() {
        for (text, wake_name, expected) in [
            ("Corbett, what time is it?", "orbit", r#"match: "Corbett", 57 %"#),
            ("Or bat, sing", "orbit", r#"match: "Or bat", 80 %"#),
            ("hey mister rabbit sing", "Mister Robot", r#"match: "mister rabbit""#),
            ("It went into orbit today", "orbit", "was heard, but not as a call"),
            ("小志今天天气", "小智", r#"match: "小", 50 %"#),
            ("", "orbit", "was not recognised"),
        ] {
            let explanation = explain_missed_name(text, wake_name);
            assert!(explanation.contains(expected), "{explanation}");
        }
    }
}
