//! Digit groups, ranges, fractions and arithmetic.

use super::rule::{Match, NUMBER, Rule, contains_word, separate_digits};

const DENOMINATORS: &[(usize, &str)] = &[
    (2, "half"),
    (3, "third"),
    (4, "quarter"),
    (5, "fifth"),
    (6, "sixth"),
    (7, "seventh"),
    (8, "eighth"),
    (9, "ninth"),
    (10, "tenth"),
    (12, "twelfth"),
    (16, "sixteenth"),
    (32, "thirty-second"),
    (64, "sixty-fourth"),
    (100, "hundredth"),
    (1000, "thousandth"),
];
/// ASCII spellings of operators.
const OPERATORS: &[(&str, &str)] = &[
    ("<=> <==>", "⇔"),
    ("<-> <-->", "↔"),
    ("-> -->", "→"),
    ("<--", "←"),
    ("=> ==>", "⇒"),
    (">=", "≥"),
    ("<=", "≤"),
    ("!= !== =/= <>", "≠"),
    ("== ===", "="),
    ("~=", "≈"),
    ("+/- +-", "±"),
    ("&&", "&"),
];
/// A single letter that is not a word.
const VARIABLE: &str = r"\b[b-z]\b|[α-ω]";

/// Rules for signs and digit groups, which must precede those for currencies and units.
pub fn build_sign_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"[-<>=!~+/&]{2,4}", |m| {
            let entry = OPERATORS.iter().find(|(spellings, _)| contains_word(spellings, &m[0]));
            entry.map(|(_, operator)| format!(" {operator} "))
        }),
        Rule::new(r"(^|[ (=\p{Sc}~≈<>≤≥±+−–-])\.([0-9])", |m| {
            Some(format!("{}0.{}", &m[1], &m[2]))
        }),
        Rule::new(r"\b[0-9]{1,2}(?:,[0-9]{2})+,[0-9]{3}\b", |m| Some(m[0].replace(',', ""))),
        Rule::new(r"\b[1-9][0-9]{0,2}(?: [0-9]{3})* 000\b", |m| Some(m[0].replace(' ', ","))),
        Rule::new(r"[0-9]+(?:\.[0-9]+){2,}", |m| {
            let is_address = m[0].split('.').count() == 4;
            Some(m[0].replace('.', if is_address { " dot " } else { " point " }))
        }),
        // Telephone and serial numbers, as opposed to "100-1000" and "10-3-2".
        Rule::new(r"(?:\([0-9]{3}\) ?|\b)[0-9]+(?:-[0-9]+)+\b", |m| {
            let groups =
                Vec::from_iter(m[0].split(|c: char| !c.is_ascii_digit()).filter(|g| !g.is_empty()));
            let is_serial = match groups[..] {
                [first, last] => first.len() == 3 && last.len() == 4 && !last.ends_with("00"),
                _ => groups.iter().any(|group| group.len() > 2),
            };
            is_serial.then(|| Vec::from_iter(groups.into_iter().map(separate_digits)).join(", "))
        }),
        Rule::new(r"\b([0-9]+(?:\.[0-9]+)?)[eE]\+?([-−]?[0-9]{1,3})\b", |m| {
            Some(format!("{} × 10^({})", &m[1], &m[2]))
        }),
        Rule::new(
            r#"(^|[ ({=:,~≈<>≤≥×÷*/^"])[-–]([\p{Sc}(√∞π]|[0-9]|[b-z]\b)"#,
            |m| Some(format!("{}−{}", &m[1], &m[2])),
        ),
        Rule::new(r"(\p{Sc})[-−]([0-9])", |m| Some(format!("−{}{}", &m[1], &m[2]))),
        Rule::new(r"\b([0-9]+)-([0-9][/⁄][0-9]{1,2})\b", |m| {
            (!m.before.ends_with(['/', '⁄'])).then(|| format!("{} {}", &m[1], &m[2]))
        }),
        Rule::new(r"([0-9] ?[a-z]{1,2}) x ([0-9])", |m| Some(format!("{} by {}", &m[1], &m[2]))),
        Rule::new(r"([0-9])( ?)x ?([0-9])", |m| {
            let is_hexadecimal =
                &m[0][..2] == "0x" && !m.before.ends_with(|c: char| c.is_ascii_digit());
            let operator = if m[2].is_empty() && !m.after.contains('=') { "by" } else { "×" };
            (!is_hexadecimal).then(|| format!("{} {operator} {}", &m[1], &m[3]))
        }),
    ]
}

/// Rules for the dash between two quantities, which may have units.
pub fn build_range_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"([0-9][/⁄][0-9]+)(?:-| ?–) ?([0-9])", |m| {
            (!m.after.contains('=')).then(|| format!("{} to {}", &m[1], &m[2]))
        }),
        Rule::new(
            &format!(
                r"({NUMBER})( ?(?:%|°[CF]?|[a-zA-Zμ]{{1,3}}\b))?(-| - | ?– {{0,2}}|- |~)(−?{NUMBER})"
            ),
            format_dash,
        ),
        Rule::new(&format!(r"([0-9)][a-z]?|{VARIABLE}) [-–] ([0-9(√−]|{VARIABLE})"), |m| {
            Some(format!("{} − {}", &m[1], &m[2]))
        }),
        Rule::new(r"([0-9)]|\b[nxyz])-([0-9(]|[nxyz]\b)", |m| {
            Some(format!("{} − {}", &m[1], &m[2]))
        }),
        Rule::new(r"([\w%°])–([\w−])", |m| {
            let is_pair_of_names = m[1].starts_with(char::is_alphabetic)
                && !m.before.contains(|c: char| c.is_ascii_digit())
                && !m.before.ends_with("da")
                && m.before.rsplit(' ').next().is_some_and(|word| word.len() > 2);
            Some(format!("{} {} {}", &m[1], if is_pair_of_names { "" } else { "to" }, &m[2]))
        }),
    ]
}

pub fn build_arithmetic_rules() -> Vec<Rule> {
    vec![
        Rule::new(
            r"\b(?:([0-9]+) +)?([0-9]+)([/⁄])([0-9]+)(?:(?:st|nd|rd|th)s?)?\b",
            format_fraction,
        ),
        Rule::new(r"\^[({]?([0-9]*)([+−-])[)}]", |m| {
            Some(format!(" {} {} ", &m[1], if &m[2] == "+" { "plus" } else { "minus" }))
        }),
        Rule::new(r"\^(?:[({]([^(){}]*)[)}]|([0-9]+(?:\.[0-9]+)?))", |m| {
            Some(match [&m[1], &m[2]].concat().as_str() {
                "2" => " squared ".into(),
                "3" => " cubed ".into(),
                exponent => format!("^{} ", exponent.replace('-', "−")),
            })
        }),
        Rule::new(&format!(r"([0-9)]|{VARIABLE}) ?[*·] ?([0-9(−]|{VARIABLE})"), |m| {
            Some(format!("{} × {}", &m[1], &m[2]))
        }),
        Rule::new(r"([0-9)]) / ([0-9(−])", |m| Some(format!("{} ÷ {}", &m[1], &m[2]))),
        Rule::new(r"\bw/(o\b)?", |m| {
            Some(if m[1].is_empty() { "with " } else { "without" }.into())
        }),
        Rule::new(&format!(r"([0-9)]|{VARIABLE})/([0-9(√]|{VARIABLE})"), |m| {
            Some(format!("{}⁄{}", &m[1], &m[2]))
        }),
        Rule::new(r"([0-9]):([0-9])", |m| Some(format!("{} to {}", &m[1], &m[2]))),
        Rule::new(r"(?:[0-9]|\bn)!", |m| {
            let is_factorial = m.after.trim_start().starts_with(['=', '×', '/', '⁄', '÷', '+']);
            is_factorial.then(|| m[0].replace('!', " factorial"))
        }),
        Rule::new(r"[|∣]([^|∣ ]+)[|∣]", |m| {
            Some(format!(" the absolute value of {} ", &m[1]))
        }),
        Rule::new(r"[0-9]{16,}", |m| Some(separate_digits(&m[0]))),
    ]
}

/// Groups: the first number, its unit, the dash and the second number.
fn format_dash(m: &Match) -> Option<String> {
    let parse = |number: &str| number.replace(',', "").replace('−', "-").parse::<f64>().ok();
    let sign = if m.before.ends_with('−') { -1.0 } else { 1.0 };
    let is_ascending = sign * parse(&m[1])? < parse(&m[4])?;
    let has_operator = |text: &str| text.contains(['=', '+', '×', '*', '÷', '^']);
    let is_formula =
        has_operator(m.before) || has_operator(m.after) || m.precedes_word("is equals");
    let is_score = m.follows_word("won lost win beat score scored drew tied led ended")
        || m.precedes_word("win victory loss defeat draw lead");
    let is_range = match &m[3] {
        "~" | "–" | "– " => true,
        _ if is_score => true,
        "-" | "- " if is_ascending => !m.after.trim_start().starts_with('='),
        // "open 9-5" and "they are 2-1 up", as opposed to a bare subtraction.
        "-" => !is_formula && !m.follows_word("is") && m.before.contains(char::is_alphabetic),
        _ => is_ascending && !is_formula && !m.follows_word("is"),
    };
    let connective = match &m[0] {
        "50-50" | "24-7" => "",
        _ if is_range => "to",
        _ => "−",
    };
    Some(format!("{}{} {connective} {}", &m[1], &m[2], &m[4]))
}

/// Groups: the whole part of a mixed number, the numerator, the slash and the denominator.
fn format_fraction(m: &Match) -> Option<String> {
    let (whole, numerator, denominator) = (&m[1], m.parse_group(2)?, m.parse_group(4)?);
    let is_decimal = m.before.ends_with('.') && whole.is_empty()
        || m.after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let is_rating = &m[3] == "/"
        && matches!(denominator, 5 | 10 | 100)
        && (m.precedes_word("stars star points rating")
            || m.follows_word("rated rating score scored scores it")
            || whole.is_empty() && numerator > 1 && denominator > 5 && !m.precedes_word("of")
            || is_decimal);
    let name = DENOMINATORS.iter().find(|(value, _)| *value == denominator).map(|(_, name)| name);
    let fraction = match (numerator, denominator, name) {
        (24, 7, _) | (50, 50, _) | (20, 20, _) | (9, 11, _) => format!("{numerator} {denominator}"),
        (1900..2100, 0..100 | 1900..2100, _) => format!("{numerator} to {}", &m[4]),
        _ if is_rating => format!("{} out of {denominator}", &m[2]),
        (_, _, Some(name)) if !is_decimal && (1..denominator).contains(&numerator) => {
            return Some(match (whole, numerator) {
                ("", 1) => format!("one {name}"),
                ("", _) => format!("{numerator} {name}s"),
                (_, 1) => {
                    format!("{whole} and {} {name}", if denominator == 8 { "an" } else { "a" })
                }
                _ => format!("{whole} and {numerator} {name}s"),
            });
        }
        _ => format!("{} over {}", &m[2], &m[4]),
    };
    Some(format!("{whole} {fraction}").trim_start().into())
}
