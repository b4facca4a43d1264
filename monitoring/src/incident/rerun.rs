//! Runs an incident's inputs through today's brain, with the same settings or with others.

use std::borrow::Cow;

use brain::{Brain, Check, Effect, Event, Input, Kind, Rules};
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use vocabulary::Time;

use super::{Holds, Incident, excerpt::edited, relative, sequel::Sequel, wording::only};
use crate::{Segment, Step, describe, describe::inert, recorder::json, replay::decide};

const CONTEXT_EVENTS: usize = 6;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    pub identical: bool,
    pub steps: usize,
    /// Steps of the range that the export does not hold.
    pub steps_left_out: usize,
    /// Whether part of the range is missing because it was erased.
    pub erased: bool,
    pub difference: Option<Divergence>,
}

/// The first decision that differs, as lines of text.
#[derive(Debug, Serialize, ToSchema)]
pub struct Divergence {
    pub at: Time,
    /// Seconds from the incident's first event.
    pub offset: String,
    /// The events that led up to it.
    pub before: Vec<String>,
    pub input: String,
    /// The effects that only the recording has.
    pub recorded: Vec<String>,
    /// Those that only the replay has.
    pub replayed: Vec<String>,
    /// What the replay went on to do.
    pub then: Vec<String>,
    /// What it came to need that was never recorded. It stopped there.
    pub needs: Option<String>,
}

/// Where a replay left the recording.
pub(super) struct Fork {
    pub brain: Brain,
    pub at: Time,
    /// The first step that did not happen as recorded.
    pub step: usize,
    /// Whether that step's input was given. If not, a changed deadline came before it.
    pub given: bool,
    pub effects: Vec<Effect>,
}

/// Settings in place of the recorded ones.
pub(super) struct Changes<'a>(&'a Map<String, Value>);

impl Incident {
    /// `changes` must be valid values of the brain's settings.
    pub fn replay(&self, changes: &Map<String, Value>) -> Replayed {
        let changes = Changes(changes);
        let difference = self.segments.iter().enumerate().find_map(|(index, segment)| {
            let is_last = index + 1 == self.segments.len();
            let end = if is_last { self.about.to } else { segment.steps.last()?.at };
            Some(self.explain(fork(segment, &changes, end)?, &segment.steps, &changes, end))
        });
        let (steps, Holds { steps_left_out, erased, .. }) =
            (self.steps().count(), &self.about.holds);
        Replayed {
            identical: difference.is_none(),
            steps,
            steps_left_out: *steps_left_out,
            erased: *erased,
            difference,
        }
    }

    fn explain(&self, fork: Fork, steps: &[Step], changes: &Changes, end: Time) -> Divergence {
        let line = |at, event: &Event| format!("{} {}", relative(at, self.zero()), describe(event));
        let past =
            steps[..fork.step].iter().flat_map(|step| step.effects.iter().map(|e| (step.at, e)));
        let past = past.rev().filter_map(|(at, effect)| match effect {
            Effect::Event(event) => Some(line(at, event)),
            _ => None,
        });
        let mut before = Vec::from_iter(past.take(CONTEXT_EVENTS));
        before.reverse();
        let (input, effects) = match fork.given {
            true => (&steps[fork.step].input, &steps[fork.step].effects[..]),
            false => (&Input::Tick, &[][..]),
        };
        let input = match input {
            Input::Tick => "time passed".into(),
            other => inert(&json(other)),
        };
        let (recorded, replayed) = (only(effects, &fork.effects), only(&fork.effects, effects));
        let (at, offset) = (fork.at, relative(fork.at, self.zero()));
        let (then, needs) = Sequel::follow(fork, steps, changes, end);
        let then = then.iter().map(|(at, event)| line(*at, event)).collect();
        Divergence { at, offset, before, input, recorded, replayed, then, needs }
    }
}

fn fork(Segment { brain, steps }: &Segment, changes: &Changes, end: Time) -> Option<Fork> {
    // The recording has ticks for the original's deadlines. A changed brain may have earlier ones.
    let mut original = (!changes.0.is_empty()).then(|| brain.clone());
    let mut brain = edited(brain, |state| state["rules"] = json!(changes.rules(brain.rules())));
    for index in 0..=steps.len() {
        let until = steps.get(index).map_or(end, |step| step.at);
        while let (Some(at), Some(original)) = (brain.deadline(), &original)
            && at < until
            && original.deadline().is_none_or(|recorded| at < recorded)
        {
            let effects = decide(&mut brain, at, Input::Tick);
            if !effects.is_empty() {
                return Some(Fork { brain, at, step: index, given: false, effects });
            }
        }
        let Step { at, input, effects: recorded } = steps.get(index)?;
        let effects = decide(&mut brain, *at, changes.input(input));
        if changes.decisions(&effects) != changes.decisions(recorded) {
            return Some(Fork { brain, at: *at, step: index, given: true, effects });
        }
        original.iter_mut().for_each(|original| drop(original.handle(*at, input.clone())));
    }
    None
}

impl Changes<'_> {
    pub fn input(&self, input: &Input) -> Input {
        match input {
            Input::Rules(rules) => Input::Rules(Box::new(self.rules(rules))),
            other => other.clone(),
        }
    }

    fn rules(&self, recorded: &Rules) -> Rules {
        let mut rules = json!(recorded);
        self.0.iter().for_each(|(key, value)| rules[key] = value.clone());
        serde_json::from_value(rules).expect("the caller has checked the changes")
    }

    /// A verdict cites the settings, so under changed ones only the verdict itself is compared.
    fn decisions<'a>(&self, effects: &'a [Effect]) -> Cow<'a, [Effect]> {
        let mut decisions = Cow::from(effects);
        if !self.0.is_empty() {
            for effect in decisions.to_mut() {
                if let Effect::Event(Event { kind: Kind::Verdict(judgement), .. }) = effect {
                    judgement.why.clear();
                    judgement.check = Check { gate: String::new(), value: None, threshold: None };
                }
            }
        }
        decisions
    }
}
