//! Dates, years and times of day.

use super::rule::{Match, Rule};

const MONTHS: &str =
    "January|February|March|April|May|June|July|August|September|October|November|December";
const DECADES: [&str; 10] = [
    "hundreds",
    "tens",
    "twenties",
    "thirties",
    "forties",
    "fifties",
    "sixties",
    "seventies",
    "eighties",
    "nineties",
];
const YEAR: &str = "(1[1-9]|20)([0-9]{2})";

pub fn build_rules() -> Vec<Rule> {
    vec![
        Rule::new(r"\b([0-9]{4})[-/]([01][0-9])[-/]([0-3][0-9])(?:T|\b)", |m| {
            Some(format!("{}, {} ", format_date(m, 2, 3)?, &m[1]))
        }),
        Rule::new(r"\b([0-3]?[0-9])/([0-3]?[0-9])/([0-9]{4}|[0-9]{2})\b", |m| {
            Some(format!("{}, {}", format_date(m, 1, 2).or(format_date(m, 2, 1))?, &m[3]))
        }),
        Rule::new(r"\b([0-3]?[0-9])\.([01][0-9])\.((?:19|20)[0-9]{2})\b", |m| {
            Some(format!("{}, {}", format_date(m, 2, 1)?, &m[3]))
        }),
        Rule::new(r"\b([01]?[0-9])/([0-3]?[0-9])\b", |m| {
            let is_date = m.follows_word("on due dated since") && !m.precedes_word("of");
            format_date(m, 1, 2).filter(|_| is_date && &m[0] != "9/11" && &m[0] != "1/2")
        }),
        Rule::new(&format!(r"\b({MONTHS}) ([0-3]?[0-9])(?:[-–]([0-3]?[0-9]))?\b"), |m| {
            let end = m.parse_group(3).map(|day| format!(" to {}", format_ordinal(day)));
            Some(format!(
                "{} {}{}",
                &m[1],
                format_ordinal(m.parse_group(2)?),
                end.unwrap_or_default()
            ))
        }),
        Rule::new(&format!(r"\b([0-3]?[0-9]) ({MONTHS})\b"), |m| {
            Some(format!("{} of {}", format_ordinal(m.parse_group(1)?), &m[2]))
        }),
        Rule::new(r"\b(1[1-9]|20)?([0-9])0'?s\b", |m| {
            let decade = DECADES[m.parse_group(2)?];
            match (&m[1], &m[2]) {
                ("20", "0") => Some("two thousands".into()),
                ("", "0") => None,
                ("", _) if is_duration(m) => None,
                (century, _) => Some(format!("{century} {decade}")),
            }
        }),
        Rule::new(&format!(r"\b(1[5-9]|20)([0-9]{{2}}) ?[-–] ?(?:{YEAR}|([0-9]{{2}}))\b"), |m| {
            let is_round = &m[2] == "00" && &m[4] == "00";
            let is_subtraction = m.after.trim_start().starts_with('=');
            let end = if m[5].is_empty() { format_year(m, 3)? } else { m[5].into() };
            (!is_round && !is_subtraction).then_some(format!("{} to {end}", format_year(m, 1)?))
        }),
        Rule::new(
            &format!(r"\b((?:{MONTHS})(?: [0-9]+[a-z]{{2}})?,?|[Ii]n|[Ss]ince|year) {YEAR}\b"),
            |m| Some(format!("{} {}", &m[1], format_year(m, 2)?)),
        ),
        Rule::new(r"(?i)([0-9]) ?([ap])(?:m\b|\.m\b(?:\.( ))?)", |m| {
            let letter = if m[2].eq_ignore_ascii_case("a") { "eigh" } else { "pee" };
            Some(format!("{} {letter} em{}", &m[1], &m[3]))
        }),
        Rule::new(r"(:[0-5][0-9]|[0-9] (?:eigh|pee) em) ?[-–] ?([0-9])", |m| {
            Some(format!("{} to {}", &m[1], &m[2]))
        }),
        Rule::new(r"\b([012]?[0-9]):([0-5][0-9])(?::([0-5][0-9]))?\b( (?:eigh|pee) em)?", |m| {
            let time = format_time(m.parse_group(1)?, m.parse_group(2)?, &m[4]);
            let seconds = m.parse_group(3).filter(|&seconds| seconds > 0);
            let seconds = seconds.map(|seconds| format!(" and {seconds} seconds"));
            let is_ratio = m.follows_word("ratio scale") || m.precedes_word("ratio scale");
            (!is_ratio).then(|| time + &seconds.unwrap_or_default())
        }),
    ]
}

/// Whether a number with a directly attached "s" is a count of seconds, and not a plural.
pub fn is_duration(m: &Match) -> bool {
    m.before.ends_with(['.', '~', '≈', '<', '>'])
        || m.follows_word("for after every wait within about around take takes took last lasts")
}

fn format_date(m: &Match, month_group: usize, day_group: usize) -> Option<String> {
    let month = MONTHS.split('|').nth(m.parse_group(month_group)?.checked_sub(1)?)?;
    let day = m.parse_group(day_group).filter(|day| (1..=31).contains(day))?;
    Some(format!("{month} {}", format_ordinal(day)))
}

fn format_ordinal(day: usize) -> String {
    let suffix = match day {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    format!("{day}{suffix}")
}

/// Formats the century in `century_group` and the two digits in the group after it.
fn format_year(m: &Match, century_group: usize) -> Option<String> {
    Some(match (m.parse_group(century_group)?, m.parse_group(century_group + 1)?) {
        (20, year @ 0..10) => format!("200{year}"),
        (century, 0) => format!("{century} hundred"),
        (century, year @ 1..10) => format!("{century} oh {year}"),
        (century, year) => format!("{century} {year}"),
    })
}

fn format_time(hour: usize, minute: usize, half_of_day: &str) -> String {
    match minute {
        0 if !half_of_day.is_empty() => format!("{hour}{half_of_day}"),
        0 if (1..=12).contains(&hour) => format!("{hour} o'clock"),
        0 => format!("{hour} hundred"),
        1..10 => format!("{hour} oh {minute}{half_of_day}"),
        _ => format!("{hour} {minute}{half_of_day}"),
    }
}
