use serde::{Deserialize, Serialize};

use crate::Time;

/// All audio inside the station is mono `f32` at this rate.
pub const SAMPLE_RATE: u32 = 16_000;

const SAMPLES_PER_MS: usize = SAMPLE_RATE as usize / 1000;

pub const fn samples_in(ms: u32) -> usize {
    ms as usize * SAMPLES_PER_MS
}

pub const fn millis_of(samples: usize) -> u32 {
    (samples / SAMPLES_PER_MS) as u32
}

/// What the voice detector measured of one utterance: an onset, then pauses and resumptions in
/// alternation. Each `at` is when the sound began or ended, which is before it was noticed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Activity {
    Onset {
        at: Time,
    },
    Pause {
        at: Time,
        /// Voiced time since the onset.
        voiced_ms: u32,
    },
    Resume {
        at: Time,
    },
}

/// What a recogniser made of some audio. Every score is between 0 and 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recognition {
    pub text: String,
    /// How sure the recogniser is of the words, whatever their case and punctuation.
    pub confidence: f32,
    /// How likely it is that the sentence ends here.
    pub finished: f32,
    /// How much the audio sounds like the single word "stop", even if `text` says otherwise.
    pub stop_score: f32,
}
