use jiff::Timestamp;
use reqwest::{
    StatusCode,
    header::{HeaderMap, LOCATION},
};
use serde_json::Value;
use vocabulary::ChatEvent;

use super::{
    Service,
    retry::{self, SOON_MS},
};

const MAX_QUOTED_CHARS: usize = 300;
/// In a remedy, `*` stands for the service's prefix.
const CHECK_URL: &str = "check that *_URL is the base of the API, which often ends in /v1";
const CHECK_SERVER: &str = "try again, or look at the server's log";

/// Why there is no answer. What the server sent may contain the key, so this has no `Debug`.
pub enum Failure {
    BadUrl,
    BadKey,
    Unreachable(String),
    Refused {
        status: StatusCode,
        headers: Box<HeaderMap>,
        body: Value,
    },
    /// An error inside a successful response.
    Reported(Value),
    NotAnAnswer(String),
    Silent,
    Truncated,
    Oversized,
    /// The request has audio, and the API takes none.
    Deaf,
}

pub struct Explained {
    pub message: String,
    retry_after_ms: Option<u32>,
}

impl From<Explained> for ChatEvent {
    fn from(Explained { message, retry_after_ms }: Explained) -> Self {
        Self::Failed { message, retry_after_ms }
    }
}

impl Failure {
    pub fn explain(self, server: &str, service: Service, key: Option<&str>) -> Explained {
        let (what, remedy, retry_after_ms) = match self {
            Self::BadUrl => (
                "has no valid address".into(),
                "set *_URL to a base such as http://127.0.0.1:11434/v1",
                None,
            ),
            Self::BadKey => {
                ("cannot be sent a key with control characters".into(), "check *_API_KEY", None)
            }
            Self::Unreachable(cause) => (
                format!("cannot be reached: {}", quote(&cause, key)),
                "check that it is running and that *_URL is right",
                Some(SOON_MS),
            ),
            Self::Refused { status, headers, body } => {
                let error = error_in(&body);
                let location = headers.get(LOCATION).and_then(|value| value.to_str().ok());
                let detail = quote(&location.map_or_else(|| message_of(error), String::from), key);
                (
                    format!("answered {status}: {detail}").trim_end_matches([':', ' ']).into(),
                    remedy(status.as_u16(), error, service),
                    retry::delay_ms(status.as_u16(), &headers, error, Timestamp::now()),
                )
            }
            Self::Reported(body) => {
                let error = error_in(&body);
                let status = status_of(error);
                (
                    format!("reported an error: {}", quote(&message_of(error), key)),
                    remedy(status, error, service),
                    retry::delay_ms(status, &HeaderMap::new(), error, Timestamp::now()),
                )
            }
            Self::NotAnAnswer(text) => (
                format!("sent something other than an answer: {}", quote(&text, key)),
                CHECK_URL,
                None,
            ),
            Self::Silent => ("timed out".into(), CHECK_SERVER, Some(SOON_MS)),
            Self::Deaf => ("takes no audio".into(), "set *_URL to an OpenAI-compatible base", None),
            Self::Truncated => {
                ("stopped before the end of its answer".into(), CHECK_SERVER, Some(SOON_MS))
            }
            Self::Oversized => ("sent far more than an answer can hold".into(), CHECK_URL, None),
        };
        let remedy = remedy.replace('*', service.prefix());
        Explained { message: format!("{server} {what}; {remedy}"), retry_after_ms }
    }
}

fn remedy(status: u16, error: &Value, service: Service) -> &'static str {
    match status {
        _ if retry::out_of_credit(error) => "add credit to the account",
        300..=399 => "set *_URL to the new address if you trust it",
        401 | 403 => "check *_API_KEY",
        404 | 405 => "check *_MODEL and *_URL, which often ends in /v1",
        429 => "wait, or raise the account's rate limit",
        408 | 409 | 500.. => CHECK_SERVER,
        _ => match service {
            Service::Stt => "check STT_MODEL and STT_LANGUAGE",
            Service::Tts => "check TTS_MODEL and TTS_VOICE",
            Service::Enricher => "check that *_MODEL names a chat model that takes audio",
            _ => "check that *_MODEL names a chat model that can call tools",
        },
    }
}

fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").unwrap_or(body)
}

/// The status that an error in mid-stream would have had at the start.
fn status_of(error: &Value) -> u16 {
    let code = error["code"].as_u64().and_then(|code| code.try_into().ok());
    code.unwrap_or(if error["type"] == "invalid_request_error" { 400 } else { 500 })
}

fn message_of(error: &Value) -> String {
    let message = [&error["message"], &error["detail"], error].into_iter().find_map(Value::as_str);
    message.map_or_else(|| error.to_string(), String::from)
}

/// Makes a server's words fit for a log: without the key, on one line, and short.
fn quote(text: &str, key: Option<&str>) -> String {
    let text = key.map_or_else(|| text.into(), |key| text.replace(key, "[key]"));
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    line.trim_end_matches('.').chars().take(MAX_QUOTED_CHARS).collect()
}
