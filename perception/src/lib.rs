//! Hearing: audio files, echo cancelling, voice detection and speech recognition.
//!
//! All audio is mono `f32` at 16 kHz. Everything here is synchronous and only measures: the brain
//! decides when an utterance is over, and whether it counts.

pub mod audio;
mod detector;
mod echo;
mod frame;
mod hearing;
mod listener;
mod loudness_peak;
mod model;
mod moonshine;
mod noise_floor;
mod segmenter;
mod voicing;

pub use detector::Detector;
pub use hearing::Hearing;
pub use listener::Listener;
pub use loudness_peak::LoudnessPeak;
pub use model::ModelError;
pub use moonshine::Moonshine;
