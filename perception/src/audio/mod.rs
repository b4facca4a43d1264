//! Converts between the station's samples and the forms in which audio arrives and leaves.

mod codec;
mod decode;
mod opus;
mod pcm;
mod resample;
mod wav;

pub use decode::{DecodeError, decode};
pub use opus::{OPUS_FRAME_MS, OPUS_TICKS_A_SECOND, OpusReader, OpusWriter};
pub use pcm::{PcmReader, to_pcm};
pub use resample::resample;
pub use wav::to_wav;

/// The nearest sample that a speaker could play.
pub(crate) fn playable(sample: f32) -> f32 {
    if sample.is_finite() { sample.clamp(-1.0, 1.0) } else { 0.0 }
}

pub fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len().max(1) as f32).sqrt()
}
