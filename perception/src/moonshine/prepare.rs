use vocabulary::samples_in;

use crate::audio::{playable, rms};

const WINDOW: usize = samples_in(20);
/// A clip that never reaches this level holds nothing to amplify.
const FAINTEST_RMS: f32 = 0.000_1;
/// Sound this far below the loudest is silence. More, and soft first and last sounds are cut.
const SILENCE_SHARE: f32 = 0.02;
/// Silence kept at each end. Much more gives empty transcripts.
const MARGIN: usize = samples_in(200);
/// The level that the loudest window is brought to, since the encoder mishears faint speech.
const LOUDEST_RMS: f32 = 0.1;
/// The encoder fails on a few tens of milliseconds.
const SHORTEST: usize = samples_in(500);

/// Brings a clip to the level and shape that the encoder does best on; `None` if it is silent.
pub(super) fn prepare(samples: &[f32]) -> Option<Vec<f32>> {
    let samples: Vec<f32> = samples.iter().copied().map(playable).collect();
    let levels: Vec<f32> = samples.chunks(WINDOW).map(rms).collect();
    let loudest = levels.iter().copied().fold(0.0, f32::max);
    let audible = |&level: &f32| level >= FAINTEST_RMS.max(loudest * SILENCE_SHARE);
    let start = (levels.iter().position(audible)? * WINDOW).saturating_sub(MARGIN);
    let end = samples.len().min((levels.iter().rposition(audible)? + 1) * WINDOW + MARGIN);

    let gain = LOUDEST_RMS / loudest;
    let mut speech = Vec::from_iter(samples[start..end].iter().map(|sample| sample * gain));
    speech.resize(speech.len().max(SHORTEST), 0.0);
    Some(speech)
}
