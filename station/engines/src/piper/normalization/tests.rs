use proptest::{prelude::*, test_runner::RngSeed};

use super::{rule::compile, *};

/// Reports every mismatch of a table at once.
fn assert_readings(cases: &[(&str, &str)]) {
    let mismatches = cases.iter().filter_map(|(written, expected)| {
        let actual = normalize_text(written).unwrap();
        (actual != *expected)
            .then(|| format!("{written}\n  actual   {actual}\n  expected {expected}"))
    });
    let mismatches = Vec::from_iter(mismatches);
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn dates_and_times_are_read_in_words() {
    assert_readings(&[
        ("It’s 3:05 PM.", "It's 3 oh 5 pee em."),
        ("At 7:00 a.m. or 9:00", "At 7 eigh em or 9 o'clock"),
        ("2027-01-02", "January 2nd, 20 27"),
        ("Saturday, 21 March 1905", "Saturday, 21st of March 19 oh 5"),
        ("3/4/1999 or 25/12/1999", "March 4th, 19 99 or December 25th, 19 99"),
        ("due 3/4, or May 3–5", "due March 4th, or May 3rd to 5th"),
        ("9:30-11:15, 9am–5pm", "9 30 to 11 15, 9 eigh em to 5 pee em"),
        ("1914–1918", "19 14 to 19 18"),
        ("the 1990s, her 30s, for 30s", "the 19 nineties, her thirties, for 30 seconds"),
    ]);
}

#[test]
fn fractions_are_read_in_words() {
    assert_readings(&[
        ("Add ¾ cup", "Add 3 quarters cup"),
        ("1½ cups, 2 ⅔ cups", "1 and a half cups, 2 and 2 thirds cups"),
        ("1 1/2 tsp, 1-1/8 lb", "1 and a half teaspoons, 1 and an eighth pounds"),
        ("½ tsp or ⁵⁄₁₆″", "one half teaspoon or 5 sixteenths inch"),
        ("¼–½ cup, 1/4-1/2 tsp", "one quarter to one half cup, one quarter to one half teaspoon"),
        ("120/80 mmHg", "120 over 80 millimeters of mercury"),
        ("24/7, 4.5/5 stars, 8/10", "24 7, 4.5 out of 5 stars, 8 out of 10"),
    ]);
}

#[test]
fn units_are_read_in_words() {
    assert_readings(&[
        ("Take 50 µg or 50μg, 1 mg", "Take 50 micrograms or 50 micrograms, 1 milligram"),
        ("200 g, 2kg, a 5 kg bag", "200 grams, 2 kilograms, a 5 kilogram bag"),
        ("5 km/h, 9.8 m/s²", "5 kilometers per hour, 9.8 meters per second squared"),
        ("20 m², 3 cm^3, 4 ㎡", "20 square meters, 3 cubic centimeters, 4 square meters"),
        ("5 mg/kg/day", "5 milligrams per kilogram per day"),
        ("6 L/100 km, 3 N·m", "6 liters per 100 kilometers, 3 newton meters"),
        ("3 m·s⁻¹", "3 meters per second"),
        ("4.7 kΩ, 10 µF, 12V, 2 A", "4.7 kilo ohms, 10 micro farads, 12 volts, 2 amps"),
        ("5 MW, 5 mW, 8 GB, 8 Gb", "5 megawatts, 5 milliwatts, 8 gigabytes, 8 gigabits"),
        ("It is −3.5°C", "It is minus 3.5 degrees Celsius"),
        ("1 ℉, 90°, 40° C", "1 degree Fahrenheit, 90 degrees, 40 degrees Celsius"),
        ("40°26′46″N", "40 degrees 26 minutes 46 seconds north"),
        ("5'10\" or a 12\" pizza", "5 feet 10 inches or a 12 inch pizza"),
        ("8 fl oz, 900 sq ft", "8 fluid ounces, 900 square feet"),
        ("in km/h or µg, per kg", "in kilometers per hour or micrograms, per kilogram"),
        ("1h 30m, 3 times/day", "1 hour 30 minutes, 3 times per day"),
        ("150 million km", "150 million kilometers"),
    ]);
}

#[test]
fn money_is_read_in_words() {
    assert_readings(&[
        ("$1.05 or €2.5 million", "1 dollar 5 cents or 2.5 million euros"),
        ("₹500, ₹1,00,000, ¥1, 50¢", "500 rupees, 100000 rupees, 1 yen, 50 cents"),
        ("₴20, 9,99 €, 5 GBP", "20 hryvnias, 9 euros 99 cents, 5 pounds"),
        ("$5m, £3bn, -$0.50", "5 million dollars, 3 billion pounds, minus 50 cents"),
        ("$5-$10/month", "5 to 10 dollars per month"),
        ("C$20 in €", "20 Canadian dollars in euros"),
    ]);
}

#[test]
fn mathematics_is_read_in_words() {
    assert_readings(&[
        (
            "≥ 5, x<=2, y > 1",
            "greater than or equal to 5, x less than or equal to 2, y greater than 1",
        ),
        ("2^10, 10⁻³, x²", "2 to the power of 10, 10 to the power of minus 3, x squared"),
        ("1.5e-7", "1.5 times 10 to the power of minus 7"),
        ("10-3", "10 minus 3"),
        ("open 9-5, 3m x 4m", "open 9 to 5, 3 meters by 4 meters"),
        ("5-10 well-known", "5 to 10 well-known"),
        ("12 * 7 - 4", "12 times 7 minus 4"),
        ("3 - 5 = -2", "3 minus 5 equals minus 2"),
        ("5–10 kg, 10%-20%, won 3-2", "5 to 10 kilograms, 10 percent to 20 percent, won 3 to 2"),
        ("-5 to -2, ~3 ± .5", "minus 5 to minus 2, about 3 plus or minus 0.5"),
        ("√2 ≈ 1.41 ≠ ∞", "the square root of 2 approximately 1.41 is not equal to infinity"),
        ("2πr, Δt, λ, Ω", "2 pi r, delta t, lambda, omega"),
        ("H₂O, Ca²⁺", "H 2 O, Ca 2 plus"),
        ("16:9, 1920x1080, 3 x 4", "16 to 9, 1920 by 1080, 3 times 4"),
        ("٤٢, ③, Ⅻ, 10\u{202f}500", "42, three, twelve, 10,500"),
        ("§ 3 → ★★★☆☆", "section 3 to 3 out of 5 stars"),
    ]);
}

#[test]
fn names_and_labels_are_not_expanded() {
    for text in [
        "5G and 4K on a 3D TV",
        "Plan B at 221B, seat 12A, room 5 A",
        "1 in 5 of the 747s",
        "2 TV sets for 3 of us",
        "a 5k from 10 W 42nd St",
        "MP3 and B12 in an A4 folder, with a 401k plan",
        "I am in. Mm, a well-known x-ray",
        "She came 2nd, 3 A.D. was 1st",
    ] {
        assert_readings(&[(text, text)]);
    }
    assert_readings(&[
        ("version 1.2.3 at 10.0.0.1", "version 1 point 2 point 3 at 10 dot 0 dot 0 dot 1"),
        ("COVID-19, N/A, and/or", "COVID 19, N slash A, and slash or"),
        ("Call 555-0199.", "Call 5 5 5, 0 1 9 9."),
        ("\"Route 66\" is long", "Route 66 is long"),
    ]);
}

#[test]
fn markup_and_emoji_are_removed() {
    assert_readings(&[
        ("**Zoë** said 'hi' 😀!", "Zoe said hi!"),
        ("Well — \"maybe...\"", "Well, maybe."),
        ("… 👍 *** ?", ""),
    ]);
}

#[test]
fn another_script_is_an_error_or_is_announced() {
    for (text, script) in
        [("Привет, мир!", "Cyrillic"), ("… 你好?", "Chinese"), ("Καλημέρα", "Greek")]
    {
        assert!(normalize_text(text).unwrap_err().to_string().contains(script), "{text}");
    }
    assert_readings(&[(
        "The greeting is नमस्ते here.",
        "The greeting is some Devanagari text here.",
    )]);
}

#[test]
fn every_symbol_and_number_character_is_read() {
    // The exceptions are emoji, Markdown, and the acute accent that is typed for an apostrophe.
    let pattern =
        compile(r"[\p{S}\p{N}%‰‱§¶†&@--[\p{Emoji_Presentation}`｀\u{1fef}|｜\u{b4}\u{1ffd}]]");
    let all_characters = String::from_iter('!'..=char::MAX);
    let is_dropped = |character: &&str| match normalize_text(&format!("go {character} on")) {
        Ok(text) => !text.is_ascii() || text.matches(char::is_alphanumeric).count() <= 4,
        // An enclosed ideograph is a word in another script.
        Err(_) => false,
    };
    let characters = pattern.find_iter(&all_characters).map(|found| found.as_str());
    assert_eq!(String::from_iter(characters.filter(is_dropped)), "");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_becomes_ascii_without_symbols(
        text in r"([0-9]{1,22}|[ -~]|[-.,:/$^°½²–µ ]|km|May |\p{S}|\p{N}|\PC){0,16}",
    ) {
        if let Ok(text) = normalize_text(&text) {
            let is_readable = |c: char| c.is_ascii_alphanumeric() || " .,!?;:'-".contains(c);
            prop_assert!(text.chars().all(is_readable), "{text}");
        }
    }
}
