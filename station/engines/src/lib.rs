//! The models that a bot thinks, speaks and hears with, their files, and the threads they run on.
//!
//! All audio is mono `f32` at [`vocabulary::SAMPLE_RATE`]. Dropping a future or a stream cancels
//! its work.

mod embedder;
mod engine;
mod error;
mod http;
mod loading;
mod models;
mod piper;
mod prefetch;
mod remote;
mod small_talk;
mod speech;
mod workers;

pub use embedder::Embedder;
pub use engine::{Chat, Recognizer, Voice};
pub use error::{EngineError, root_cause};
pub use http::Route;
pub use loading::Loading;
pub use models::Models;
pub use piper::{PiperVoice, load_voice};
pub use prefetch::fetch_all;
pub use remote::{Provider, RELAY_HEADER, RemoteChat, RemoteRecognizer, RemoteVoice, Service};
pub use small_talk::SmallTalk;
pub use speech::{Speech, load_detector, load_recognizer, load_silero, load_speech};
pub use workers::{Job, Priority, Workers};
