//! Removes erased content from the brain's state and from its stored snapshots.

use std::collections::BTreeMap;

use vocabulary::{Message, Span, Time, TurnId};

use crate::{Brain, Effect, Exchange};

impl Brain {
    /// The session's past turns, oldest first.
    pub fn history(&self) -> impl Iterator<Item = (&TurnId, &[Message])> {
        self.exchanges().map(|exchange| (&exchange.turn, &exchange.messages[..]))
    }

    /// Like [`Self::history`], with each turn's span.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.kept.session.iter().flat_map(|session| session.history.exchanges())
    }

    /// Whether an open utterance, a queued one, a plan or a turn dates from `spans`.
    pub fn is_busy_with(&self, spans: &[Span]) -> bool {
        let mut speech = self.endpointer.open().map(|live| self.until_now(live.started_at));
        self.has_turn_during(spans) || speech.any(|span| span.touches(spans))
    }

    /// Whether a turn or a draft holds a copy of history.
    pub fn has_prompt(&self) -> bool {
        self.turn.iter().chain(&self.draft).any(|turn| turn.prompt.is_some())
    }

    /// Removes the history, played text and timer labels that date from `spans` from a stored
    /// snapshot, and returns whether it had any. An exchange keeps its span, so that a later
    /// erasure can still follow it from one snapshot to the next.
    pub fn redact_snapshot(&mut self, spans: &[Span]) -> bool {
        let original = self.clone();
        self.played.remove(|span| span.touches(spans));
        self.kept.timers.unlabel(|at| Span::at(at).touches(spans));
        let mut has_exchange = false;
        for exchange in self.exchanges_mut().filter(|exchange| exchange.span.touches(spans)) {
            exchange.messages.clear();
            has_exchange = true;
        }
        has_exchange || *self != original
    }

    pub(crate) fn forget(
        &mut self,
        turns: &[TurnId],
        mut rewritten: BTreeMap<TurnId, Vec<Message>>,
    ) {
        if let Some(session) = &mut self.kept.session {
            session.history.remove(|exchange| turns.contains(&exchange.turn));
        }
        for exchange in self.exchanges_mut() {
            if let Some(messages) = rewritten.remove(&exchange.turn) {
                exchange.messages = messages;
            }
        }
        let history = Vec::from_iter(self.history().flat_map(|(_, messages)| messages).cloned());
        if let Some(turn) = &mut self.turn {
            turn.forgotten |= turns.contains(&turn.id);
            // The prompt is a copy of history followed by the question.
            if let Some(prompt) = &mut turn.prompt {
                prompt.messages.splice(..prompt.messages.len().saturating_sub(1), history);
            }
        }
        self.cx.perform(Effect::Keep);
    }

    pub(crate) fn erase(&mut self, spans: &[Span], reply_spans: &[Span]) {
        let all_spans = [spans, reply_spans].concat();
        if self.has_turn_during(&all_spans) {
            self.fall_silent("the past was erased");
        }
        self.played.remove(|span| span.touches(&all_spans));
        self.kept.timers.unlabel(|at| Span::at(at).touches(spans));
        self.cx.perform(Effect::Keep);
    }

    fn has_turn_during(&self, spans: &[Span]) -> bool {
        let turns = self.turn.iter().chain(&self.draft).map(|turn| turn.span(self.cx.now()));
        let queued = self.queue.iter().map(|utterance| utterance.span);
        let planned = self.agenda.iter().map(|plan| self.until_now(plan.made_at));
        turns.chain(queued).chain(planned).any(|span| span.touches(spans))
    }

    fn exchanges_mut(&mut self) -> impl Iterator<Item = &mut Exchange> {
        self.kept.session.iter_mut().flat_map(|session| session.history.exchanges_mut())
    }

    fn until_now(&self, start: Time) -> Span {
        Span { start, end: self.cx.now() }
    }
}
