//! Exchanges the first and second person in an English sentence.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Words whose counterpart does not depend on their position.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("i we me us", "you"),
    ("i'm we're", "you're"),
    ("i've we've", "you've"),
    ("i'll we'll", "you'll"),
    ("i'd we'd", "you'd"),
    ("my our", "your"),
    ("mine ours", "yours"),
    ("myself", "yourself"),
    ("ourselves", "yourselves"),
    ("you're", "I'm"),
    ("you've", "I've"),
    ("you'll", "I'll"),
    ("you'd", "I'd"),
    ("your", "my"),
    ("yours", "mine"),
    ("yourself", "myself"),
];
/// Forms of "be" after "I" and after "you".
const VERB_FORMS: &[(&str, &str)] =
    &[("am", "are"), ("was", "were"), ("wasn't", "weren't"), ("am not", "aren't")];
const ADVERBS: &str = "also always never really still often usually just now only";
const PREPOSITIONS: &str = "about at behind beside by for from in near of on to with without";
/// Words after which "you" starts a clause.
const CLAUSE_OPENERS: &str = "after although and because before believe but glad guess hope how \
    if know once or said since so sure that think thought though unless until what when whenever \
    where whether which while who why wish";
/// Words before which "you" is a subject.
const VERBS: &str = "are aren't were weren't have haven't had can can't could will won't would \
    should shouldn't must may might do don't did didn't need gave made told said saw found got";

/// Returns `fact` as the bot says it back to its speaker, with no final full stop.
pub fn in_second_person(fact: &str) -> String {
    // A hyphenated word, an address or an abbreviation is one token, and so is left as it is.
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\w+(?:['.@/-]\w+)*").expect("the pattern is valid"));
    let fact = fact.trim_end_matches(['.', '!']).replace('’', "'");
    let replace = |found: &Captures| {
        let token = found.get_match();
        let (before, after) = (&fact[..token.start()], &fact[token.end()..]);
        find_counterpart(before, token.as_str(), after).unwrap_or(token.as_str()).to_string()
    };
    TOKEN.replace_all(&fact, replace).into()
}

fn find_counterpart(before: &str, token: &str, after: &str) -> Option<&'static str> {
    let (word, lowercase_before) = (token.to_lowercase(), before.to_lowercase());
    let mut previous_words = lowercase_before.split_whitespace().rev();
    let previous = previous_words.clone().next().unwrap_or_default();
    let subject = previous_words.find(|word| !is_listed(ADVERBS, word));
    // "the US", "a gold mine", "World War I".
    let is_noun = token == "US"
        || word == "mine" && lowercase_before.split_whitespace().rev().take(2).any(|it| it == "a")
        || token == "I"
            && after.is_empty()
            && before.split_whitespace().next_back()?.starts_with(char::is_uppercase);
    match (word.as_str(), subject) {
        _ if is_noun => None,
        ("you", _) => Some(if is_subject(previous, after) { "I" } else { "me" }),
        (verb, Some("i")) if let Some(forms) = VERB_FORMS.iter().find(|it| it.0 == verb) => {
            Some(forms.1)
        }
        (verb, Some("you")) if let Some(forms) = VERB_FORMS.iter().find(|it| it.1 == verb) => {
            Some(forms.0)
        }
        _ => COUNTERPARTS.iter().find(|(words, _)| is_listed(words, &word)).map(|pair| pair.1),
    }
}

/// Whether "you" is a subject, given the lower-case word before it and the text after it.
fn is_subject(previous: &str, after: &str) -> bool {
    let after = after.to_lowercase();
    let next = after.split_whitespace().find(|word| !is_listed(ADVERBS, word));
    let Some(next) = next.filter(|_| after.starts_with(' ')) else { return previous.is_empty() };
    !is_listed(PREPOSITIONS, previous)
        && (!previous.ends_with(char::is_alphanumeric)
            || is_listed(CLAUSE_OPENERS, previous)
            || is_listed(VERBS, next)
            || next.len() > 4 && next.ends_with("ed"))
}

fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_is_said_back_to_its_speaker() {
        for (fact, expected) in [
            (
                "I am sure my dog likes me, and your hat.",
                "you are sure your dog likes you, and my hat",
            ),
            ("I love you", "you love me"),
            ("You love me", "I love you"),
            ("I think you are funny", "you think I am funny"),
            ("You owe me a favour", "I owe you a favour"),
            ("I gave you the book you wanted", "you gave me the book I wanted"),
            ("I told you I wasn’t home", "you told me you weren't home"),
            ("you're mine and I'll be yours", "I'm yours and you'll be mine"),
            ("We were glad you've met us", "you were glad I've met you"),
            ("I never was cross with you at 7 am", "you never were cross with me at 7 am"),
            ("I work in a gold mine in the US", "you work in a gold mine in the US"),
            ("I study World War I", "you study World War I"),
            ("My login is me@my.example", "your login is me@my.example"),
        ] {
            assert_eq!(in_second_person(fact), expected);
        }
    }
}
