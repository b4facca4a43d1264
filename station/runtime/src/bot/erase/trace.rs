use std::collections::HashSet;

use memory::{ERASED_MARKER, Redactor, Selection};
use monitoring::{JournalErasure, Recorded};
use vocabulary::{Span, TurnId};

use super::ErasurePreview;
use crate::station::erasures::Scope;

/// The longest list in a preview.
pub(super) const MAX_LISTED: usize = 1000;

/// Everything that an erasure is known to affect. No list of spans has one inside the range.
#[derive(Default)]
pub(super) struct Trace {
    pub selection: Selection,
    pub journal: JournalErasure,
    /// The turns that go whole.
    pub erased_turns: HashSet<TurnId>,
    pub turn_spans: Vec<Span>,
    /// The turns that stay, but lose some text.
    pub redacted_turns: HashSet<TurnId>,
    pub reply_spans: Vec<Span>,
    pub reply_count: u64,
    /// The turns that were given erased content, and have no end in the journal.
    pub unfinished_turns: HashSet<TurnId>,
    /// When the microphone heard erased speech.
    pub audio_spans: Vec<Span>,
    pub preview: ErasurePreview,
}

/// How a turn that stays relates to the erased content.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exposure {
    None,
    /// Its model was given some of it.
    Informed,
    /// Its question came before the range, but its reply ran into it.
    InRange,
}

impl Trace {
    /// The words of `ignored_text` never count as a repetition.
    pub fn new(scope: &Scope, ignored_text: &str) -> Self {
        let selection = Selection { redactor: Redactor::new(ignored_text), ..Selection::default() };
        let mut trace = Self { selection, ..Self::default() };
        match scope {
            Scope::Range(range) => {
                (trace.selection.range, trace.journal.range) = (Some(*range), Some(*range));
            }
            Scope::Facts(facts) => {
                trace.selection.memory_ids = facts.memory_ids.clone();
                facts.texts.iter().for_each(|text| trace.selection.redactor.add_statement(text));
                for source in &facts.sources {
                    trace.selection.source_utterances.extend(source.utterance_id.clone());
                    if let Some(turn) = &source.turn_id {
                        trace.erased_turns.insert(turn.clone());
                        trace.journal.input_spans.push(source.get_span());
                    }
                }
            }
            Scope::Bot | Scope::Remnants => {}
        }
        trace
    }

    pub fn add_input_span(&mut self, span: Span) {
        if !self.is_inside_range(span) {
            self.journal.input_spans.push(span);
        }
    }

    pub fn delete_event(&mut self, recorded: &Recorded) {
        if !self.is_inside_range(Span::at(recorded.at)) {
            self.journal.deleted_events.push(recorded.seq);
        }
    }

    pub fn replace_event(&mut self, recorded: &Recorded) {
        if !self.is_inside_range(Span::at(recorded.at)) {
            self.journal.redacted_events.push((recorded.seq, recorded.event.clone()));
        }
    }

    pub fn has_range(&self) -> bool {
        self.selection.range.is_some()
    }

    pub fn is_inside_range(&self, span: Span) -> bool {
        self.selection.range.is_some_and(|it| it.start <= span.start && span.end <= it.end)
    }
}

impl Exposure {
    /// Removes erased content from `text`, which the bot or a tool wrote, and which may be a part
    /// of `whole_reply`. Returns whether it changed.
    pub fn redact(self, redactor: &Redactor, text: &mut String, whole_reply: &str) -> bool {
        match self {
            Self::None => redactor.redact_statements(text),
            Self::Informed => redactor.redact_reply(text, whole_reply),
            Self::InRange => {
                !text.is_empty() && std::mem::replace(text, ERASED_MARKER.into()) != ERASED_MARKER
            }
        }
    }
}
