mod guess;
mod network;
mod onnx;
mod prepare;
mod rewrite;
mod stop_keyword;
mod tokens;
mod transcript;

use std::path::Path;

use vocabulary::{Recognition, SAMPLE_RATE, samples_in};

use self::guess::Guess;
use self::network::{Context, Network};
use self::tokens::{END, Odds, START, Tokens};
use self::transcript::Transcript;
use crate::ModelError;

/// Anything longer is more than the one word "stop".
const LONGEST_STOP: usize = samples_in(2_000);
/// Below this, a stop score is too small to be worth a decoder step.
const FAINTEST_STOP: f32 = 0.001;
/// Words that the decoder would rather not have given are kept from this confidence up. Lower, and
/// noise gets a transcript; higher, and speech with noise around it gets none.
const RELUCTANT_CONFIDENCE: f32 = 0.7;

/// The Moonshine speech recogniser, for English. One serves any number of threads.
pub struct Moonshine {
    network: Network,
    tokens: Tokens,
}

impl Moonshine {
    pub fn load(encoder: &Path, decoder: &Path, tokenizer: &Path) -> Result<Self, ModelError> {
        Ok(Self { network: Network::load(encoder, decoder)?, tokens: Tokens::load(tokenizer)? })
    }

    /// Transcribes up to about 30 s. It is quicker with an `earlier` transcript of their start,
    /// whose words it checks in one step. `cancelled` is asked before each step, and ends the work
    /// with [`ModelError::Cancelled`].
    pub fn recognize(
        &self,
        samples: &[f32],
        earlier: &str,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Recognition, ModelError> {
        let proceed = || if cancelled() { Err(ModelError::Cancelled) } else { Ok(()) };
        let Some(speech) = prepare::prepare(samples) else { return Ok(Recognition::default()) };
        proceed()?;
        let encoded = self.network.encode(&speech, None)?;
        proceed()?;
        let (mut logits, mut context) = self.network.step(&encoded, &[START])?;
        let logits = logits.remove(0);

        // Quiet around the speech makes the decoder end at once, so it is made to try.
        let reluctant = self.tokens.odds(&logits).best() == END;
        let odds = self.tokens.odds_without_end(logits);
        let stop_score =
            if speech.len() <= LONGEST_STOP { self.stop_score(&odds, &context)? } else { 0.0 };

        let mut transcript = Transcript::new(speech.len() as f32 / SAMPLE_RATE as f32);
        let mut guess = Guess::new(self.tokens.spell(earlier));
        let mut next = transcript.extend(&odds);
        while let Some(token) = next {
            proceed()?;
            let run = guess.starting_with(token);
            let (logits, ahead) = self.network.step(&context, &run)?;
            let mut right = 0;
            while next.is_some() && next == run.get(right).copied() {
                next = transcript.extend(&self.tokens.odds(&logits[right]));
                right += 1;
            }
            guess.passed(&run[..right]);
            context = ahead.without_last(run.len() - right)?;
        }
        let heard = transcript.finish(&self.tokens);
        let doubtful = reluctant && heard.confidence < RELUCTANT_CONFIDENCE;
        let invented = doubtful || is_stock_phrase(&heard.text);
        Ok(Recognition { stop_score, ..if invented { Recognition::default() } else { heard } })
    }

    /// The probability that the first word is "stop" and that no other word follows it.
    fn stop_score(&self, first: &Odds, context: &Context) -> Result<f32, ModelError> {
        let opens = first.of_word("stop");
        let Some(token) = first.spelling_of("stop").filter(|_| opens >= FAINTEST_STOP) else {
            return Ok(0.0);
        };
        let next = self.tokens.odds(&self.network.step(context, &[token])?.0[0]);
        Ok(opens * (next.of_word("") + next.of_word("stop")).min(1.0))
    }
}

/// For sound without words, the model confidently writes what subtitles put there: a lone "You",
/// or a credit or a song, which have signs that nobody can say.
fn is_stock_phrase(text: &str) -> bool {
    text == "You" || text.contains(['©', '♪'])
}
