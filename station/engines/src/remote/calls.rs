use std::mem;

use serde_json::{Value, json};
use vocabulary::ToolCall;

use super::failure::Failure;

const MAX_CALLS: usize = 128;
const MAX_ARGUMENT_BYTES: usize = 256 << 10;
const MAX_THINKING_BYTES: usize = 1 << 20;

/// Tool calls, put together from their fragments.
pub struct Calls {
    origin: String,
    /// Starts the ids of calls that came without one.
    id_prefix: String,
    started: Vec<(Option<u64>, ToolCall)>,
    /// Blocks of reasoning, which Anthropic wants back together with the calls that they led to.
    thinking: Vec<Value>,
    thinking_bytes: usize,
}

impl Calls {
    pub fn new(origin: String, id_prefix: String) -> Self {
        Self { origin, id_prefix, started: Vec::new(), thinking: Vec::new(), thinking_bytes: 0 }
    }

    pub fn add(&mut self, fragment: Fragment) -> Result<(), Failure> {
        let position = self.continued_by(&fragment).unwrap_or_else(|| self.start(&fragment));
        let (_, call) = &mut self.started[position];
        if !fragment.name.is_empty() {
            call.name = fragment.name.into();
        }
        call.arguments += &fragment.arguments;
        if let Some(content) = fragment.extra {
            call.extra = Some(json!({"origin": self.origin, "content": content}));
        }
        if call.arguments.len() > MAX_ARGUMENT_BYTES || position >= MAX_CALLS {
            return Err(Failure::Oversized);
        }
        Ok(())
    }

    pub fn start_thinking(&mut self, block: &Value) -> Result<(), Failure> {
        self.thinking.push(block.clone());
        self.count_thinking(block.to_string().len())
    }

    /// Adds to a field of the last block of reasoning.
    pub fn think(&mut self, field: &str, more: &str) -> Result<(), Failure> {
        match self.thinking.last_mut().map(|block| &mut block[field]) {
            Some(Value::String(text)) => text.push_str(more),
            Some(unset) => *unset = more.into(),
            None => {}
        }
        self.count_thinking(more.len())
    }

    fn count_thinking(&mut self, bytes: usize) -> Result<(), Failure> {
        self.thinking_bytes += bytes;
        if self.thinking_bytes > MAX_THINKING_BYTES { Err(Failure::Oversized) } else { Ok(()) }
    }

    pub fn take(&mut self) -> Vec<ToolCall> {
        if let Some((_, first)) = self.started.first_mut().filter(|_| !self.thinking.is_empty()) {
            let thinking = mem::take(&mut self.thinking);
            first.extra = Some(json!({"origin": self.origin, "thinking": thinking}));
        }
        let named = self.started.drain(..).filter(|(_, call)| !call.name.is_empty());
        Vec::from_iter(named.map(|(_, call)| match call.arguments.trim() {
            "" => ToolCall { arguments: "{}".into(), ..call },
            _ => call,
        }))
    }

    fn continued_by(&self, fragment: &Fragment) -> Option<usize> {
        let mut started = self.started.iter();
        if !fragment.id.is_empty() {
            return started.position(|(_, call)| call.id == fragment.id);
        }
        if fragment.index.is_none() {
            return self.started.len().checked_sub(1).filter(|_| fragment.name.is_empty());
        }
        let position = started.rposition(|(index, _)| *index == fragment.index)?;
        // Some servers send whole calls with no id, all under index 0.
        let another = !fragment.name.is_empty()
            && fragment.arguments.starts_with('{')
            && serde_json::from_str::<Value>(&self.started[position].1.arguments).is_ok();
        (!another).then_some(position)
    }

    fn start(&mut self, fragment: &Fragment) -> usize {
        let position = self.started.len();
        let id = match fragment.id {
            "" => format!("{}_{position}", self.id_prefix),
            id => id.into(),
        };
        let call = ToolCall { id, name: String::new(), arguments: String::new(), extra: None };
        self.started.push((fragment.index, call));
        position
    }
}

/// A part of one call. What it does not say is empty.
#[derive(Default)]
pub struct Fragment<'a> {
    pub index: Option<u64>,
    pub id: &'a str,
    pub name: &'a str,
    pub arguments: String,
    pub extra: Option<&'a Value>,
}

/// The arguments of a call in the history. Servers refuse any that are not a JSON object.
pub fn past_arguments(call: &ToolCall) -> Value {
    serde_json::from_str(&call.arguments).map_or(json!({}), Value::Object)
}

/// What the provider at `origin` attached to a call under this name. No other provider gets it.
pub fn attached<'a>(call: &'a ToolCall, origin: &str, name: &str) -> Option<&'a Value> {
    call.extra.as_ref().filter(|extra| extra["origin"] == origin)?.get(name)
}
