//! Keyword spotting for "stop". In a transcript of two voices the quieter one's words replace it,
//! so the decoder is given little more than the one loud syllable.

use std::sync::Arc;

use rten::ThreadPool;
use vocabulary::samples_in;

use super::{Moonshine, prepare::prepare, tokens::START};
use crate::{LoudnessPeak, ModelError, frame::FRAME, loudness_peak::FRAMES_BEFORE_PEAK};

/// The milliseconds before and after the peak of each crop that is scored. The score varies
/// strongly with the crop: with only the first, more than twice as many stops are missed.
const CROPS_MS: [(u32, u32); 4] = [(250, 250), (200, 320), (180, 200), (300, 180)];
/// The decoder hears an abrupt edge as a consonant.
const FADE_SAMPLES: usize = samples_in(40);

impl Moonshine {
    /// The highest probability, over several crops, that the word at `peak` is "stop", weighted
    /// by its prominence. It returns the first that reaches `sufficient_score`. `cancelled` is
    /// checked before each crop.
    pub fn score_stop_keyword(
        &self,
        peak: &LoudnessPeak,
        sufficient_score: f32,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<f32, ModelError> {
        // On the global pool, it would wait for the long operators of other jobs.
        let thread_pool = Arc::new(ThreadPool::with_num_threads(1));
        let (mut score, prior) = (0_f32, get_prior_odds(peak));
        // Background speech has two peaks a second, and must leave time for a louder one.
        let crops = CROPS_MS.into_iter().take(if prior < 1.0 { 1 } else { CROPS_MS.len() });
        for speech in crops.filter_map(|crop_ms| prepare(&crop_clip(peak, crop_ms))) {
            if cancelled() {
                return Err(ModelError::Cancelled);
            }
            let encoded = self.network.encode(&speech, Some(thread_pool.clone()))?;
            let (mut logits, _) = self.network.step(&encoded, &[START])?;
            let probability = self.tokens.odds_without_end(logits.remove(0)).of_word("stop");
            score = score.max(prior * probability / (prior * probability + 1.0 - probability));
            if score > 0.0 && score >= sufficient_score {
                break;
            }
        }
        Ok(score)
    }
}

/// The factor on the odds of a stop. Over quieter speech the weak "s" and "p" are masked, so a real
/// stop scores low. A peak no louder than the speech before it is most often more of that speech.
fn get_prior_odds(peak: &LoudnessPeak) -> f32 {
    match peak.background_level.map(|background| peak.level / background) {
        Some(2.0..) => 10.0,
        Some(..1.25) => 0.25,
        _ => 1.0,
    }
}

fn crop_clip(peak: &LoudnessPeak, (before_ms, after_ms): (u32, u32)) -> Vec<f32> {
    let start = FRAMES_BEFORE_PEAK * FRAME - samples_in(before_ms);
    let length = samples_in(before_ms + after_ms);
    let apply_fade = |(index, sample): (usize, &f32)| {
        sample * index.min(length - 1 - index).min(FADE_SAMPLES) as f32 / FADE_SAMPLES as f32
    };
    peak.samples.iter().skip(start).take(length).enumerate().map(apply_fade).collect()
}
