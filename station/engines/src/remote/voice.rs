use std::sync::LazyLock;

use futures::future::BoxFuture;
use perception::audio::decode;
use regex::Regex;
use serde_json::json;

use super::{
    failure::Failure,
    provider::{Provider, fetch},
};
use crate::{EngineError, Priority, Voice, piper::finish_piece};

/// Over a minute of 48 kHz stereo, where a piece is a clause.
const MAX_BYTES: usize = 16 << 20;
/// The API demands a voice, and most servers know this one.
const USUAL_VOICE: &str = "alloy";

/// A voice behind an OpenAI-compatible `audio/speech` route.
#[derive(Clone)]
pub struct RemoteVoice {
    pub provider: Provider,
    pub name: String,
}

impl RemoteVoice {
    async fn say(&self, text: String) -> Result<Vec<f32>, Failure> {
        static READABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\p{L}\p{N}\p{S}%&@§]").expect("the pattern is valid"));
        if !READABLE.is_match(&text) {
            return Ok(Vec::new());
        }
        let voice = if self.name.is_empty() { USUAL_VOICE } else { &self.name };
        // Unlike raw samples, a WAV states its rate.
        let mut body = json!({"input": text, "voice": voice, "response_format": "wav"});
        if !self.provider.model.is_empty() {
            body["model"] = self.provider.model.as_str().into();
        }
        let post = self.provider.post("/audio/speech")?.json(&body);
        let file = fetch(post, MAX_BYTES).await?;
        let read = move || {
            // A server that ignores the status code says what went wrong in the body.
            let complaint = str::from_utf8(&file).ok().map(String::from);
            let audio = decode(file).map_err(|why| complaint.unwrap_or_else(|| why.to_string()));
            audio.map(|audio| finish_piece(&audio, &text))
        };
        let audio = tokio::task::spawn_blocking(read).await.unwrap_or_else(|e| Err(e.to_string()));
        audio.map_err(Failure::NotAnAnswer)
    }
}

impl Voice for RemoteVoice {
    fn speak(
        &self,
        text: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        let this = self.clone();
        Box::pin(async move { this.provider.await_speech(this.say(text)).await })
    }
}
