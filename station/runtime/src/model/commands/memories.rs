//! Remembering and forgetting by voice. A memory is read out, since a small model would garble it.

use std::sync::LazyLock;

use memory::{Background, Item, Keywords, retold};
use regex::Regex;
use serde_json::json;

use super::{Call, compile, relevance::find_answer_index, tidy};

pub(super) const NOT_TOLD: &str = "I don't know. You can ask me to remember it.";

/// Takes the request as it was spoken, because a fact keeps its capitals.
pub(super) fn command(text: &str) -> Option<Call> {
    let polite = regex!(r"(?i)^((please|hey|ok|okay|so|and|now|also|i want you to)[, ]+)+");
    let text = polite.replace(text.trim(), "").replace('’', "'");
    let rest =
        |pattern: &Regex| Some(pattern.captures(&text)?["rest"].trim_end_matches('?').to_string());
    let asked = rest(regex!(r"(?i)^(what )?do you (still )?remember( about)? ?(?<rest>.*)"));
    let stated = rest(regex!(
        r"(?is)^((can|could|would|will) you (please )?remember that|remember that|don't forget that)[,:]? (?<rest>.+)"
    ))
    .or_else(|| rest(regex!(r"(?is)^remember( this)?[,:]? (?<rest>.*[^?])$")));
    let unwanted = rest(regex!(
        r"(?i)^((can|could|would|will) you (please )?)?forget (that |about |what i (said|told you) about )?(?<rest>.+)"
    ));
    let unwanted = unwanted.filter(|query| !regex!(r"(?i)\btimers?\W*$").is_match(query));
    let has_subject = |text: &String| !Keywords::of(text).is_empty();
    let recall = asked.map(|query| ("recall", json!({"query": query})));
    recall
        .or_else(|| Some(("remember", json!({"text": stated.filter(has_subject)?}))))
        .or_else(|| Some(("forget", json!({"query": unwanted.filter(has_subject)?}))))
}

/// Answers a normalized `request` that a memory in `note` answers, or that only a memory could.
pub(super) fn answer(request: &str, note: Option<&str>) -> Option<String> {
    let lead_in = regex!(r"^(give me|remind me( of| about)?|i (need|forgot)|what about|say) ");
    let question = &*lead_in.replace(request, "");
    let is_personal = regex!(
        r"^(what|who|where|when|which|how)( \w+){0,3}( is| are| was| were|'s) (my|our) |^(what|who|where|when) (does (my|our)|did i|am i)\b|^where do (i|we) (live|work|keep)\b|^how old am i|^(my|our) (\S+ ){0,3}(code|password|pin|combination|number|address|name|birthday)$"
    )
    .is_match(question);
    let is_answerable =
        is_question(question) || regex!(r"^(my|our|the)( \S+){1,3}$").is_match(question);
    match find_memory(question, note).filter(|_| is_personal || is_answerable) {
        Some(memory) => Some(retold(&memory.text, memory.overheard)),
        None => is_personal.then(|| NOT_TOLD.into()),
    }
}

pub(crate) fn is_question(request: &str) -> bool {
    regex!(r"^(what|who|where|when|which|how (old|many|much)|is|are|does|do i|did i|am i)\b")
        .is_match(request)
}

/// Returns the memory in `note` that best answers the normalized `request`, if any does.
pub(crate) fn find_memory(request: &str, note: Option<&str>) -> Option<Item> {
    let mut memories = Background::in_note(note?)?.memories;
    let index = find_answer_index(request, memories.iter().map(|memory| memory.text.as_str()))?;
    Some(memories.swap_remove(index))
}

/// Removes from the `recall` tool's `result` the memories that are only similar to `query`.
pub(super) fn filter_recalled(query: &str, result: &str) -> String {
    let query = tidy(query);
    let starts = regex!(r"(^| )(You told me that|I overheard) ").find_iter(result);
    let starts = Vec::from_iter(starts.map(|found| found.start()));
    if starts.is_empty() || Keywords::of(&query).is_empty() {
        return result.into();
    }
    let ends = starts[1..].iter().copied().chain([result.len()]);
    let sentences = starts.iter().zip(ends).map(|(&start, end)| result[start..end].trim());
    let relevant =
        Vec::from_iter(sentences.filter(|it| find_answer_index(&query, [*it]).is_some()));
    if relevant.is_empty() { NOT_TOLD.into() } else { relevant.join(" ") }
}
