//! Which sentences state something worth keeping, and which of them contradict each other.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Keywords, in_second_person};

/// Questions, orders, and remarks on something that only those present can identify.
const PASSING: &str = r"\?$|^(what|who|where|when|why|how|which|is|are|was|do|does|did|can|could|would|will|should|if|it|that|this|these|those|he|she|they|there|here|you|please|let|tell|set|remember|forget|remind)\b|\b(remember|forget) (that|about|my)\b";
/// Wishes, what someone is doing just now, and sentences that broke off.
const FLEETING: &str =
    r"\b(would|maybe|to-?day|tonight|a question)\b|^(i am|i'm|we are|we're) \w+ing\b|,$";
const STATES: &str = r"\b(is|are|am|i'm|has|have|(lives?|works?|likes?|loves?|hates?|prefers?|owns?|keeps?|takes?|belongs?|starts?|arrives?|comes?|plays?|drives?|speaks?|studies|study|teach(es)?|supports?|eats?|drinks?|owes?|put|left|hid|parked|moved)|was born)\b|\bname's\b";

/// Each captures a subject, of which only one such thing can be true at a time.
const TOPICS: &[(&str, &str)] = &[
    ("name", r"^(?<subject>.+?)(('s)? name is| (is|are) (now )?(called|named)) "),
    ("age", r"^(?<subject>.+?)( is| am|'m) (now )?[\w -]+ years? old"),
    ("home", r"^(?<subject>.+?) (now )?(lives? (in|at|on)|moved to) "),
    ("work", r"^(?<subject>.+?) (now )?works? (at|for) "),
    (
        "value",
        r"^(?<subject>.*\b(favou?rite [\w ]+?|number|address|birthday|password|code|pin|size|job|age|anniversary|appointment)) (is|are) ",
    ),
    (
        "place",
        r"^(?<subject>(the|my|our) .+?) (is|are) (now )?(in|on|under|behind|inside|beside|next to|by|at) (the|my|our|a) ",
    ),
    (
        "liking",
        r"^(?<subject>.+?) (really |no longer |(do|does)(n't| not) )?(likes?|loves?|hates?|dislikes?) (?<object>.+?)( any ?more| now)?\.?$",
    ),
];

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are valid")
}

/// In lower case, without an opening such as "by the way".
fn plain(sentence: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"^((oh|so|and|but|well|okay|ok|actually|no|now|by the way|just so you know)[, ]+)+",
        )
    });
    OPENING.replace(&sentence.trim().to_lowercase().replace('’', "'"), "").into()
}

pub(crate) fn is_fact(sentence: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> =
        LazyLock::new(|| [PASSING, FLEETING, STATES].map(compile));
    let (text, [passing, fleeting, states]) = (plain(sentence), &*PATTERNS);
    let substantial = Keywords::of(&text).len() >= 2 || subject(&text).is_some();
    substantial && states.is_match(&text) && !passing.is_match(&text) && !fleeting.is_match(&text)
}

/// Equal for two facts of which the newer replaces the older, and for one fact said twice.
pub(crate) fn topic(fact: &str) -> String {
    let text = plain(fact);
    subject(&text).unwrap_or_else(|| text.replace(|c: char| !c.is_alphanumeric(), ""))
}

fn subject(text: &str) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| TOPICS.iter().map(|(_, pattern)| compile(pattern)).collect());
    PATTERNS.iter().zip(TOPICS).find_map(|(pattern, (slot, _))| {
        let found = pattern.captures(text)?;
        let object = found.name("object").map_or("", |object| object.as_str());
        let subject = found["subject"].trim_start_matches("the ");
        // One of several, as in "a friend of mine", is replaced by nothing.
        let definite = !["a ", "an ", "one ", "another "].iter().any(|a| subject.starts_with(a));
        definite.then(|| format!("{slot}: {subject}: {}", Keywords::of(object).joined()))
    })
}

/// A memory as a sentence for the bot to say. What was overheard stays a quotation.
pub fn retold(fact: &str, overheard: bool) -> String {
    match overheard {
        true => format!("I overheard {}.", serde_json::json!(fact.trim_end_matches('.'))),
        false => format!("You told me that {}.", in_second_person(fact)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_facts_and_the_rest_passes() {
        for (sentence, expected) in [
            ("The spare key is under the blue flowerpot.", true),
            ("By the way, my sister lives in Porto", true),
            ("I'm allergic to peanuts.", true),
            ("My name is Ada.", true),
            ("Where is the spare key?", false),
            ("where is the spare key", false),
            ("That is a lovely hat.", false),
            ("I am tired.", false),
            ("I am thinking of going for a walk in the park.", false),
            ("I would like to order a large pizza.", false),
            ("Hold on, I have a question.", false),
            ("Orbit, remember that my dog is called Biscuit.", false),
            ("Pass the salt and pepper.", false),
        ] {
            assert_eq!(is_fact(sentence), expected, "{sentence}");
        }
    }

    #[test]
    fn only_a_contradiction_shares_a_topic() {
        for (older, newer, expected) in [
            ("My dog is called Biscuit", "Actually, my dog's name is Rex.", true),
            ("my favourite colour is blue", "My favourite colour is green.", true),
            ("The key is under the pot", "the key is now in the drawer", true),
            ("I live in Leeds", "I moved to York", true),
            ("I like olives", "I don't like olives any more", true),
            ("The bins go out on Monday", "the bins go out on Monday.", true),
            ("My dog is called Biscuit", "My cat is called Tom", false),
            ("My dog is called Biscuit", "Her dog is called Rex", false),
            ("My dog is brown", "My dog is friendly", false),
            ("I like olives", "I like jazz", false),
            ("A friend lives in Rome", "A friend lives in Oslo", false),
            ("My son is in love", "My son is in the garden", false),
        ] {
            assert_eq!(topic(older) == topic(newer), expected, "{older} / {newer}");
        }
    }
}
