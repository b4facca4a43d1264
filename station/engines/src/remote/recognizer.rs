use std::sync::LazyLock;

use futures::future::BoxFuture;
use perception::audio::to_wav;
use regex::Regex;
use reqwest::multipart::{Form, Part};
use serde_json::Value;
use vocabulary::{Recognition, samples_in};

use super::{
    failure::Failure,
    provider::{Provider, fetch},
};
use crate::{EngineError, Priority, Recognizer};

/// Marks audio that a station is passing on, so that no station passes it round in a circle.
pub const RELAY_HEADER: &str = "x-station-relay";

/// OpenAI refuses anything shorter.
const SHORTEST: usize = samples_in(100);
const MAX_BYTES: usize = 1 << 20;

/// What Whisper writes for sounds that are not speech: "[BLANK_AUDIO]", "(music)", "*coughs*".
static CAPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[[^\]]*\]|^\s*(\([^)]*\)|\*[^*]*\*)\s*$").expect("the pattern is tested")
});

/// A recogniser behind an OpenAI-compatible `audio/transcriptions` route.
#[derive(Clone)]
pub struct RemoteRecognizer {
    pub provider: Provider,
    /// An ISO 639-1 code. If it is empty, the server decides.
    pub language: String,
}

impl RemoteRecognizer {
    async fn transcribe(&self, samples: &[f32]) -> Result<Recognition, Failure> {
        if samples.len() < SHORTEST {
            return Ok(Recognition::default());
        }
        let file = Part::bytes(to_wav(samples)).file_name("speech.wav").mime_str("audio/wav");
        let mut form = Form::new().text("response_format", "json");
        for (name, value) in [("model", &self.provider.model), ("language", &self.language)] {
            if !value.is_empty() {
                form = form.text(name, value.clone());
            }
        }
        let form = form.part("file", file.expect("the media type is valid"));
        let post = self.provider.post("/audio/transcriptions")?;
        read(&fetch(post.header(RELAY_HEADER, "1").multipart(form), MAX_BYTES).await?)
    }
}

impl Recognizer for RemoteRecognizer {
    fn recognize(
        &self,
        samples: Vec<f32>,
        _: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let this = self.clone();
        Box::pin(async move { this.provider.await_speech(this.transcribe(&samples)).await })
    }
}

/// Few servers say how sure they are. The others are believed.
fn read(body: &[u8]) -> Result<Recognition, Failure> {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    let Some(text) = answer["text"].as_str() else {
        return Err(Failure::NotAnAnswer(String::from_utf8_lossy(body).into()));
    };
    let text = Vec::from_iter(CAPTION.replace_all(text, " ").split_whitespace()).join(" ");
    let finished = text.ends_with(['.', '!', '?', '。', '！', '？', '؟', '।']);
    Ok(Recognition {
        confidence: answer["confidence"].as_f64().map_or(1.0, |sure| sure.clamp(0.0, 1.0) as f32),
        finished: finished.into(),
        text,
        ..Recognition::default()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_transcript_in_any_script_is_scored_and_captions_are_no_words() {
        for (answer, expected) in [
            (json!({"text": " Wie spät\n ist es?\n"}), ("Wie spät ist es?", 1.0, 1.0)),
            (json!({"text": "现在几点？"}), ("现在几点？", 1.0, 1.0)),
            (json!({"text": "wake me at", "confidence": 0.25}), ("wake me at", 0.25, 0.0)),
            (
                json!({"text": "[BLANK_AUDIO] Two (or three).", "confidence": 7}),
                ("Two (or three).", 1.0, 1.0),
            ),
            (json!({"text": " (dog barks)\n"}), ("", 1.0, 0.0)),
        ] {
            let heard = read(answer.to_string().as_bytes()).ok().unwrap();
            assert_eq!((&*heard.text, heard.confidence, heard.finished), expected);
        }
    }
}
