use std::collections::HashSet;

use vocabulary::{Quote, Span, UtteranceId};

use crate::{ERASED_MARKER, Redactor};

/// What one erasure removes: a range of time, or some facts.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub range: Option<Span>,
    /// The spans of single erased items outside `range`, such as an utterance at its edge.
    pub item_spans: Vec<Span>,
    pub memory_ids: Vec<i64>,
    /// The utterances that the forgotten memories were noticed in.
    pub source_utterances: HashSet<UtteranceId>,
    pub redactor: Redactor,
}

/// What an erasure does to one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Kept,
    Redacted,
    Deleted,
}

impl Selection {
    /// Whether `span` overlaps the range.
    pub fn overlaps(&self, span: Span) -> bool {
        span.touches(self.range.as_slice())
    }

    /// Whether data whose source has `span` is erased.
    pub fn covers(&self, span: Span) -> bool {
        let is_source = |item: &Span| {
            *item == span || item.millis() > 0 && span.start <= item.start && item.end <= span.end
        };
        self.overlaps(span) || self.item_spans.iter().any(is_source)
    }

    /// Removes the forgotten facts from a person's `text`. Returns whether it changed.
    pub fn redact_speech(&self, text: &mut String, utterance: Option<&UtteranceId>) -> bool {
        // A model may have reworded the fact, so its own source is matched more loosely.
        let is_source = utterance.is_some_and(|id| self.source_utterances.contains(id));
        self.redactor.redact_statements(text)
            || is_source && !text.contains(ERASED_MARKER) && self.redactor.redact_reply(text, "")
    }

    pub fn redact_quote(&self, quote: &mut Quote, utterance: Option<&UtteranceId>) -> Outcome {
        if self.covers(quote.span()) {
            Outcome::Deleted
        } else if !self.redact_speech(&mut quote.text, utterance) {
            Outcome::Kept
        } else if quote.text.replace(ERASED_MARKER, "").trim().is_empty() {
            Outcome::Deleted
        } else {
            Outcome::Redacted
        }
    }
}
