//! OpenAI's chat completions, as the many servers that offer them speak it.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use vocabulary::{Attachment, ChatRequest, Message, ToolCall, Usage};

use super::{
    answer::{Answer, Stop, count, text},
    calls::{Fragment, attached, past_arguments},
    failure::Failure,
    provider::Provider,
};

/// Gemini refuses a call without a signature unless it is told that it did not make that call.
const GEMINI: &str = "https://generativelanguage.googleapis.com";

pub fn request(provider: &Provider, request: &ChatRequest) -> Result<RequestBuilder, Failure> {
    let mut body = json!({
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": messages(request, &provider.origin()),
    });
    if !provider.model.is_empty() {
        body["model"] = provider.model.as_str().into();
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| json!({"type": "function", "function": tool}));
        body["tools"] = tools.collect();
    }
    Ok(provider.post("/chat/completions")?.json(&body))
}

fn messages(request: &ChatRequest, origin: &str) -> Value {
    let system = json!({"role": "system", "content": request.system});
    let last_user = request.messages.iter().rposition(|m| matches!(m, Message::User { .. }));
    let turns = request.messages.iter().enumerate().map(|(index, message)| match message {
        Message::User { text } => match &request.note {
            Some(note) if Some(index) == last_user => {
                json!({"role": "user", "content": format!("{text}\n\n{note}")})
            }
            _ => json!({"role": "user", "content": text}),
        },
        Message::Assistant { text, calls } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, calls } => json!({
            "role": "assistant",
            "content": (!text.is_empty()).then_some(text),
            "tool_calls": Value::from_iter(calls.iter().map(|call| past_call(call, origin))),
        }),
        Message::Tool { call_id, text } => {
            json!({"role": "tool", "tool_call_id": call_id, "content": text})
        }
    });
    let system = (!request.system.is_empty()).then_some(system);
    let mut messages = Vec::from_iter(system.into_iter().chain(turns));
    if !request.attachments.is_empty() {
        // Only a user message can hold them, and some models refuse two of those in a row.
        let said = messages.pop_if(|last| last["role"] == "user");
        let text = said.map(|said| json!({"type": "text", "text": said["content"]}));
        let parts = text.into_iter().chain(request.attachments.iter().map(part));
        messages.push(json!({"role": "user", "content": Value::from_iter(parts)}));
    }
    messages.into()
}

fn part(attachment: &Attachment) -> Value {
    match attachment {
        Attachment::Jpeg(bytes) => {
            let url = format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(bytes));
            json!({"type": "image_url", "image_url": {"url": url}})
        }
        Attachment::Wav(bytes) => {
            let audio = json!({"data": BASE64_STANDARD.encode(bytes), "format": "wav"});
            json!({"type": "input_audio", "input_audio": audio})
        }
    }
}

fn past_call(call: &ToolCall, origin: &str) -> Value {
    let mut json = json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": past_arguments(call).to_string()},
    });
    if let Some(content) = attached(call, origin, "content") {
        json["extra_content"] = content.clone();
    } else if origin == GEMINI {
        json["extra_content"] =
            json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
    }
    json
}

pub fn read(chunk: &Value, answer: &mut Answer) -> Result<(), Failure> {
    let choice = &chunk["choices"][0];
    let stop = match text(&choice["finish_reason"]) {
        "" => None,
        "error" => return Err(Failure::Reported(chunk.clone())),
        "length" | "content_filter" => Some(Stop::CutShort),
        _ => Some(Stop::Complete),
    };
    let delta = choice.get("delta").filter(|d| d.is_object()).unwrap_or(&choice["message"]);
    answer.say(&(spoken(&delta["content"]) + &spoken(&delta["refusal"])));
    for call in delta["tool_calls"].as_array().into_iter().flatten() {
        answer.calls.add(fragment(call))?;
    }
    answer.stop = answer.stop.or(stop);
    answer.usage = usage(&chunk["usage"]).or(answer.usage);
    Ok(())
}

/// Content is a string, or a list of parts among which some may be reasoning.
fn spoken(content: &Value) -> String {
    match content {
        Value::Array(parts) => {
            let said = parts.iter().filter(|part| part["type"] == "text");
            said.map(|part| text(&part["text"])).collect()
        }
        _ => text(content).into(),
    }
}

fn fragment(delta: &Value) -> Fragment<'_> {
    Fragment {
        index: delta["index"].as_u64(),
        id: text(&delta["id"]),
        name: text(&delta["function"]["name"]),
        arguments: match &delta["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            parsed => parsed.to_string(),
        },
        extra: delta.get("extra_content").filter(|extra| !extra.is_null()),
    }
}

fn usage(usage: &Value) -> Option<Usage> {
    Some(Usage {
        prompt_tokens: count(&usage["prompt_tokens"])?,
        completion_tokens: count(&usage["completion_tokens"])?,
    })
}
