//! JSON-RPC to a device, which is an MCP server. Its errors have no code, which an MCP library
//! would refuse.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vocabulary::Time;

use super::effect::Effect;

/// A device that has not listed its tools by then goes without them.
const LIST_MS: u32 = 5000;
/// Less than the link waits, so that it is told why.
const CALL_MS: u32 = 14_000;

/// Why a request was made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Initialize,
    List,
    /// The link's command with this id.
    Command(u64),
    /// One of several stop tools. The last is the answer to the link's command.
    Stop,
    Step,
    Status,
}

#[derive(Default)]
pub(super) struct Mcp {
    last_id: i64,
    waiting: BTreeMap<i64, (Purpose, Time)>,
}

pub(super) type Outcome = Result<Value, String>;

impl Purpose {
    fn is_call(self) -> bool {
        !matches!(self, Self::Initialize | Self::List)
    }

    fn patience_ms(self) -> u32 {
        if self.is_call() { CALL_MS } else { LIST_MS }
    }
}

impl Mcp {
    pub fn request(&mut self, now: Time, purpose: Purpose, params: Value) -> Effect {
        let method = match purpose {
            Purpose::Initialize => "initialize",
            Purpose::List => "tools/list",
            _ => "tools/call",
        };
        self.last_id += 1;
        self.waiting.insert(self.last_id, (purpose, now));
        let payload =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        Effect::Send(json!({"type": "mcp", "payload": payload}))
    }

    /// Every client ignores it, so it also serves to keep the channel alive.
    pub fn initialized() -> Effect {
        let payload = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        Effect::Send(json!({"type": "mcp", "payload": payload}))
    }

    /// For a call, the outcome is its text.
    pub fn answer(&mut self, payload: &Value) -> Option<(Purpose, Outcome)> {
        let (purpose, _) = self.waiting.remove(&payload["id"].as_i64()?)?;
        let outcome = match payload.get("result") {
            Some(result) if purpose.is_call() => text_of(result),
            Some(result) => Ok(result.clone()),
            None => Err(payload["error"]["message"].as_str().unwrap_or("it failed").into()),
        };
        Some((purpose, outcome))
    }

    pub fn expire(&mut self, now: Time) -> Option<(Purpose, Outcome)> {
        let late =
            |_: &i64, (purpose, at): &mut (Purpose, Time)| at.after(purpose.patience_ms()) <= now;
        let (_, (purpose, _)) = self.waiting.extract_if(.., late).next()?;
        Some((purpose, Err("it did not answer, and may or may not have acted".into())))
    }

    pub fn deadline(&self) -> Option<Time> {
        self.waiting.values().map(|(purpose, at)| at.after(purpose.patience_ms())).min()
    }

    pub fn awaits(&self, purpose: Purpose) -> bool {
        self.waiting.values().any(|(waiting, _)| *waiting == purpose)
    }

    /// Tools run on the task that also starts the device speaking.
    pub fn busy_since(&self) -> Option<Time> {
        self.waiting.values().find(|(purpose, _)| purpose.is_call()).map(|(_, at)| *at)
    }
}

fn text_of(result: &Value) -> Outcome {
    let parts = result["content"].as_array().into_iter().flatten();
    let text = Vec::from_iter(parts.filter_map(|part| part["text"].as_str())).join("\n");
    // The firmware never sets `isError`. Its tools begin a failure with the Chinese for "error".
    match result["isError"] == true || text.starts_with("错误") {
        true => Err(text),
        false => Ok(text.into()),
    }
}
