//! Runs the bots. Each has one task, which feeds its brain and performs the effects.

mod bot;
mod clock;
mod errand;
mod error;
mod files;
mod housekeeping;
pub mod mcp;
pub mod model;
mod notes;
mod noticing;
mod outcome;
mod recollection;
mod recording;
pub mod settings;
mod station;
pub mod takes;
mod text;
mod tools;
pub mod word_error;

pub use bot::{
    Acknowledged, AudioPeer, BodyOptions, BodyReport, Bot, BotInfo, CaptureState, Erased,
    EstopChange, EstopReport, FaceReport, Feed, Injection, LinkHealth, Motion, PeerLink, Picture,
    Playback, Role, Summarized, ToSpeaker, Unanswered, read_profile,
};
pub use clock::Clock;
pub use error::Error;
pub use files::{private_folder, sync_directory, write_file_durably};
pub use model::{Chats, Llm, ModelChoice, Probed};
pub use notes::Notes;
pub use noticing::Noticing;
pub use outcome::{Heard, Outcome, PlannedTurn};
pub use recording::Transcriber;
pub use station::{Engines, Station};
pub use text::*;

/// The most text that is taken as one utterance.
pub const MAX_UTTERANCE_CHARS: usize = 8000;
