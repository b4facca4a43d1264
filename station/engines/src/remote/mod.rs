//! Engines behind a URL. They are cheap to construct, as they all share their connections.

mod answer;
mod anthropic;
mod calls;
mod chat;
mod failure;
mod openai;
mod provider;
mod reader;
mod recognizer;
mod retry;
#[cfg(test)]
mod tests;
mod voice;

pub use chat::RemoteChat;
pub use provider::{Provider, Service};
pub use recognizer::{RELAY_HEADER, RemoteRecognizer};
pub use voice::RemoteVoice;
