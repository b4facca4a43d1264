//! Erasing a range of time, and deleting a bot.

use std::fs;

use perception::audio::decode;
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};

use super::*;

const ERASE: &str = "/api/perception/erase";

/// Returns the range that `action` took, as the body of an erase request.
async fn record_range(station: &Station, action: impl Future) -> Value {
    let from = mark_time(station).await;
    action.await;
    json!({"from": from, "to": mark_time(station).await})
}

#[tokio::test]
async fn nothing_said_or_saved_outside_the_range_goes_and_a_preview_changes_nothing() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Any time.").await);
    let station = Station::start(data.path()).await;
    let range = record_range(&station, reply(&station, "what time is it")).await;
    station.configure("", json!({"LLM_URL": model.url})).await;
    let sentence = "The elephant is behind the yellow curtain.";
    reply(&station, sentence).await;
    overhear(&station, sentence).await;
    station.post("/api/perception/takes/save", json!({"name": "later"})).await;

    let mut preview = station.post(&format!("{ERASE}?preview=true"), range.clone()).await;
    let listed = preview.as_object_mut().unwrap().remove("preview").unwrap();
    assert_eq!(listed, json!({"utterances": ["what time is it"], "memories": [], "replies": []}));
    assert_eq!(list_event_fields(&station, "stt:final", "text").await.len(), 2);
    assert_eq!(station.post(ERASE, range).await, preview);

    assert_erased(data.path(), "what time is it");
    assert_eq!(list_event_fields(&station, "stt:final", "text").await, [sentence]);
    assert_eq!(list_event_fields(&station, "turn:end", "reply").await, ["Any time."]);
    assert_eq!(list_texts(&station, "memories", "memories").await, [sentence]);
    assert_eq!(list_texts(&station, "takes/load?name=later", "snapshots").await, [sentence]);
    reply(&station, "Go on").await;
    let messages = model.last().await.1;
    assert!(messages.contains("elephant") && messages.contains("Any time."), "{messages}");
}

#[tokio::test]
async fn a_later_reply_loses_the_sentence_that_repeats_a_secret_in_any_script() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Okay. It is 长颈鹿.").await);
    let station = Station::start(data.path()).await;
    station.configure("", json!({"LLM_URL": model.url})).await;
    let range = record_range(&station, reply(&station, "我的密码是紫色长颈鹿")).await;
    reply(&station, "Say it again").await;
    assert_eq!(station.post(ERASE, range).await["replies"], 1);

    assert_erased(data.path(), "长颈鹿");
    assert_eq!(list_event_fields(&station, "turn:end", "reply").await, ["Okay. [erased]"]);
    reply(&station, "Thanks").await;
    let messages = model.last().await.1;
    assert!(messages.contains("Say it again") && !messages.contains("长颈鹿"), "{messages}");
}

#[tokio::test]
async fn a_reply_loses_a_secret_that_its_own_question_has_too() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let range = record_range(&station, reply(&station, "Remember that I am pregnant")).await;
    assert_eq!(reply(&station, "Am I pregnant?").await, "You told me that you are pregnant.");
    let preview = station.post(&format!("{ERASE}?preview=true"), range.clone()).await;
    assert_eq!(preview["preview"]["memories"], json!(["I am pregnant"]));
    assert_eq!(preview["preview"]["replies"], json!(["You told me that you are pregnant."]));
    station.post(ERASE, range).await;
    assert_erased(data.path(), "are pregnant");
    assert_eq!(list_event_fields(&station, "stt:final", "text").await, ["Am I pregnant?"]);
}

#[tokio::test]
async fn erasing_an_edit_restores_the_version_before_it() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let memory = remember(&station, "The key is in the shed").await;
    let edit = json!({"text": "The key is in the harpsichord"});
    let edit = expect(200, station.request(Method::PATCH, &memory).json(&edit));
    let range = record_range(&station, edit).await;
    assert_eq!(station.post(ERASE, range).await["memories"], 1);
    assert_erased(data.path(), "harpsichord");
    assert_eq!(
        list_texts(&station, "memories?q=key", "memories").await,
        ["The key is in the shed"]
    );
}

#[tokio::test]
async fn a_capture_and_a_take_lose_only_the_erased_part() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let stream = async |text| {
        let audio = [spoken(text).await, vec![0.0; 24_000]].concat();
        let request = station.request(Method::POST, "/api/perception/debug/audio?realtime=true");
        expect(200, request.body(to_wav(&audio))).await;
    };
    station.post("/api/capture/start", json!({})).await;
    stream("My daughter plays the violin.").await;
    let range = record_range(&station, stream("My uncle has a trumpet.")).await;
    station.post("/api/capture/stop", json!({})).await;
    let save = async |name| station.post("/api/perception/takes/save", json!({"name": name})).await;
    let heard = save("saved").await["heard"].take();
    assert_eq!(station.post(ERASE, range).await["trimmedTakes"], json!(["saved"]));
    save("unsaved").await;

    assert_erased(data.path(), "trumpet");
    for name in ["saved", "unsaved"] {
        let texts = list_texts(&station, &format!("takes/load?name={name}"), "heard").await;
        assert_eq!(texts, [heard[0]["text"].clone()], "{name}");
        let audio = fs::read(data.path().join("takes").join(name).join("audio.wav")).unwrap();
        let audio = decode(audio).unwrap();
        let has_sound = |line: &Value| {
            let [start, end] = ["startMs", "endMs"].map(|key| line[key].as_u64().unwrap() * 16);
            audio[start as usize..end as usize].iter().any(|sample| *sample != 0.0)
        };
        assert_eq!([has_sound(&heard[0]), has_sound(&heard[1])], [true, false], "{name}");
    }
}

#[tokio::test]
async fn a_damaged_take_is_named_by_an_erasure_and_deleted_with_its_bot() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    overhear(&station, "The safe is behind the harpsichord.").await;
    let name = "长".repeat(64);
    station.post("/api/perception/takes/save", json!({"name": name})).await;
    let description = data.path().join("takes").join(&name).join("take.json");
    let text = fs::read_to_string(&description).unwrap();
    fs::write(&description, &text[..text.len() - 2]).unwrap();

    let erase = station.request(Method::POST, ERASE).json(&json!({"from": "-1h"}));
    assert!(expect(409, erase).await["error"].as_str().unwrap().contains(&name));
    let deleted = expect(200, station.request(Method::DELETE, "/api/bots/orbit")).await;
    assert_eq!(deleted["takes"], json!([name]));
    assert_erased(data.path(), "harpsichord");
}

#[tokio::test]
async fn an_erasure_that_is_killed_resumes_at_the_next_start() {
    for (method, path) in [(Method::DELETE, "/api/bots/orbit"), (Method::POST, ERASE)] {
        let data = tempdir().unwrap();
        let station = Station::start(data.path()).await;
        remember(&station, "My password is zanzibar").await;
        // While this is held, the erasure can record its intent but cannot get past the memories.
        let options = SqliteConnectOptions::new().filename(data.path().join("memory.db"));
        let mut lock = options.connect().await.unwrap();
        sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut lock).await.unwrap();
        let body = if method == Method::POST { r#"{"from": "-1h"}"# } else { "" };
        let _request = tokio::spawn(station.request(method, path).body(body).send());
        let has_intent = || {
            let mut files = fs::read_dir(data.path().join("erasures")).into_iter().flatten();
            files.any(|file| file.unwrap().path().extension().is_some_and(|it| it == "json"))
        };
        while !has_intent() {
            station.get("/api/bots").await;
        }
        station.kill().await;
        sqlx::Connection::close(lock).await.unwrap();
        assert!(!files_with(data.path(), "zanzibar").is_empty());

        let station = Station::start(data.path()).await;
        assert_erased(data.path(), "zanzibar");
        assert_eq!(list_texts(&station, "memories", "memories").await, [""; 0]);
        assert!(!has_intent());
    }
}

#[tokio::test]
async fn a_listener_does_not_bring_a_deleted_bot_back() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    station.configure("?bot=hall", json!({"VOLUME": 5})).await;
    let url = format!("ws://{}/ws/audio/hall?role=listen", station.address);
    let _listener = tokio_tungstenite::connect_async(&url).await.unwrap();
    let mut delete = tokio::spawn(expect(200, station.request(Method::DELETE, "/api/bots/hall")));
    while futures::poll!(&mut delete).is_pending() {
        station.get("/api/bots").await;
    }
    let error = tokio_tungstenite::connect_async(&url).await.unwrap_err();
    assert!(error.to_string().contains("404"), "{error}");
    assert_eq!(station.get("/api/bots").await["bots"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn deletions_of_one_bot_at_the_same_time_all_end() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let deletions = [(); 4].map(|()| station.request(Method::DELETE, "/api/bots/orbit").send());
    for response in futures::future::join_all(deletions).await {
        assert!([200, 404].contains(&response.unwrap().status().as_u16()));
    }
    assert_eq!(reply(&station, "What is 12 times 7?").await, "That is 84.");
}
