use text2num::{Language, replace_numbers_in_text};

/// Words without case or punctuation, and with numbers as digits.
pub fn words(text: &str) -> Vec<String> {
    let [text, _] = crate::accent_forms(text);
    let text = text.to_lowercase().replace('%', " percent").replace(['\'', '’'], "");
    let text = replace_numbers_in_text(&text, &Language::english(), 0.0);
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// How many words were changed, added or left out, and how many there should be.
pub fn errors(truth: &str, heard: &str) -> (usize, usize) {
    let truth = words(truth);
    (strsim::generic_levenshtein(&truth, &words(heard)), truth.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_count() {
        assert_eq!(errors("WHAT'S FIFTY PERCENT", "What’s 50%?"), (0, 3));
        assert_eq!(errors("turn on the light", "Turn the lights off."), (3, 4));
        assert_eq!(errors("a nai\u{308}ve cafe\u{301}", "A naïve café."), (0, 3));
        assert_eq!(errors("yes", ""), (1, 1));
    }
}
