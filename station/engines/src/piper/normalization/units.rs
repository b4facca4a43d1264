//! Quantities with simple and compound units.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    dates::is_duration,
    rule::{Match, NUMBER, Rule, compile, contains_word},
    unit_table::get_unit_name,
};

/// One factor of a unit: a symbol and an optional exponent.
const FACTOR: &str =
    r"(°[CFcf]\b|°[KNSEW]\b|°|[a-zA-ZμΩÅ]+)(\^\([-−]?[1-4]\)|\^[-−]?[1-4]|[23]\b)?";
/// Symbols that mean nothing else, and so are expanded with no number before them.
const UNAMBIGUOUS_SYMBOLS: &str =
    "kg mg mcg km cm ml mL kWh kW mAh Hz kHz MHz GHz mph kph tsp tbsp oz lb lbs ft kcal Mbps Gbps";
/// Symbols that are more often something else after a number: "350 F", "vitamin 12 B", "5 in 10".
const AMBIGUOUS_SYMBOLS: &str = "F H T S C M B b t d in";
/// Symbols that are units only after a space. Attached, they are labels: "seat 12A", "4K", "2N".
const SPACED_SYMBOLS: &str = "A K N J";
/// Nouns that a slash before them divides by.
const DENOMINATORS: &str = "second minute hour day night week month year mo yr hr wk person \
    serving dose unit item user share gallon liter litre mile pound kg lb oz kWh";

pub fn build_rules() -> Vec<Rule> {
    let unit = format!(r"{FACTOR}(?:(?: ?/ ?(?:100 ?)?|[·⋅]){FACTOR})*");
    vec![
        Rule::new(r"° ([CF])\b", |m| Some(format!("°{}", &m[1]))),
        Rule::new(r"\bdegrees ([CF])\b", |m| Some(format!("°{}", &m[1]))),
        Rule::new(
            r#"([0-9])° ?([0-9]+)['′](?: ?([0-9.]+)(?:"|′′|''))?(?: ?([NSEW])\b)?"#,
            |m| {
                let seconds =
                    if m[3].is_empty() { String::new() } else { format!("{} seconds", &m[3]) };
                let direction = get_unit_name(&format!("°{}", &m[4]), false)?.replace("degree", "");
                Some(format!("{}° {} minutes {seconds} {direction} ", &m[1], &m[2]))
            },
        ),
        Rule::new(r#"\b([0-9]+)['′] ?([0-9]{1,2}(?:\.[0-9])?)\b(?:"|′′|'')?"#, |m| {
            Some(format!("{} ft {}in ", &m[1], &m[2]))
        }),
        Rule::new(r#"([0-9])(′′|′|"|')"#, |m| {
            let mark = &m[2];
            let is_quotation =
                mark.is_ascii() && (m.before.contains(mark) || !m.after.starts_with(' '));
            let unit = if matches!(mark, "′" | "'") { "ft" } else { "in" };
            (!is_quotation).then(|| format!("{}{unit}", &m[1]))
        }),
        Rule::new(r"\b(?:(fl)|(sq)|cu)\.? ?(oz|ft|in|yd|mi|km|cm|m)\b", |m| {
            let name = get_unit_name(&m[3], !m.follows_word("1 a per"))?;
            let kind =
                [(1, "fluid"), (2, "square")].into_iter().find(|(group, _)| !m[*group].is_empty());
            Some(format!("{} {name}", kind.map_or("cubic", |(_, kind)| kind)))
        }),
        Rule::new(r"\b([0-9]+)h ?([0-9]+)m(?: ?([0-9]+)s)?\b", |m| {
            let seconds = if m[3].is_empty() { String::new() } else { format!(" {} s", &m[3]) };
            Some(format!("{} h {} min{seconds}", &m[1], &m[2]))
        }),
        Rule::new(r"\b([0-9]+)m ?([0-9]+)s\b", |m| Some(format!("{} min {} s", &m[1], &m[2]))),
        Rule::new(&format!(r"\b({NUMBER})(k|M|bn)\b"), |m| {
            let scale = match &m[2] {
                "k" => "thousand",
                "M" => "million",
                _ => "billion",
            };
            let is_name = contains_word("401k 3M", &m[0])
                || m.after.starts_with([':', '.', ',']) && &m[2] == "k";
            let counts_noun =
                m.after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
            (!is_name && counts_noun && !m.follows_word("a")).then(|| format!("{} {scale}", &m[1]))
        }),
        Rule::new(
            &format!(
                r"((?:[0-9]+[/⁄])?{NUMBER}\)?|\b(?:thousand|[mb]illion|trillion)\b)([ -]?)({unit})"
            ),
            format_quantity,
        ),
        Rule::new(&format!(r"({unit})"), |m| {
            let symbols = Vec::from_iter(m[1].split(['/', '·', '⋅', '^']));
            let is_unit = contains_word(UNAMBIGUOUS_SYMBOLS, symbols[0])
                || symbols[0].starts_with(['μ', '°']) && symbols[0].chars().count() > 1
                || m[1].starts_with("m/s")
                || symbols.len() > 1
                    && m[1].contains('/')
                    && symbols[0].len() > 1
                    && symbols[0] != "in";
            let is_separate =
                !m.before.ends_with(['/', '.', '@']) && !m.after.starts_with(char::is_alphanumeric);
            let plural = !m.follows_word("a an per one each every half");
            format_unit(&m[1], plural)
                .filter(|_| is_unit && is_separate)
                .map(|name| format!(" {name}"))
        }),
        Rule::new(r" ?/ ?([a-zA-Z]+)\b", |m| {
            let name = get_unit_name(&m[1], false).unwrap_or(m[1].into());
            let is_rate = m.before.contains(|c: char| c.is_ascii_digit());
            (is_rate && contains_word(DENOMINATORS, &m[1])).then(|| format!(" per {name}"))
        }),
    ]
}

/// Groups: the amount, the separator and the unit.
fn format_quantity(m: &Match) -> Option<String> {
    static STREET: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^\.? \w+ (St|Street|Ave|Avenue|Rd|Road|Blvd|Drive)\b"));
    let (amount, separator, unit) = (&m[1], &m[2], &m[3]);
    let is_identifier = m.before.ends_with(char::is_alphabetic)
        || m.after.starts_with(|c: char| c.is_alphanumeric() || "'&".contains(c));
    let is_unit = match unit {
        "in" => separator.is_empty() || m.precedes_word("long wide tall high deep thick x by"),
        "N" | "W" if STREET.is_match(m.after) => false,
        "s" if separator.is_empty() => amount.contains('.') || is_duration(m),
        _ if contains_word(AMBIGUOUS_SYMBOLS, unit) => false,
        _ if contains_word(SPACED_SYMBOLS, unit) => {
            let is_label = m.follows_word("room seat gate flat apartment unit row class chapter");
            let is_initial = m.after.starts_with('.') && m.after.len() > 1;
            separator == " " && !is_label && !is_initial || amount.contains('.')
        }
        _ => true,
    };
    // In "2m + 3 = 7" a single letter is a variable.
    let is_variable = unit.len() == 1
        && separator.is_empty()
        && m.after.trim_start().starts_with(['+', '='])
        && !m.after.starts_with('+');
    if is_identifier || is_variable || !is_unit {
        return None;
    }
    let is_mixed_number =
        m.before.trim_end_matches([' ', '-']).ends_with(|c: char| c.is_ascii_digit());
    let is_proper_fraction =
        amount.split_once(['/', '⁄']).is_some_and(|(numerator, denominator)| {
            numerator.parse::<u32>().ok() < denominator.parse().ok()
        });
    let is_singular = amount == "1" && !m.before.ends_with('^')
        || is_proper_fraction && !is_mixed_number
        || separator == "-"
        || m.follows_word("a an");
    Some(format!("{amount} {} ", format_unit(unit, !is_singular)?))
}

/// Returns `None` unless `unit` starts with a known symbol. Later factors may be any noun.
fn format_unit(unit: &str, plural: bool) -> Option<String> {
    static FACTORS: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r"(/)? ?(100)? ?{FACTOR}")));
    let factors = Vec::from_iter(FACTORS.captures_iter(unit));
    let get_group = |index: usize, group| factors[index].get(group).map_or("", |g| g.as_str());
    let is_divisor = |index| get_group(index, 1) == "/" || get_group(index, 4).contains(['-', '−']);
    let numerator_count = (0..factors.len()).take_while(|&index| !is_divisor(index)).count();
    let mut words = Vec::new();
    for index in 0..factors.len() {
        let (count, symbol) = (get_group(index, 2), get_group(index, 3));
        let plural = plural && index + 1 == numerator_count || !count.is_empty();
        let name = get_unit_name(symbol, plural).or((index > 0).then(|| symbol.into()))?;
        let is_length =
            ["meter", "foot", "feet", "inch", "yard", "mile"].iter().any(|it| name.contains(it));
        let name =
            match (get_group(index, 4).trim_matches(|c: char| !c.is_ascii_digit()), is_length) {
                ("" | "1", _) => name,
                ("2", true) => format!("square {name}"),
                ("3", true) => format!("cubic {name}"),
                ("2", false) => format!("{name} squared"),
                (exponent, _) => format!("{name}^{exponent}"),
            };
        words.push(format!("{} {count} {name}", if is_divisor(index) { "per" } else { "" }));
    }
    Some(words.join(" ").trim().into())
}
