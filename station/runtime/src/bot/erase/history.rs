//! What an erasure does to the conversation's history.

use std::collections::BTreeMap;

use brain::{Control, Exchange};
use memory::{Redactor, redact_json};
use serde_json::Value;
use vocabulary::{Message, Span, ToolCall};

use super::trace::{Exposure, Trace};

/// Returns the control that removes the erased `exchanges`, and redacts those that repeat them.
pub(super) fn redact_history<'a>(
    exchanges: impl Iterator<Item = &'a Exchange>,
    trace: &Trace,
) -> Control {
    let (selection, mut redactor) = (&trace.selection, trace.selection.redactor.clone());
    let (mut turns, mut rewritten) = (Vec::new(), BTreeMap::new());
    // Any turn may have been given a fact, as a memory.
    let mut is_informed = selection.range.is_none();
    for Exchange { turn, span, messages } in exchanges {
        if trace.erased_turns.contains(turn) || selection.overlaps(Span::at(span.start)) {
            // A turn that no person began has a note in square brackets for its question.
            let question = messages.first().map(Message::text).filter(|it| !it.starts_with('['));
            if let Some(question) = question.filter(|_| selection.range.is_some()) {
                redactor.add_erased_text(question);
            }
            turns.push(turn.clone());
            is_informed = true;
            continue;
        }
        is_informed |= trace.redacted_turns.contains(turn);
        let exposure = match (selection.overlaps(*span), is_informed) {
            (true, _) => Exposure::InRange,
            (false, true) => Exposure::Informed,
            (false, false) => Exposure::None,
        };
        let is_known =
            |it: &&Message| exposure == Exposure::None || matches!(it, Message::User { .. });
        messages
            .iter()
            .filter(is_known)
            .for_each(|message| redactor.add_known_text(message.text()));
        let mut redacted = messages.clone();
        redacted.iter_mut().for_each(|message| redact_message(message, &redactor, exposure));
        if redacted != *messages {
            rewritten.insert(turn.clone(), redacted);
        }
    }
    Control::Forget { turns, rewritten }
}

fn redact_message(message: &mut Message, redactor: &Redactor, exposure: Exposure) {
    let redact = |text: &mut String| exposure.redact(redactor, text, "");
    match message {
        Message::User { text } => _ = redactor.redact_statements(text),
        Message::Tool { text, .. } => _ = redact(text),
        Message::Assistant { text, calls } => {
            redact(text);
            for ToolCall { arguments, extra, .. } in calls {
                let mut parsed: Value = serde_json::from_str(arguments).unwrap_or_default();
                if redact_json(&mut parsed, &redact) {
                    *arguments = parsed.to_string();
                }
                // A provider signs its reasoning, so that cannot be edited.
                extra.take_if(|extra| redact_json(extra, &redact));
            }
        }
    }
}
