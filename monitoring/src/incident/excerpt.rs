//! Cuts the journal's segments down to a range, with a fresh snapshot wherever a cut is made.

use std::collections::HashSet;

use brain::{Brain, Effect, Input, Kind};
use serde_json::{Value, json};
use vocabulary::Time;

use super::overheard::Overheard;
use crate::{Recorded, Segment, Step, replay::decide};

/// The bot's own words cannot be taken for an echo this long after they were played.
const ECHO_MS: u32 = 60_000;

#[derive(Default)]
pub(super) struct Excerpt {
    pub segments: Vec<Segment>,
    /// Steps in the range that no segment has.
    pub left_out: usize,
}

impl Excerpt {
    pub fn cut(recorded: Vec<Segment>, (from, to): (Time, Time), overheard: &Overheard) -> Self {
        let (mut excerpt, mut reached) = (Self::default(), None);
        for Segment { mut brain, steps } in recorded {
            let mut joined = reached.as_ref() == Some(&brain);
            // Once today's rules have decided differently, the brain is one that never existed.
            let mut faithful = true;
            for step in steps.into_iter().take_while(|step| step.at <= to) {
                let kept = step.at >= from && !overheard.hides(step.at) && (joined || faithful);
                if kept && !joined {
                    excerpt.segments.push(Segment { brain: brain.clone(), steps: Vec::new() });
                }
                joined = kept;
                faithful =
                    faithful && decide(&mut brain, step.at, step.input.clone()) == step.effects;
                match excerpt.segments.last_mut().filter(|_| kept) {
                    Some(segment) => segment.steps.push(veiled(step, overheard)),
                    None => excerpt.left_out += usize::from(step.at >= from),
                }
            }
            reached = joined.then_some(brain);
        }
        excerpt.segments.iter_mut().for_each(forget_unneeded);
        excerpt
    }

    /// How many turns the snapshots remember that did not end among these events.
    pub fn earlier_turns(&self, events: &[Recorded]) -> usize {
        let history = self.segments.iter().flat_map(|segment| segment.brain.history());
        let mut turns: HashSet<_> = history.map(|(turn, _)| turn).collect();
        for Recorded { event, .. } in events {
            if let (Kind::TurnEnd(_), Some(turn)) = (&event.kind, &event.turn_id) {
                turns.remove(turn);
            }
        }
        turns.len()
    }
}

/// A note goes through the brain unread, so it still replays with its text removed.
fn veiled(mut step: Step, overheard: &Overheard) -> Step {
    if let Input::Note(note) = &mut step.input {
        overheard.veil(note);
        for effect in &mut step.effects {
            if let Effect::Event(event) = effect {
                overheard.veil(event);
            }
        }
    }
    step
}

/// History decides nothing but prompts, so a segment that has none can do without it.
fn forget_unneeded(segment: &mut Segment) {
    let mut effects = segment.steps.iter().flat_map(|step| &step.effects);
    let asks = effects.any(|effect| matches!(effect, Effect::Ask { .. }));
    let long_ago = segment.steps[0].at.before(ECHO_MS);
    segment.brain = edited(&segment.brain, |state| {
        let prompted = asks || !state["turn"].is_null() || !state["draft"].is_null();
        if let Some(history) = state.pointer_mut("/kept/session/history").filter(|_| !prompted) {
            *history = json!([]);
        }
        if let Some(played) = state["played"].as_array_mut() {
            played.retain(|piece| piece[0]["end"].as_i64() > Some(long_ago.0));
        }
    });
}

/// The brain, with its snapshot changed.
pub(super) fn edited(brain: &Brain, edit: impl FnOnce(&mut Value)) -> Brain {
    let mut state = json!(brain);
    edit(&mut state);
    serde_json::from_value(state).expect("an edit keeps the snapshot's shape")
}
