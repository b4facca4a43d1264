use std::collections::BTreeMap;

use brain::Effect;
use vocabulary::Time;

use super::ticket::{answer_to, last_answer_to, question_in, withdraws};
use crate::Step;

/// Transcripts that are asked for within a frame of each other are of the same audio.
const FRAME_MS: u64 = 32;

/// A recorded question to an engine or a tool, and what came of it. The numbers are steps.
#[derive(Clone)]
pub(super) struct Exchange<'a> {
    pub asked: usize,
    pub at: Time,
    pub question: &'a Effect,
    pub answers: Vec<(usize, &'a Step)>,
    /// Whether the answers are whole.
    pub answered: bool,
    /// Where it was answered or withdrawn, or else where the recording ends.
    pub settled: usize,
    pub until: Time,
}

impl<'a> Exchange<'a> {
    pub fn all(steps: &'a [Step], end: Time) -> Vec<Self> {
        let (mut all, mut open) = (Vec::new(), BTreeMap::<_, Self>::new());
        for (index, step) in steps.iter().enumerate() {
            let settle =
                |exchange, answered| Self { answered, settled: index, until: step.at, ..exchange };
            if let Some(exchange) = answer_to(&step.input).and_then(|ticket| open.get_mut(&ticket))
            {
                exchange.answers.push((index, step));
            }
            let answered = last_answer_to(&step.input).and_then(|ticket| open.remove(&ticket));
            all.extend(answered.map(|exchange| settle(exchange, true)));
            for question in &step.effects {
                let withdrawn = open.extract_if(.., |ticket, _| withdraws(question, ticket));
                all.extend(withdrawn.map(|(_, exchange)| settle(exchange, false)));
                if let Some((ticket, _)) = question_in(question) {
                    let (asked, at, settled, answers) = (index, step.at, steps.len(), Vec::new());
                    open.insert(
                        ticket,
                        Self { asked, at, question, answers, answered: false, settled, until: end },
                    );
                }
            }
        }
        all.extend(open.into_values());
        all
    }

    pub fn asks_the_same(&self, now: Time, effect: &Effect) -> bool {
        match (self.question, effect) {
            (Effect::Ask { chat: a, .. }, Effect::Ask { chat: b, .. }) => a == b,
            (Effect::Synthesize { text: a, .. }, Effect::Synthesize { text: b, .. }) => a == b,
            (
                Effect::Call { name: a, arguments: x, .. },
                Effect::Call { name: b, arguments: y, .. },
            ) => (a, x) == (b, y),
            (Effect::Transcribe { utterance: a, .. }, Effect::Transcribe { utterance: b, .. }) => {
                a == b && self.at.0.abs_diff(now.0) <= FRAME_MS
            }
            _ => false,
        }
    }
}
