//! A run of inputs from the start, and the scenario that repeats it.

use std::{collections::BTreeSet, sync::Arc};

use brain::Rules;

use super::{
    Input,
    probe::{Pace, Probe, Response},
    state::State,
};
use crate::scenario::{Expect, Hear, Millis, Short, Step};

/// A test has to hold at all of these: as in process, with a quick voice and slow requests, and
/// the other way round.
const PACES: [Pace; 3] = [
    Pace { beat_ms: 10, ms_per_letter: world::MS_PER_LETTER },
    Pace { beat_ms: 300, ms_per_letter: 50 },
    Pace { beat_ms: 5, ms_per_letter: 75 },
];
/// A time is rounded to this, and then widened by two of them each way.
const MARGIN_MS: u32 = 500;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Transition {
    pub from: State,
    pub input: String,
    pub verdict: Option<String>,
    pub to: State,
}

#[derive(Clone)]
pub(super) struct Path {
    probes: [Probe; 3],
    pub state: State,
    pub legs: Vec<Arc<Leg>>,
}

pub(super) struct Leg {
    pub transition: Transition,
    pub steps: Vec<Step>,
}

impl Path {
    pub fn new(rules: &Rules) -> Self {
        let probes = PACES.map(|pace| Probe::new(rules, pace));
        Self { state: probes[0].state(), probes, legs: Vec::new() }
    }

    pub fn can_take(&self, input: &Input) -> bool {
        self.probes[0].can_take(input.step.as_ref())
    }

    /// The path with one more input. `None` if what comes of that depends on the pace.
    pub fn then(&self, input: &Input) -> Option<Self> {
        let (mut probes, step) = (self.probes.clone(), input.step.as_ref());
        let (mut agreed, mut times, mut last_words) = (None, Vec::new(), BTreeSet::new());
        for probe in &mut probes {
            let (mut response, took_ms) = probe.can_take(step).then(|| probe.take(step))??;
            last_words.insert(response.last_word.take());
            let result = (response, probe.state());
            if *agreed.get_or_insert_with(|| result.clone()) != result {
                return None;
            }
            times.push(took_ms);
        }
        let (mut response, to) = agreed?;
        // History has only the words that were played, so it may differ with no race in the rules.
        response.last_word = last_words.pop_first().flatten().filter(|_| last_words.is_empty());
        let (from, verdict) = (self.state.clone(), response.verdict.clone());
        let transition = Transition { from, input: input.name.clone(), verdict, to: to.clone() };
        let leg = Arc::new(Leg { transition, steps: steps(step, response, &times) });
        Some(Self { probes, state: to, legs: [&self.legs[..], &[leg]].concat() })
    }

    pub fn come_to_rest(&self) {
        self.probes[0].clone().come_to_rest();
    }

    pub fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.legs.iter().map(|leg| &leg.transition)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.legs.iter().flat_map(|leg| &leg.steps)
    }

    pub fn is_delicate(&self) -> bool {
        self.steps().any(is_delicate)
    }
}

/// Whether a live station could take it another way: by mishearing a voice, or by being so slow
/// that speech which is dated back falls in another window.
pub(super) fn is_delicate(step: &Step) -> bool {
    matches!(step, Step::Voice(_) | Step::Hear(Short(Hear { ago: Some(_), .. })))
}

fn steps(input: Option<&Step>, response: Response, times: &[u32]) -> Vec<Step> {
    let Response { events, refusal, question, last_word, .. } = response;
    let prompt = question.and_then(|question| {
        Vec::from_iter(last_word.into_iter().chain([question])).join(" ").try_into().ok()
    });
    let mut expected = Vec::from_iter(events.into_iter().map(Expect::from));
    if let (None, Some(first)) = (input, expected.first_mut()) {
        let margins = || times.iter().map(|ms| (ms + MARGIN_MS / 2) / MARGIN_MS);
        let after = margins().min().and_then(|least| least.checked_sub(2));
        first.after = after.map(|margins| Millis(margins * MARGIN_MS)).filter(|after| after.0 > 0);
        first.within = margins().max().map(|most| Millis((most + 2) * MARGIN_MS));
    }
    expected.extend(prompt.map(|words| Expect { prompt: Some(words), ..Expect::default() }));
    let expect = (!expected.is_empty()).then(|| Step::Expect(expected.into_iter().collect()));
    [input.cloned(), refusal.map(Step::Refused), expect].into_iter().flatten().collect()
}
