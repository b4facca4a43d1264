//! Decides when a robot listens, thinks and speaks.
//!
//! [`Brain::handle`] takes the time and an [`Input`] and returns [`Effect`]s. It reads no clock,
//! does no I/O and sees no audio, so the same inputs always give the same effects.

mod agenda;
mod attention;
mod barge;
mod brain;
mod context;
mod controls;
mod draft;
mod effect;
mod endpoint;
mod event;
mod floor;
mod forget;
mod gates;
mod hearing;
mod history;
mod input;
mod kept;
mod label;
mod language;
mod motion_stop;
mod queue;
mod quiet;
mod reply;
mod rules;
mod spans;
mod status;
mod timers;
mod tools;
mod transcript;
mod turn;
mod verdict;

pub use brain::Brain;
pub use context::Clock;
pub use effect::Effect;
pub use endpoint::{Endpoint, Endpointer};
pub use event::{Act, Event, Fault, Kind, Touch, Via};
pub use floor::CARRY_ON_MS;
pub use history::Exchange;
pub use input::{Abilities, Control, Input, Origin, Output, Typed, Utterance};
pub use kept::Kept;
pub use label::Lane;
pub use rules::Rules;
pub use status::{Conversation, Listening, Mode, QuietState};
pub use tools::own as own_tools;
pub use turn::{Cause, Ending, Recital, Report, Timings, ToolUse};
pub use verdict::{Check, Judgement, Verdict};
