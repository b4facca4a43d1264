//! The types that every Station crate shares. Nothing here decides anything.

mod chat;
mod ids;
mod name;
mod quote;
pub mod setting;
mod speech;
mod time;
mod toml_file;

pub use chat::{Attachment, ChatEvent, ChatRequest, Message, ToolCall, ToolSpec, Usage};
pub use ids::{BadBotName, BotId, PieceId, RequestId, SessionId, TurnId, UtteranceId};
pub use name::get_serialized_name;
pub use quote::{Quote, QuoteKind};
pub use speech::{Activity, Recognition, SAMPLE_RATE, millis_of, samples_in};
pub use time::{Span, Time};
pub use toml_file::parse_toml;
