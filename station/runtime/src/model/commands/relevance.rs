//! Decides whether a memory answers a question. Similar meaning is not enough: the safe's code is
//! very similar to the locker's, and is the wrong answer.

use std::{collections::BTreeSet, sync::LazyLock};

use memory::Keywords;
use regex::Regex;

use super::compile;

/// Words that a question and its answer use interchangeably, without inflections.
const SYNONYMS: &[&str] = &[
    "mother mum mom mummy mommy",
    "father dad daddy",
    "grandmother grandma granny",
    "grandfather grandpa grandad",
    "child children kid",
    "code combination pin passcode password",
    "live move address home",
    "work job employer",
    "old age",
    "birthday born",
    "allergy allergic allergie",
    "favourite favorite",
    "colour color",
    "like love enjoy",
    "phone telephone mobile",
    "bicycle bike",
];
/// Words of a question that its answer need not repeat.
const OPTIONAL_WORDS: &str = "put keep kept leave left hide hid kind type sort usually exactly \
    currently again next name named call called";

/// Returns the index of the fact that best answers the normalized `question`, if any does.
/// `facts` are in order of relevance, which breaks ties.
pub(super) fn find_answer_index<'a>(
    question: &str,
    facts: impl IntoIterator<Item = &'a str>,
) -> Option<usize> {
    let scores = facts.into_iter().enumerate().filter_map(|(index, fact)| {
        Some((score_answer(question, &fact.to_lowercase().replace('’', "'"))?, index))
    });
    scores.min_by_key(|&(score, index)| (usize::MAX - score, index)).map(|(_, index)| index)
}

/// Returns how many of the question's terms `fact` has, or `None` if it lacks a required one.
fn score_answer(question: &str, fact: &str) -> Option<usize> {
    let asks_name = regex!(r"\b(names?|named|called)\b|^who am i");
    let name_score = usize::from(asks_name.is_match(question) && asks_name.is_match(fact));
    let (asked, stated) = (get_terms(question), get_terms(fact));
    // "Which city", "how old" and the value in "is my dog Rex" describe the answer.
    let subject = regex!(r"^(what|which|how) (\w+ ){1,3}?(?<verb>is|are|was|do|does|did|am)\b")
        .replace(question, "$verb");
    let subject = match regex!(r"^(is|are|was|does) (my|our|the) \S+ \S").is_match(question) {
        true => subject.rsplit_once(' ').map_or("", |(start, _)| start),
        false => &subject,
    };
    let required = Some(get_terms(subject)).filter(|terms| !terms.is_empty());
    let required = required.as_ref().unwrap_or(&asked);
    if required.is_empty() {
        let states_name = regex!(r"\b(my name|i am called|i'm called|call me)\b").is_match(fact);
        return (states_name && asks_name.is_match(question)).then_some(0);
    }
    (required.is_subset(&stated) && get_other_owner(question, fact).is_subset(&asked))
        .then(|| asked.intersection(&stated).count() + name_score)
}

/// The terms for whom `fact` is about, where that may not be the speaker that `question` means.
fn get_other_owner(question: &str, fact: &str) -> BTreeSet<String> {
    let asks_about_speaker = regex!(r"\b(do|did|am|was) (i|we)\b").is_match(question)
        && !regex!(r"\b(my|our|the)\b").is_match(question);
    let owner = match asks_about_speaker {
        _ if regex!(r"^(i|we)\b").is_match(fact) => None,
        true => regex!(r"^(my |our )?(?<owner>\w+)").captures(fact),
        false => regex!(r"^(my |our )?(\w+ )?(?<owner>\w+)'s\b")
            .captures(fact)
            .filter(|_| regex!(r"\b(my|our)\b").is_match(question)),
    };
    owner.map(|found| get_terms(&found["owner"])).unwrap_or_default()
}

fn get_terms(text: &str) -> BTreeSet<String> {
    let text = text.replace("wi-fi", "wifi").replace("wi fi", "wifi");
    let is_required = |word: &&str| {
        !Keywords::of(word).is_empty() && !OPTIONAL_WORDS.split(' ').any(|it| it == *word)
    };
    let to_term = |word| {
        let stem = strip_inflection(word);
        let is_synonym = |group: &&&str| group.split(' ').any(|it| strip_inflection(it) == stem);
        SYNONYMS.iter().find(is_synonym).map_or(stem, |group| group).to_string()
    };
    text.split(|c: char| !c.is_alphanumeric()).filter(is_required).map(to_term).collect()
}

fn strip_inflection(word: &str) -> &str {
    let stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|it| word.strip_suffix(it));
    stems.into_iter().find(|stem| stem.len() >= 3 && !word.ends_with("ss")).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FACTS: &[&str] = &[
        "My safe code is zanzibar",
        "My dog needs his pills at six",
        "My dog is called Rex",
        "My sister lives in Lisbon",
        "My sister’s birthday is in May",
        "My favourite food is pizza",
        "My car is red",
        "The spare keys are under the pot",
        "I am allergic to peanuts",
        "I parked on level 3",
        "My mum is 70 years old",
    ];

    #[test]
    fn a_question_gets_the_fact_about_its_subject_or_none() {
        for (question, expected) in [
            ("what is my dog called", Some(2)),
            ("when does my dog need pills", Some(1)),
            ("is my dog called tom", Some(2)),
            ("what is the combination of my safe", Some(0)),
            ("which city does my sister live in", Some(3)),
            ("when is my sister's birthday", Some(4)),
            ("what colour is my car", Some(6)),
            ("where did i put my keys", Some(7)),
            ("what are my allergies", Some(8)),
            ("where did i park", Some(9)),
            ("how old is my mother", Some(10)),
            ("what is my locker code", None),
            ("is my locker code 1234", None),
            ("what is my cat called", None),
            ("what is my favourite colour", None),
            ("when is my birthday", None),
            ("where do i live", None),
            ("how old am i", None),
            ("what is my name", None),
        ] {
            assert_eq!(find_answer_index(question, FACTS.iter().copied()), expected, "{question}");
        }
        assert_eq!(find_answer_index("what is my name", [FACTS[2], "My name is Ada"]), Some(1));
    }
}
