use brain::CARRY_ON_MS;
use runtime::word_error::errors;
use serde::Serialize;

use super::recording::Said;
use crate::eval::{Share, Timed};

/// How one combination of settings did.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Score {
    /// Utterances that got through every gate.
    pub turns: usize,
    /// The median time from the end of the speech to its verdict.
    pub delay_ms: Option<u32>,
    #[serde(skip)]
    sorted_delays: Vec<u32>,
    /// Of the speech that was answered, that which was answered before it had ended.
    pub cut_off: Share,
    /// True speech that started no turn.
    pub missed: Share,
    /// Turns that no true speech began. Null if no recording has a truth.
    pub false_turns: Option<usize>,
    pub word_error: Share,
}

impl Score {
    pub fn add(&mut self, truth: Option<&[Said]>, heard: &[Timed]) {
        self.turns += heard.iter().filter(is_turn).count();
        let worded =
            Vec::from_iter(heard.iter().filter(|timed| !timed.utterance.text.trim().is_empty()));
        let Some(truth) = truth else {
            // With nothing better to go by, speech that resumes soon is the same thought.
            let thoughts = worded.chunk_by(|a, b| b.span.start.since(a.span.end) <= CARRY_ON_MS);
            return thoughts.for_each(|parts| self.time(parts));
        };
        let overlaps = |timed: &Timed, said: &Said| {
            timed.span.start < said.span.end && said.span.start < timed.span.end
        };
        let is_stray = |timed: &&Timed| !truth.iter().any(|said| overlaps(timed, said));
        *self.false_turns.get_or_insert(0) += heard.iter().filter(is_turn).filter(is_stray).count();
        for said in truth {
            let parts =
                Vec::from_iter(worded.iter().copied().filter(|timed| overlaps(timed, said)));
            self.missed += Share::one(!parts.iter().any(is_turn));
            self.time(&parts);
        }
        let texts: Option<Vec<&str>> = truth.iter().map(|said| said.text.as_deref()).collect();
        if let Some(texts) = texts.filter(|texts| !texts.is_empty()) {
            let words = Vec::from_iter(worded.iter().map(|timed| &timed.utterance.text[..]));
            let (count, of) = errors(&texts.join(" "), &words.join(" "));
            self.word_error += Share { count, of };
        }
    }

    /// Takes the utterances that one thought was heard as.
    fn time(&mut self, parts: &[&Timed]) {
        let (Some(first), Some(last)) =
            (parts.iter().position(is_turn), parts.iter().rfind(|part| is_turn(part)))
        else {
            return;
        };
        self.cut_off += Share::one(first + 1 < parts.len());
        let (delays, delay) = (&mut self.sorted_delays, last.judged_at.since(last.span.end));
        delays.insert(delays.partition_point(|other| *other < delay), delay);
        self.delay_ms = Some(delays[delays.len() / 2]);
    }
}

fn is_turn(timed: &&Timed) -> bool {
    timed.utterance.verdict.is_admitted()
}
