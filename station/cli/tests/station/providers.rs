//! Engines by URL, and their seconds.

use axum::{Router, http::StatusCode};
use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::net::TcpListener;

use crate::process::{MockModel, Station, expect, spoken};

/// The base of an API that refuses every key.
pub async fn refusing_server() -> String {
    // It reads the body, or the connection would be closed under the next request.
    let refuse = async |_: axum::body::Bytes| {
        (StatusCode::UNAUTHORIZED, r#"{"error": {"message": "Wrong key."}}"#)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(refuse)).into_future());
    url
}

async fn ask_aloud(station: &Station) -> Value {
    let request = station.request(Method::POST, "/api/perception/debug/audio?tap=true&wait=true");
    let wav = to_wav(&spoken("What is twelve times seven?").await);
    expect(200, request.body(wav)).await["utterances"][0].take()
}

async fn events(station: &Station, label: &str) -> String {
    station.get(&format!("/api/observability/events?type={label}")).await["events"].to_string()
}

#[tokio::test]
async fn one_station_hears_through_another() {
    let (data, other_data) = (tempdir().unwrap(), tempdir().unwrap());
    let (station, other) =
        tokio::join!(Station::start(data.path()), Station::start(other_data.path()));
    let url = format!("http://{}/v1", other.address);
    station.configure("", json!({"STT_URL": url, "STT_FALLBACK": false})).await;
    assert_eq!(ask_aloud(&station).await["turn"]["heard"], "That is 84.");

    other.stop().await;
    let itself = format!("http://{}/v1", station.address);
    for (url, why) in [(url, "cannot be reached"), (itself, "its own STT_URL")] {
        station.configure("", json!({"STT_URL": url})).await;
        let request =
            station.request(Method::POST, "/transcribe").body(to_wav(&spoken("Hello.").await));
        let failure = expect(502, request).await.to_string();
        assert!(failure.contains(why), "{failure}");
    }
}

#[tokio::test]
async fn every_engine_has_a_second_and_the_timeline_shows_it() {
    let (broken, second) = (refusing_server().await, MockModel::start("Eighty-four.").await);
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let settings = json!({
        "LLM_URL": broken, "STT_URL": broken, "TTS_URL": broken, "LLM_API_KEY": "for-the-first",
        "LLM_FALLBACK_URL": second.url, "LLM_FALLBACK_API_KEY": "for-the-second",
        "FALLBACK_AFTER_MS": 600_000,
    });
    station.configure("", settings).await;
    assert_eq!(ask_aloud(&station).await["turn"]["heard"], "Eighty-four.");
    assert_eq!(second.last().await.0.unwrap(), "Bearer for-the-second");
    for (label, setting) in [("llm", "LLM_API_KEY"), ("stt", "STT_API_KEY"), ("tts", "TTS_API_KEY")]
    {
        let shown = events(&station, &format!("fallback:{label}")).await;
        assert!(shown.contains(&format!("Wrong key; check {setting}")), "{label}: {shown}");
    }

    station.configure("", json!({"LLM_FALLBACK_URL": "", "LLM_FALLBACK_MODEL": "none"})).await;
    assert_eq!(ask_aloud(&station).await["turn"]["heard"], "That is 84.");
}

#[tokio::test]
async fn a_bot_speaks_with_the_piper_voice_that_it_names() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let speak = async |voice: &str| {
        station.configure("", json!({"TTS_VOICE": voice, "FALLBACK_AFTER_MS": 600_000})).await;
        let answer =
            station.post("/debug/say?wait=true", json!({"text": "what is 1 plus 1"})).await;
        assert_eq!(answer["turn"]["heard"], "That is 2.");
        events(&station, "fallback:tts").await
    };
    assert_eq!(speak("en_US-john-medium").await, "[]");
    let damaged = data.path().join("damaged.onnx");
    for file in [&damaged, &damaged.with_added_extension("json")] {
        std::fs::write(file, "junk").unwrap();
    }
    assert!(speak(damaged.to_str().unwrap()).await.contains("cannot load"));

    std::fs::remove_file(damaged).unwrap();
    station.stop().await;
    Station::start(data.path()).await.configure("", json!({"VOLUME": 7})).await;
}

#[tokio::test]
async fn a_missing_model_file_is_refused_unless_a_server_has_it() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    for (key, path, url_key) in [
        ("TTS_VOICE", "/nope.onnx", "TTS_URL"),
        ("LLM_MODEL", "nope.gguf", "LLM_URL"),
        ("LLM_FALLBACK_MODEL", "/nope", "LLM_FALLBACK_URL"),
    ] {
        let request = station.request(Method::PATCH, "/api/config").json(&json!({key: path}));
        let error = expect(400, request).await.to_string();
        assert!(error.contains(key) && error.contains(path), "{error}");
        station.configure("", json!({key: path, url_key: refusing_server().await})).await;
    }
}

#[tokio::test]
async fn a_reply_that_the_fallback_voice_cannot_speak_fails_with_both_causes() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Привет, как дела?").await);
    let station = Station::start(data.path()).await;
    station.configure("", json!({"LLM_URL": model.url, "TTS_URL": refusing_server().await})).await;
    let turn = station.post("/debug/say?wait=true", json!({"text": "Hello"})).await["turn"].take();
    let cause = turn["why"].as_str().unwrap();
    assert_eq!(turn["state"], "failed");
    assert!(cause.contains("TTS_API_KEY") && cause.contains("Cyrillic"), "{cause}");
}

#[tokio::test]
async fn the_commands_answer_with_the_matching_memory_or_none() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    for text in ["My dog is called Rex", "My cat is called Tom", "My safe code is 7", "I like tea"]
    {
        station.post("/api/perception/memories", json!({"text": text})).await;
    }
    let ask = async |text: &str| {
        let answer = station.post("/debug/say?wait=true", json!({"text": text})).await;
        answer["turn"]["reply"].as_str().unwrap().to_string()
    };
    for url in [String::new(), refusing_server().await] {
        station.configure("", json!({"LLM_URL": url, "LLM_FALLBACK_MODEL": "none"})).await;
        assert_eq!(ask("what is my dog called").await, "You told me that your dog is called Rex.");
        for text in ["what is my locker code", "my locker code", "do you remember my locker code"] {
            let reply = ask(text).await;
            assert!(reply.starts_with("I don't know."), "{text}: {reply}");
        }
    }
}

#[tokio::test]
async fn a_take_is_not_replayed_through_a_fallback() {
    let (data, broken) = (tempdir().unwrap(), refusing_server().await);
    let station = Station::start(data.path()).await;
    station.post("/api/capture/start", json!({})).await;
    ask_aloud(&station).await;
    station.post("/api/capture/stop", json!({})).await;
    station.post("/api/perception/takes/save", json!({"name": "sum"})).await;
    for (settings, expected) in [
        (json!({"STT_URL": broken}), "STT_API_KEY"),
        (json!({"LLM_URL": broken, "LLM_FALLBACK_MODEL": "none"}), "LLM_API_KEY"),
    ] {
        let trial = json!({"name": "sum", "settings": settings, "question": "What was asked?"});
        let request = station.request(Method::POST, "/api/perception/takes/replay").json(&trial);
        let error = expect(502, request).await.to_string();
        assert!(error.contains(expected), "{error}");
    }
}
