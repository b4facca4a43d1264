//! Anthropic's Messages API.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use vocabulary::{Attachment, ChatRequest, Message, ToolCall, ToolSpec, Usage};

use super::{
    answer::{Answer, Stop, count, text},
    calls::{Fragment, attached, past_arguments},
    failure::Failure,
    provider::Provider,
};

/// The API demands a limit. This one leaves room for a model that thinks first.
const MAX_TOKENS: u32 = 4096;

pub fn request(provider: &Provider, request: &ChatRequest) -> Result<RequestBuilder, Failure> {
    let mut body = json!({
        "model": provider.model,
        "max_tokens": MAX_TOKENS,
        "stream": true,
        "messages": messages(request, &provider.origin())?,
    });
    if !request.system.is_empty() {
        body["system"] = request.system.as_str().into();
    }
    if !request.tools.is_empty() {
        let tool = |ToolSpec { name, description, parameters }: &ToolSpec| json!({"name": name, "description": description, "input_schema": parameters});
        body["tools"] = request.tools.iter().map(tool).collect();
    }
    // Anthropic's own clients are given the host alone.
    let bare = provider.base.as_ref().is_some_and(|url| url.path() == "/");
    let post = provider.post(if bare { "/v1/messages" } else { "/messages" })?;
    Ok(post.header("anthropic-version", "2026-10-21").json(&body))
}

/// Blocks of one role in a row make one message, which keeps a step's tool results together.
fn messages(request: &ChatRequest, origin: &str) -> Result<Value, Failure> {
    let last_user = request.messages.iter().rposition(|m| matches!(m, Message::User { .. }));
    let mut blocks = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let (role, content): (_, Vec<Value>) = match message {
            Message::User { text } => {
                let note = request.note.iter().filter(|_| Some(index) == last_user);
                ("user", [text].into_iter().chain(note).filter_map(|text| words(text)).collect())
            }
            Message::Assistant { text, calls } => {
                let thinking = calls.first().and_then(|call| attached(call, origin, "thinking"));
                let thinking = thinking.and_then(Value::as_array).into_iter().flatten().cloned();
                ("assistant", thinking.chain(words(text)).chain(calls.iter().map(used)).collect())
            }
            Message::Tool { call_id, text } => {
                let (id, failed) = (plain_id(call_id), text.starts_with("Error: "));
                let result = json!({
                    "type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed,
                });
                ("user", vec![result])
            }
        };
        blocks.extend(content.into_iter().map(|block| (role, block)));
    }
    for attachment in &request.attachments {
        let Attachment::Jpeg(bytes) = attachment else { return Err(Failure::Deaf) };
        let data = BASE64_STANDARD.encode(bytes);
        let source = json!({"type": "base64", "media_type": "image/jpeg", "data": data});
        blocks.push(("user", json!({"type": "image", "source": source})));
    }
    let message = |run: &[(&str, Value)]| json!({"role": run[0].0, "content": Vec::from_iter(run.iter().map(|(_, block)| block))});
    Ok(blocks.chunk_by(|a, b| a.0 == b.0).map(message).collect())
}

/// An empty block is refused.
fn words(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn used(call: &ToolCall) -> Value {
    let (id, input) = (plain_id(&call.id), past_arguments(call));
    json!({"type": "tool_use", "id": id, "name": call.name, "input": input})
}

/// The history may hold another provider's ids, with characters that this one refuses.
fn plain_id(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

pub fn read(event: &Value, answer: &mut Answer) -> Result<(), Failure> {
    let (index, delta) = (event["index"].as_u64(), &event["delta"]);
    match (text(&event["type"]), text(&delta["type"])) {
        ("message_start", _) => take_stock(&event["message"], &event["message"]["usage"], answer),
        ("content_block_start", _) => start_block(index, &event["content_block"], answer)?,
        (_, "text_delta") => answer.say(text(&delta["text"])),
        (_, "input_json_delta") => {
            let arguments = text(&delta["partial_json"]).into();
            answer.calls.add(Fragment { index, arguments, ..Fragment::default() })?;
        }
        (_, "thinking_delta") => answer.calls.think("thinking", text(&delta["thinking"]))?,
        (_, "signature_delta") => answer.calls.think("signature", text(&delta["signature"]))?,
        ("message_delta", _) => take_stock(delta, &event["usage"], answer),
        ("message_stop", _) => answer.finish(),
        // From a server that does not stream.
        ("message", _) => {
            for block in event["content"].as_array().into_iter().flatten() {
                start_block(None, block, answer)?;
            }
            take_stock(event, &event["usage"], answer);
        }
        _ => {}
    }
    Ok(())
}

fn start_block(index: Option<u64>, block: &Value, answer: &mut Answer) -> Result<(), Failure> {
    match text(&block["type"]) {
        "text" => answer.say(text(&block["text"])),
        "thinking" | "redacted_thinking" => answer.calls.start_thinking(block)?,
        "tool_use" => {
            // In a stream, the input here is only a placeholder.
            let input = block.get("input").filter(|input| **input != json!({}));
            let arguments = input.map(Value::to_string).unwrap_or_default();
            let (id, name) = (text(&block["id"]), text(&block["name"]));
            answer.calls.add(Fragment { index, id, name, arguments, extra: None })?;
        }
        _ => {}
    }
    Ok(())
}

/// Counts are totals so far, and one that is left out has not changed.
fn take_stock(state: &Value, usage: &Value, answer: &mut Answer) {
    answer.stop = match text(&state["stop_reason"]) {
        "" => answer.stop,
        "max_tokens"
        | "refusal"
        | "model_context_window_exceeded"
        | "schema_enforcement_failed" => Some(Stop::CutShort),
        _ => Some(Stop::Complete),
    };
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let given = inputs.iter().filter_map(|field| count(&usage[field])).reduce(u32::saturating_add);
    let prompt = given.max(answer.usage.map(|usage| usage.prompt_tokens));
    if let Some((prompt_tokens, completion_tokens)) = prompt.zip(count(&usage["output_tokens"])) {
        answer.usage = Some(Usage { prompt_tokens, completion_tokens });
    }
}
