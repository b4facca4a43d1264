//! Finds the sentences that repeat erased content, and replaces them.
//!
//! Recorded sources decide which texts are examined. This decides only which of their sentences go.

use std::collections::BTreeSet;

use regex::regex;
use serde_json::Value;

use crate::{facts::topic, terms::Terms, words::sentences};

/// Stands in place of each removed sentence.
pub const ERASED_MARKER: &str = "[erased]";

#[derive(Clone, Debug, Default)]
pub struct Redactor {
    statements: Vec<Statement>,
    erased_terms: Terms,
    /// The terms of each erased sentence that is not a question.
    erased_sentences: BTreeSet<Terms>,
    /// Terms that were also used outside the erased content.
    known_terms: Terms,
    ignored_terms: Terms,
}

/// A fact that is being forgotten.
#[derive(Clone, Debug)]
struct Statement {
    terms: Terms,
    /// The terms outside its subject: "rex" in "my dog is called Rex".
    value_terms: Terms,
}

impl Redactor {
    /// The words of `ignored_text`, such as the bot's name, never count as a repetition.
    pub fn new(ignored_text: &str) -> Self {
        Self { ignored_terms: Terms::from_text(ignored_text), ..Self::default() }
    }

    /// Adds a fact, which is removed wherever a sentence states it.
    pub fn add_statement(&mut self, fact: &str) {
        for sentence in sentences(fact) {
            let terms = self.extract_terms(sentence);
            let value_terms = Terms(&terms.0 - &Terms::from_text(&topic(sentence)).0);
            self.statements.push(Statement { terms, value_terms });
        }
    }

    /// Adds erased text. A reply repeats it by having a word that occurs only there, or most of
    /// the words of one of its sentences.
    pub fn add_erased_text(&mut self, text: &str) {
        let question = regex!(r"(?i)[?？؟]$|^(what|who|when|where|why|how|which)\b");
        for sentence in sentences(text) {
            let terms = self.extract_terms(sentence);
            self.erased_terms.0.extend(terms.0.clone());
            if !question.is_match(sentence) {
                self.erased_sentences.insert(terms);
            }
        }
    }

    /// Adds text that stays, and that does not derive from erased content.
    pub fn add_known_text(&mut self, text: &str) {
        self.known_terms.0.extend(Terms::from_text(text).0);
    }

    /// Replaces the sentences that state a fact. Returns whether `text` changed.
    pub fn redact_statements(&self, text: &mut String) -> bool {
        !self.statements.is_empty() && replace_sentences(text, |it| self.is_statement(it))
    }

    /// Replaces the sentences that repeat any erased content, for text whose author was given
    /// that content. `text` may be a part of `whole_reply`. Returns whether it changed.
    pub fn redact_reply(&self, text: &mut String, whole_reply: &str) -> bool {
        let removed = Vec::from_iter(sentences(whole_reply).filter(|it| self.is_repetition(it)));
        replace_sentences(text, |sentence| {
            self.is_repetition(sentence) || removed.iter().any(|whole| whole.contains(sentence))
        })
    }

    fn is_statement(&self, sentence: &str) -> bool {
        let terms = self.extract_terms(sentence);
        self.statements.iter().any(|statement| statement.is_stated_by(&terms))
    }

    fn is_repetition(&self, sentence: &str) -> bool {
        let terms = self.extract_terms(sentence);
        terms.0.difference(&self.known_terms.0).any(|term| self.erased_terms.0.contains(term))
            || self.erased_sentences.iter().any(|erased| erased.is_mostly_in(&terms))
            || self.statements.iter().any(|statement| statement.is_repeated_by(&terms))
    }

    fn extract_terms(&self, text: &str) -> Terms {
        Terms(&Terms::from_text(text).0 - &self.ignored_terms.0)
    }
}

impl Statement {
    /// One term is too little to identify a fact inside a longer sentence.
    fn is_stated_by(&self, sentence: &Terms) -> bool {
        match self.terms.0.len() {
            0 => false,
            1 => self.terms == *sentence,
            _ => self.terms.0.is_subset(&sentence.0),
        }
    }

    /// Needs a term of its value, or most of its terms if it has no known subject.
    fn is_repeated_by(&self, sentence: &Terms) -> bool {
        match (1..self.terms.0.len()).contains(&self.value_terms.0.len()) {
            true => self.value_terms.count_shared(sentence) > 0,
            false => self.terms.is_mostly_in(sentence),
        }
    }
}

/// Applies `redact` to each string and number in `value`. Returns whether any changed.
pub fn redact_json(value: &mut Value, redact: &impl Fn(&mut String) -> bool) -> bool {
    let redact_child = |changed, child| redact_json(child, redact) | changed;
    match value {
        Value::String(text) => redact(text),
        Value::Number(number) => {
            let changed = redact(&mut number.to_string());
            if changed {
                *value = ERASED_MARKER.into();
            }
            changed
        }
        Value::Array(items) => items.iter_mut().fold(false, redact_child),
        Value::Object(fields) => fields.values_mut().fold(false, redact_child),
        Value::Null | Value::Bool(_) => false,
    }
}

/// Returns the sentences of `text` that have every content word of `subject`.
pub fn find_mentions<'a>(text: &'a str, subject: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let subject = Terms::from_text(subject).0;
    sentences(text)
        .filter(move |it| !subject.is_empty() && subject.is_subset(&Terms::from_text(it).0))
}

fn replace_sentences(text: &mut String, is_removed: impl Fn(&str) -> bool) -> bool {
    let (mut redacted, mut rest) = (String::new(), text.as_str());
    for sentence in sentences(text) {
        let (separator, after) = rest.split_once(sentence).expect("sentences come in order");
        redacted += separator;
        // A marker has no final punctuation, so it joins the sentence after it.
        let content = sentence.replace(ERASED_MARKER, "");
        let is_removed = !content.trim().is_empty() && is_removed(content.trim());
        redacted += if is_removed { ERASED_MARKER } else { sentence };
        rest = after;
    }
    redacted += rest;
    std::mem::replace(text, redacted) != *text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_forgotten_fact_takes_only_the_sentences_that_give_it_away() {
        let mut redactor = Redactor::new("orbit");
        redactor.add_statement("My dog is called Rex");
        redactor.add_statement("I am pregnant");
        for (text, expected_speech, expected_reply) in [
            ("Orbit, my dog's name is Rex.", "[erased]", "[erased]"),
            ("Hi! Our dog is Rex. Bye.", "Hi! [erased] Bye.", "Hi! [erased] Bye."),
            ("Rex!", "Rex!", "[erased]"),
            ("Orbit, am I pregnant?", "[erased]", "[erased]"),
            ("My sister is pregnant.", "My sister is pregnant.", "[erased]"),
            ("The dog needs pills.", "The dog needs pills.", "The dog needs pills."),
        ] {
            let (mut speech, mut reply) = (text.to_string(), text.to_string());
            redactor.redact_statements(&mut speech);
            redactor.redact_reply(&mut reply, "");
            assert_eq!((&*speech, &*reply), (expected_speech, expected_reply));
        }
    }

    #[test]
    fn a_word_that_is_used_elsewhere_is_no_repetition_by_itself() {
        let mut redactor = Redactor::default();
        redactor
            .add_erased_text("Anna is pregnant. Today my code is zanzibar. What is the weather");
        redactor.add_known_text("Is Anna pregnant today, in this weather? Read me the code.");
        for (reply, expected) in [
            ("Zanzibar.", true),
            ("Yes, Anna is pregnant.", true),
            ("Anna comes today.", false),
            ("The weather is fine.", false),
        ] {
            assert_eq!(redactor.redact_reply(&mut reply.into(), ""), expected, "{reply}");
        }
    }

    #[test]
    fn a_chunk_of_a_removed_sentence_goes_with_it() {
        let mut redactor = Redactor::default();
        redactor.add_erased_text("zanzibar");
        let mut chunk = "Fine. Yes, your code".to_string();
        assert!(redactor.redact_reply(&mut chunk, "Fine. Yes, your code is zanzibar."));
        assert_eq!(chunk, "Fine. [erased]");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(256) })]

        #[test]
        fn an_erased_word_never_survives_and_other_text_is_unchanged(
            before in "[a-c .!?。\n,'é好]{0,40}",
            after in "[a-c .!?。\n,'é好]{0,40}",
        ) {
            let mut redactor = Redactor::default();
            redactor.add_erased_text("zanzibar");
            let mut text = format!("{before} zanzibar {after}");
            prop_assert!(redactor.redact_reply(&mut text, "") && !text.contains("zanzibar"));
            prop_assert!(!redactor.redact_reply(&mut text, ""));
            prop_assert!(!redactor.redact_reply(&mut (before + &after), ""));
        }
    }
}
