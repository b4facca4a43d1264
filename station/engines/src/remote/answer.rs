use serde_json::Value;
use vocabulary::{ChatEvent, Usage};

use super::calls::Calls;

/// What has been read of a model's answer, in either dialect.
pub struct Answer {
    /// Those that have not been passed on yet.
    pub events: Vec<ChatEvent>,
    pub calls: Calls,
    pub usage: Option<Usage>,
    /// Set once the model has said why it stopped. More may follow, such as the usage.
    pub stop: Option<Stop>,
    pub done: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Complete,
    /// A tool call may be unfinished, so none is run.
    CutShort,
}

impl Answer {
    pub fn new(calls: Calls) -> Self {
        Self { events: Vec::new(), calls, usage: None, stop: None, done: false }
    }

    pub fn say(&mut self, text: &str) {
        if !text.is_empty() {
            self.events.push(ChatEvent::Text(text.into()));
        }
    }

    pub fn finish(&mut self) {
        let calls = if self.stop == Some(Stop::CutShort) { Vec::new() } else { self.calls.take() };
        self.events.push(ChatEvent::Done { calls, usage: self.usage });
        self.done = true;
    }
}

/// A field that should be text. Anything else counts as empty.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

pub fn count(field: &Value) -> Option<u32> {
    field.as_u64()?.try_into().ok()
}
