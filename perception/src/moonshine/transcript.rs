use vocabulary::Recognition;

use super::tokens::{END, Odds, Token, Tokens};

/// Nobody speaks faster than this, so more is the decoder running away.
const MOST_TOKENS_A_SECOND: f32 = 8.0;
const SPARE_TOKENS: f32 = 8.0;
/// Repetition is a loop only once there are more tokens than ordinary speech has. Lower, and
/// "no, no, no, the other one" loses its end.
const USUAL_TOKENS_A_SECOND: f32 = 5.0;
/// With fewer, a word said twice is a loop.
const LOOP_REPEATS: usize = 3;

/// A greedy transcript as it grows, with the evidence for its scores.
pub(super) struct Transcript {
    seconds: f32,
    steps: Vec<Step>,
    /// The odds of a full stop where the decoder chose to end.
    sentence_end: f32,
}

struct Step {
    token: Token,
    /// `None` for punctuation.
    word_probability: Option<f32>,
    sentence_end: f32,
}

impl Transcript {
    pub fn new(seconds: f32) -> Self {
        Self { seconds, steps: Vec::new(), sentence_end: 0.0 }
    }

    /// Takes the best next token and returns it, or `None` if the transcript is complete.
    pub fn extend(&mut self, odds: &Odds) -> Option<Token> {
        let (token, sentence_end) = (odds.best(), odds.of_sentence_end());
        if token == END {
            self.sentence_end = sentence_end;
            return None;
        }
        self.steps.push(Step { token, word_probability: odds.of_best_word(), sentence_end });
        let length = self.steps.len() as f32;
        if length > self.seconds * USUAL_TOKENS_A_SECOND
            && let Some(second_round) = self.loop_start()
        {
            self.sentence_end = self.steps[second_round].sentence_end;
            self.steps.truncate(second_round);
            return None;
        }
        (length < self.seconds * MOST_TOKENS_A_SECOND + SPARE_TOKENS).then_some(token)
    }

    /// Where the steps begin to repeat themselves, if they end in a loop.
    fn loop_start(&self) -> Option<usize> {
        let backwards = || self.steps.iter().rev().map(|step| step.token);
        (1..=self.steps.len() / LOOP_REPEATS).find_map(|period| {
            let echoed =
                backwards().zip(backwards().skip(period)).take_while(|(a, b)| a == b).count();
            // Numbers are written a digit at a time, and a million is no loop.
            let enough = (period * (LOOP_REPEATS - 1)).max(if period == 1 { 6 } else { 0 });
            (echoed >= enough).then(|| self.steps.len() - echoed)
        })
    }

    pub fn finish(self, tokens: &Tokens) -> Recognition {
        let words: Vec<f32> = self.steps.iter().filter_map(|step| step.word_probability).collect();
        if words.is_empty() {
            return Recognition::default();
        }
        let text: Vec<u8> =
            self.steps.iter().flat_map(|step| tokens.text(step.token)).copied().collect();
        let after_last_word =
            self.steps.iter().rev().take_while(|step| step.word_probability.is_none()).last();
        Recognition {
            text: String::from_utf8_lossy(&text).trim().into(),
            confidence: (words.iter().map(|word| word.ln()).sum::<f32>() / words.len() as f32)
                .exp(),
            finished: after_last_word.map_or(self.sentence_end, |step| step.sentence_end),
            stop_score: 0.0,
        }
    }
}
