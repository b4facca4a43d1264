use engines::{Chat, Provider, RemoteChat, Service};
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{ChatRequest, Message};

use super::{Llm, options::check_url};
use crate::{
    Error,
    errand::read_reply,
    settings::{BotSettings, SettingsError},
    tools,
};

const ENOUGH_BYTES: usize = 500;

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probed {
    pub reply: String,
    pub first_token_ms: u32,
}

impl Llm {
    /// Tries this server. With no `key`, the bot's own is used if it is for the same origin.
    pub async fn probe(&self, key: Option<&str>, settings: &BotSettings) -> Result<Probed, Error> {
        check_url(&self.url)
            .map_err(|right| SettingsError::Invalid(format!("LLM_URL takes {right}")))?;
        if key.is_some_and(|key| key.trim().contains(|c| !matches!(c, ' '..='~'))) {
            return Err(Error::Invalid("LLM_API_KEY must be plain ASCII: copy it again".into()));
        } else if self.url.is_empty() {
            return Err(Error::Invalid("LLM_URL is empty: give the address to try".into()));
        }
        let stored = settings.keys.get(Service::Llm).filter(|key| key.is_for(&self.url));
        let key = key.filter(|key| !key.is_empty()).or(stored.map(|key| key.reveal()));
        probe(
            &RemoteChat(Provider::new(Service::Llm, &self.url, &self.model, key)),
            greeting(settings),
        )
        .await
    }
}

/// What a turn would ask: with the persona, and with tools.
pub fn greeting(settings: &BotSettings) -> ChatRequest {
    let messages = vec![Message::User { text: "Say hello.".into() }];
    ChatRequest {
        system: settings.rules.system(),
        tools: tools::specs().into(),
        messages,
        ..ChatRequest::default()
    }
}

pub async fn probe(chat: &dyn Chat, request: ChatRequest) -> Result<Probed, Error> {
    let (reply, first) = read_reply(chat, request, ENOUGH_BYTES).await.map_err(Error::Remote)?;
    Ok(Probed { reply, first_token_ms: first.as_millis() as u32 })
}
