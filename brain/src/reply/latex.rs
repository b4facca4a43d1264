//! Converts the LaTeX that models write for formulas to plain text, one word at a time.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// Commands and their plain text. Any other command is read by its name, such as `\alpha`.
const COMMANDS: &[(&str, &str)] = &[
    ("times cdot", "×"),
    ("div", "÷"),
    ("pm", "±"),
    ("mp", "∓"),
    ("le leq", "≤"),
    ("ge geq", "≥"),
    ("ne neq", "≠"),
    ("lt", "<"),
    ("gt", ">"),
    ("approx sim", "≈"),
    ("equiv", "≡"),
    ("propto", "∝"),
    ("infty", "∞"),
    ("sqrt", "√"),
    ("sum", "∑"),
    ("prod", "∏"),
    ("int", "∫"),
    ("to rightarrow", "→"),
    ("Rightarrow implies", "⇒"),
    ("circ degree", "°"),
    ("mu", "μ"),
    ("Omega", "Ω"),
    ("dots ldots cdots", "…"),
    ("left right quad qquad displaystyle boxed text textbf mathrm mathbf mathbb operatorname", ""),
];

/// The state that is carried from one word to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LatexFilter {
    /// Whether a `$` has opened a formula, so that the next one is not a currency sign.
    in_formula: bool,
}

impl LatexFilter {
    pub fn convert_word(&mut self, word: &str) -> String {
        static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
            [
                r"^\W*\$([a-zA-Z\\(]|\d+[a-jln-z^\\]|[^$]*[^$\d\W]\$|[\d.^+=-]+\$)",
                r"\\[dt]?frac\{(\w+)\}\{(\w+)\}",
                r"\\[dt]?frac|\}\{",
                r"\\[()\[\],;!]|\\$|\$\$",
                r"\\([a-zA-Z]+)",
                r"\^\{?°\}?",
            ]
            .map(|pattern| Regex::new(pattern).expect("the patterns are tested"))
        });
        if !word.contains(['\\', '$', '}']) {
            return word.into();
        }
        let [opening, simple_fraction, fraction_part, delimiter, command, degree] = &*PATTERNS;
        let mut word = delimiter.replace_all(word, "").into_owned();
        if self.in_formula || opening.is_match(&word) {
            self.in_formula ^= word.matches('$').count() % 2 == 1;
            word.retain(|character| character != '$');
        }
        let word = simple_fraction.replace_all(&word, " $1/$2 ");
        let word = fraction_part
            .replace_all(&word, |found: &Captures| if &found[0] == "}{" { "} ÷ {" } else { "" });
        let word = command.replace_all(&word, |found: &Captures| {
            let entry = COMMANDS.iter().find(|(names, _)| names.split(' ').any(|n| n == &found[1]));
            entry.map_or_else(|| format!(" {} ", &found[1]), |(_, text)| text.to_string())
        });
        degree.replace_all(&word, "°").trim().into()
    }
}
