use std::{fmt, time::Duration};

use reqwest::{RequestBuilder, Response};
use tokio::time::timeout;
use url::Url;

use super::failure::{Explained, Failure};
use crate::{
    EngineError,
    error::root_cause,
    http::{Route, printable},
};

/// How long the rest of a body is awaited once the outcome is known.
pub(super) const TAIL_TIMEOUT: Duration = Duration::from_secs(1);
/// The longest wait for a transcript or a piece of speech.
const SPEECH_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ERROR_BYTES: usize = 64 << 10;

/// A job that can be given to a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Llm,
    LlmFallback,
    Stt,
    Tts,
    Enricher,
}

impl Service {
    pub const ALL: [Self; 5] = [Self::Llm, Self::LlmFallback, Self::Stt, Self::Tts, Self::Enricher];

    /// What its settings' names start with, before `_URL`, `_MODEL` and `_API_KEY`.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Llm => "LLM",
            Self::LlmFallback => "LLM_FALLBACK",
            Self::Stt => "STT",
            Self::Tts => "TTS",
            Self::Enricher => "PERCEPTION_ENRICH",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Llm => "language model",
            Self::LlmFallback => "second language model",
            Self::Stt => "recogniser",
            Self::Tts => "voice",
            Self::Enricher => "audio model",
        }
    }
}

/// A server, with the model to ask it for and its key.
#[derive(Clone, PartialEq)]
pub struct Provider {
    pub(super) service: Service,
    /// `None` if it is not an HTTP address, which each request then reports.
    pub(super) base: Option<Url>,
    pub(super) model: String,
    pub(super) key: Option<String>,
}

impl Provider {
    pub fn new(service: Service, url: &str, model: &str, key: Option<&str>) -> Self {
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let key = key.map(str::trim).filter(|key| !key.is_empty()).map(String::from);
        Self { service, base, model: model.trim().into(), key }
    }

    /// Whether its key would cross a network unencrypted.
    pub fn exposes_key(&self) -> bool {
        let open = |url: &Url| url.scheme() == "http" && Route::to(url) == Route::Network;
        self.key.is_some() && self.base.as_ref().is_some_and(open)
    }

    pub(super) fn origin(&self) -> String {
        self.base.as_ref().map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    /// A request for a route under the base, which may already end in that route.
    pub(super) fn post(&self, route: &str) -> Result<RequestBuilder, Failure> {
        let mut url = self.base.clone().ok_or(Failure::BadUrl)?;
        let base_path = url.path().trim_end_matches('/').trim_end_matches(route);
        url.set_path(&format!("{base_path}{route}"));
        let post = Route::to(&url).confined_client().map_err(unreachable)?.post(url);
        Ok(self.key.iter().fold(post, RequestBuilder::bearer_auth))
    }

    pub(super) fn explain(&self, failure: Failure) -> Explained {
        failure.explain(&self.to_string(), self.service, self.key.as_deref())
    }

    /// Waits for a speech request, but not for ever.
    pub(super) async fn await_speech<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, EngineError> {
        let result = timeout(SPEECH_TIMEOUT, work).await.unwrap_or(Err(Failure::Silent));
        result.map_err(|failure| EngineError::Remote(self.explain(failure).message))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.base.as_ref().map(|url| format!(" at {}", printable(url)));
        write!(f, "the {}{}", self.service.noun(), place.unwrap_or_default())
    }
}

/// Gives the response once its headers say that it is a success.
pub(super) async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let sent = request.send().await;
    let response = sent
        .map_err(|error| if error.is_builder() { Failure::BadKey } else { unreachable(error) })?;
    if response.status().is_success() { Ok(response) } else { Err(refusal(response).await) }
}

/// The whole body of a successful response.
pub(super) async fn fetch(request: RequestBuilder, max_bytes: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    read_body(&mut send(request).await?, &mut bytes, max_bytes).await.map(|()| bytes)
}

async fn read_body(from: &mut Response, to: &mut Vec<u8>, max_bytes: usize) -> Result<(), Failure> {
    while let Some(chunk) = from.chunk().await.map_err(|_| Failure::Truncated)? {
        to.extend_from_slice(&chunk);
        if to.len() > max_bytes {
            return Err(Failure::Oversized);
        }
    }
    Ok(())
}

fn unreachable(error: reqwest::Error) -> Failure {
    Failure::Unreachable(root_cause(&error.without_url()))
}

async fn refusal(mut response: Response) -> Failure {
    let mut bytes = Vec::new();
    let _ = timeout(TAIL_TIMEOUT, read_body(&mut response, &mut bytes, MAX_ERROR_BYTES)).await;
    Failure::Refused {
        status: response.status(),
        headers: Box::new(response.headers().clone()),
        body: serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()),
    }
}
