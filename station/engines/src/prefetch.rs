use futures::future::try_join_all;

use crate::{
    EngineError, Models, PiperVoice, SmallTalk, Workers, embedder,
    models::pins::{self, Pin},
    piper::fetch_voice,
};

const MOONSHINE: [Pin; 3] =
    [pins::MOONSHINE_ENCODER, pins::MOONSHINE_DECODER, pins::MOONSHINE_TOKENIZER];

/// Fetches what every station uses, and these voices and embedded chat models, so that no start
/// needs the network. One failure does not stop the rest: each outcome comes with what it is for.
pub async fn fetch_all(
    models: &Models,
    workers: &Workers,
    voices: &[PiperVoice],
    chat_models: &[&str],
) -> Vec<(String, Result<(), EngineError>)> {
    let mut outcomes = Vec::new();
    for (what, pins) in [
        ("voice detector", &[pins::SILERO][..]),
        ("recogniser", &MOONSHINE),
        ("embedding model", &embedder::PINS),
    ] {
        let fetched = try_join_all(pins.iter().map(|&pin| models.fetch(pin))).await;
        outcomes.push((what.into(), fetched.map(drop)));
    }
    let built_in = PiperVoice::default();
    for voice in [&built_in].into_iter().chain(voices.iter().filter(|&voice| *voice != built_in)) {
        outcomes.push((format!("voice {voice}"), fetch_voice(models, voice).await.map(drop)));
    }
    for name in chat_models {
        let fetched = SmallTalk::fetch(models, workers, name).await;
        outcomes.push((format!("chat model {name}").trim().into(), fetched.map(drop)));
    }
    outcomes
}
