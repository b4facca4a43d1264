//! Amounts of money. A currency sign with no entry here is read by its Unicode name.

use super::{
    characters::get_character_name,
    rule::{Match, NUMBER, Rule, contains_word},
};

/// Signs and codes, the singular, the plural, and the singular and plural of one hundredth.
const CURRENCIES: &[(&str, &str, &str, [&str; 2])] = &[
    ("$", "dollar", "dollars", CENTS),
    ("US$ USD", "US dollar", "US dollars", CENTS),
    ("C$ CA$ CAD", "Canadian dollar", "Canadian dollars", CENTS),
    ("A$ AU$ AUD", "Australian dollar", "Australian dollars", CENTS),
    ("NZ$ NZD", "New Zealand dollar", "New Zealand dollars", CENTS),
    ("HK$ HKD", "Hong Kong dollar", "Hong Kong dollars", CENTS),
    ("S$ SGD", "Singapore dollar", "Singapore dollars", CENTS),
    ("MX$ MXN", "Mexican peso", "Mexican pesos", NO_SUBUNIT),
    ("R$ BRL", "Brazilian real", "Brazilian reais", NO_SUBUNIT),
    ("€ EUR", "euro", "euros", CENTS),
    ("£ GBP", "pound", "pounds", ["penny", "pence"]),
    ("₹ ₨ Rs Rs. INR", "rupee", "rupees", NO_SUBUNIT),
    ("¥ JPY", "yen", "yen", NO_SUBUNIT),
    ("CN¥ CNY RMB", "yuan", "yuan", NO_SUBUNIT),
    ("₩ KRW", "won", "won", NO_SUBUNIT),
    ("CHF", "Swiss franc", "Swiss francs", NO_SUBUNIT),
    ("฿ THB", "baht", "baht", NO_SUBUNIT),
    ("₺", "Turkish lira", "Turkish lira", NO_SUBUNIT),
    ("₪", "shekel", "shekels", NO_SUBUNIT),
    ("₫", "dong", "dong", NO_SUBUNIT),
    ("₦", "naira", "naira", NO_SUBUNIT),
    ("৳", "taka", "taka", NO_SUBUNIT),
    ("៛", "riel", "riels", NO_SUBUNIT),
    ("₿ BTC", "bitcoin", "bitcoin", NO_SUBUNIT),
];
const CENTS: [&str; 2] = ["cent", "cents"];
const NO_SUBUNIT: [&str; 2] = ["", ""];

const SCALES: &[(&str, &str)] =
    &[("k K", "thousand"), ("m M mn MM", "million"), ("b B bn", "billion"), ("T tn", "trillion")];
const SCALE: &str =
    r"(?:(?: (?:thousand|[mb]illion|trillion|lakh|crore)| ?(?:mn|bn|tn)|MM|[kKmMbBT])\b)?";

pub fn build_rules() -> Vec<Rule> {
    let codes = CURRENCIES.iter().flat_map(|(codes, ..)| codes.split(' ').rev());
    let codes = codes.filter(|code| code.starts_with(char::is_alphabetic)).map(regex::escape);
    let codes = Vec::from_iter(codes).join("|");
    vec![
        // Groups: currency, amount, scale, and the amount and scale at the end of a range.
        Rule::new(
            &format!(
                r"(\b(?:{codes})|[\p{{Sc}}--¢]) ?({NUMBER})({SCALE})(?:(?:[-–]\p{{Sc}}?| ?– ?\p{{Sc}}?| - \p{{Sc}})({NUMBER})({SCALE}))?"
            ),
            format_prefixed_amount,
        ),
        Rule::new(&format!(r"({NUMBER})(,[0-9]{{2}})?({SCALE}) ?((?:{codes})\b|\p{{Sc}})"), |m| {
            Some(format_amount(&m[4], &(m[1].to_string() + &m[2].replace(',', ".")), &m[3]))
        }),
        Rule::new(r"\p{Sc}", |m| Some(format!(" {} ", get_currency_names(&m[0]).1))),
    ]
}

fn format_prefixed_amount(m: &Match) -> Option<String> {
    if m[4].is_empty() {
        return Some(format_amount(&m[1], &m[2], &m[3]));
    }
    let parse = |amount: &str| amount.replace(',', "").parse::<f64>().ok();
    let is_range = m[3] != m[5] || parse(&m[2]) < parse(&m[4]);
    let connective = if is_range { "to" } else { "minus" };
    let end = format_amount(&m[1], &m[4], &m[5]);
    Some(format!(" {} {} {connective}{end}", &m[2], expand_scale(&m[3])))
}

fn format_amount(currency: &str, amount: &str, scale: &str) -> String {
    let (singular, plural, subunit) = get_currency_names(currency);
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    let unit = if whole == "1" { &singular } else { &plural };
    let words = match (fraction, scale) {
        ("" | "00", "") => format!("{whole} {unit}"),
        (_, "") if fraction.len() == 2 && subunit != NO_SUBUNIT => {
            let subunit = subunit[usize::from(fraction != "01")];
            let hundredths = format!("{} {subunit}", fraction.trim_start_matches('0'));
            if whole == "0" { hundredths } else { format!("{whole} {unit} {hundredths}") }
        }
        _ => format!("{amount} {} {plural}", expand_scale(scale)),
    };
    format!(" {words} ")
}

fn expand_scale(scale: &str) -> &str {
    let entry = SCALES.iter().find(|(suffixes, _)| contains_word(suffixes, scale.trim()));
    entry.map_or(scale, |(_, name)| name)
}

/// Returns the singular, the plural and the subunit's names.
fn get_currency_names(currency: &str) -> (String, String, [&'static str; 2]) {
    match CURRENCIES.iter().find(|(codes, ..)| contains_word(codes, currency)) {
        Some(&(_, singular, plural, subunit)) => (singular.into(), plural.into(), subunit),
        None => {
            let name = String::from_iter(currency.chars().map(get_character_name));
            (name.clone(), name + "s", NO_SUBUNIT)
        }
    }
}
