//! Speech that the bot did not act on: it was skipped, or the model chose to stay silent.

use std::collections::{HashMap, HashSet};

use brain::{Act, Ending, Event, Judgement, Kind};
use vocabulary::{Quote, QuoteKind, Time, TurnId, UtteranceId};

use super::Wanted;
use crate::Recorded;

/// Longer than an utterance and its transcription, so that the events within this of a range tell
/// what became of all the speech in it.
pub(super) const MARGIN_MS: u32 = 90_000;

pub(super) struct Overheard {
    from: Time,
    redact: bool,
    utterances: HashSet<UtteranceId>,
    silent_turns: HashSet<TurnId>,
    discarded_drafts: HashSet<TurnId>,
    /// When the brain had such speech in it: in order, apart, and with both ends included.
    stretches: Vec<(Time, Time)>,
}

/// What the events tell of one utterance.
struct Life<'a> {
    began: Time,
    judged: Option<Time>,
    acted_on: bool,
    turn: Option<&'a TurnId>,
}

impl Overheard {
    pub fn among(events: &[Recorded], &Wanted { from, redact, .. }: &Wanted) -> Self {
        let (mut lives, mut silent) = (HashMap::<_, Life>::new(), HashMap::new());
        for Recorded { at, event, .. } in events {
            if let (Kind::TurnEnd(report), Some(turn)) = (&event.kind, &event.turn_id)
                && report.state == Ending::Silent
                && report.tools.is_empty()
            {
                silent.insert(turn, *at);
            }
            let Some(id) = &event.utterance_id else { continue };
            let new = Life { began: *at, judged: None, acted_on: false, turn: None };
            let life = lives.entry(id).or_insert(new);
            if let Kind::Verdict(Judgement { verdict, .. }) = event.kind {
                life.acted_on |= verdict.is_admitted() || verdict.is_stop();
                (life.judged, life.turn) = (Some(*at), event.turn_id.as_ref());
            }
        }

        let (mut utterances, mut silent_turns) = (HashSet::new(), HashSet::new());
        let mut stretches = Vec::new();
        for (id, life) in lives {
            let unanswered = life.turn.and_then(|turn| silent.get_key_value(turn));
            if !life.acted_on || unanswered.is_some() {
                let ended = unanswered.map(|(_, at)| *at).or(life.judged);
                stretches.push((life.began, ended.unwrap_or(life.began.after(MARGIN_MS))));
                silent_turns.extend(unanswered.map(|(turn, _)| (*turn).clone()));
                utterances.insert(id.clone());
            }
        }
        stretches.sort();
        stretches.dedup_by(|next, last| {
            let joins = next.0 <= last.1;
            if joins {
                last.1 = last.1.max(next.1);
            }
            joins
        });
        let discards = events.iter().filter(|recorded| recorded.event.kind == Kind::DraftDiscard);
        let discarded_drafts =
            discards.filter_map(|recorded| recorded.event.turn_id.clone()).collect();
        Self { from, redact, utterances, silent_turns, discarded_drafts, stretches }
    }

    /// Whether any was being heard between these times.
    pub fn during(&self, from: Time, to: Time) -> bool {
        let next = self.stretches.partition_point(|(_, end)| *end < from);
        self.stretches.get(next).is_some_and(|(start, _)| *start <= to)
    }

    /// Whether the steps at this time must be left out.
    pub fn hides(&self, at: Time) -> bool {
        self.redact && self.during(at, at)
    }

    pub fn is_quoted_in(&self, event: &Event) -> bool {
        let has_text = event.text.as_ref().is_some_and(|text| !text.is_empty());
        has_text && self.is_subject_of(event) || event.quotes().iter().any(|quote| quote.overheard)
    }

    /// Removes the quotes that may not be exported, and on request this speech.
    pub fn veil(&self, event: &mut Event) {
        let used = event.turn_id.as_ref().is_some_and(|id| !self.discarded_drafts.contains(id));
        event.retain_quotes(|act, quote| used && act == Act::Grounding && self.allows(quote));
        if self.redact && self.is_subject_of(event) {
            event.text = None;
        }
    }

    fn allows(&self, quote: &Quote) -> bool {
        match quote.kind {
            // The ring notes speech before it is known whether the model will answer it.
            QuoteKind::Speech | QuoteKind::Sound => !self.redact && quote.ended_at >= self.from,
            QuoteKind::Summary | QuoteKind::Memory => !self.redact,
            QuoteKind::Motion | QuoteKind::Frame => true,
        }
    }

    fn is_subject_of(&self, event: &Event) -> bool {
        event.utterance_id.as_ref().is_some_and(|id| self.utterances.contains(id))
            || event.turn_id.as_ref().is_some_and(|id| self.silent_turns.contains(id))
    }
}
