use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

/// Everything a language model is given for one step of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChatRequest {
    pub system: String,
    #[schema(value_type = Vec<ToolSpec>)]
    pub tools: Arc<Vec<ToolSpec>>,
    /// Starts with a user message, never has two user messages in a row, and has each tool
    /// call's result directly after the message that made it.
    pub messages: Vec<Message>,
    /// Guidance for this turn alone. It goes after the last user message's text, so that the
    /// prompt before it stays the same from turn to turn and providers can cache it.
    pub note: Option<String>,
    /// Shown to the model after the last message. The journal does not hold them.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Attachment {
    Jpeg(Arc<[u8]>),
    Wav(Arc<[u8]>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "role", rename_all = "camelCase")]
pub enum Message {
    User {
        text: String,
    },
    /// Has text, calls, or both.
    Assistant {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<ToolCall>,
    },
    #[serde(rename_all = "camelCase")]
    Tool {
        call_id: String,
        text: String,
    },
}

impl Message {
    pub fn text(&self) -> &str {
        let (Self::User { text } | Self::Assistant { text, .. } | Self::Tool { text, .. }) = self;
        text
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema for the arguments.
    pub parameters: Value,
}

impl ToolSpec {
    /// A tool whose arguments are an object with these JSON Schema `properties`.
    pub fn new(name: &str, description: &str, properties: Value, required: &[&str]) -> Self {
        let parameters = json!({"type": "object", "properties": properties, "required": required});
        Self { name: name.into(), description: description.into(), parameters }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments as the model wrote them, which may not be valid JSON.
    pub arguments: String,
    /// Data that the provider attached and wants back, in a form that only its engine reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra: Option<Value>,
}

/// A model's answer as it streams: any amount of `Text`, then one `Done` or `Failed`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ChatEvent {
    Text(String),
    Done {
        calls: Vec<ToolCall>,
        usage: Option<Usage>,
    },
    Failed {
        message: String,
        /// How long to wait before asking again; `None` if asking again cannot help.
        retry_after_ms: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub prompt_tokens: u32,
    pub completion_tokens: u32,
}
