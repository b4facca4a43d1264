use std::process::Stdio;

use futures::{SinkExt, StreamExt};
use perception::audio::to_wav;
use reqwest::Method;
use serde_json::json;
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_tungstenite::{connect_async, tungstenite::Message};

use crate::process::{MockModel, Station, command, expect, spoken};

const TAKES: &str = "/api/perception/takes";

#[tokio::test]
async fn a_capture_becomes_a_take_that_is_heard_again_and_scored() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("A kitchen.").await);
    let station = Station::start(data.path()).await;
    station.post("/api/capture/start", json!({})).await;
    let (mut camera, _) = connect_async(format!("ws://{}/ws/peer", station.address)).await.unwrap();
    let hello = json!({"type": "hello", "id": "eye", "roles": ["adapter"]}).to_string();
    for message in [Message::text(hello), Message::binary(vec![0xFF, 0xD8, 1]), Message::text("{}")]
    {
        camera.send(message).await.unwrap();
    }
    while !camera.next().await.unwrap().unwrap().to_string().contains("error") {}
    for text in ["Please turn on the kitchen light.", "What is the capital of France?"] {
        let feed = station.request(Method::POST, "/api/perception/debug/audio?tap=true");
        let fed = expect(200, feed.body(to_wav(&spoken(text).await))).await;
        assert_eq!(fed["utterances"][0]["verdict"], "skip:recording");
    }
    assert_eq!(station.post("/api/capture/stop", json!({})).await["frames"], 1);
    let take = station.post(&format!("{TAKES}/save"), json!({"name": "Kitchen 1"})).await;
    assert_eq!(take["heard"][1]["text"], "What is the capital of France?");
    let again =
        station.request(Method::POST, &format!("{TAKES}/save")).json(&json!({"name": "kitchen 1"}));
    expect(409, again).await;

    let truth = json!([{"text": "Please turn on the kitchen light. What is the capital of Spain?", "startMs": 0, "endMs": 1}]);
    station.post(&format!("{TAKES}/correct"), json!({"name": "kitchen 1", "truth": truth})).await;
    let settings =
        json!({"STT_MIN_CONFIDENCE": 1, "LLM_URL": model.url, "PERSONA": "You are a critic."});
    let trial = json!({"name": "Kitchen 1", "settings": settings, "question": "Where are you?"});
    let compared = station.post(&format!("{TAKES}/replay"), trial).await;
    assert_eq!(
        (&compared["a"]["wordErrorPct"], &compared["b"]["wordErrorPct"]),
        (&json!(8.3), &json!(100.0)),
        "{compared}"
    );
    assert!(
        compared["rows"].as_array().unwrap().iter().all(|row| row["change"] == "gate"),
        "{compared}"
    );
    assert_eq!(compared["b"]["reply"], "A kitchen.");
    let (_, request) = model.last().await;
    assert!(
        request.contains("You are a critic.") && request.contains("data:image/jpeg;base64,/9gB")
    );

    station.post(&format!("{TAKES}/delete"), json!({"name": "Kitchen 1"})).await;
    assert_eq!(station.get(TAKES).await["takes"], json!([]));
}

#[tokio::test]
async fn no_name_leaves_the_folder_and_a_bad_take_says_why() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    for name in
        ["..", ".", "../x", "/tmp/x", "a/b", "a\\b", "C:x", "a\0b", "", " ", &"x".repeat(65)]
    {
        for route in ["save", "replay", "delete"] {
            let request = station.request(Method::POST, &format!("{TAKES}/{route}"));
            expect(400, request.json(&json!({"name": name}))).await;
        }
        expect(
            400,
            station.request(Method::GET, &format!("{TAKES}/load")).query(&[("name", name)]),
        )
        .await;
    }
    let folder = data.path().join("takes/later");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("take.json"), "\u{feff}{\"format\": 2}").unwrap();
    let listed = station.get(TAKES).await;
    assert!(listed["unreadable"][0].as_str().unwrap().contains("newer Station"), "{listed}");
}

#[tokio::test]
async fn the_recogniser_is_served_alone() {
    let (data, mut command) = (tempdir().unwrap(), command());
    command.args(["stt", "--port", "0", "--data-dir"]).arg(data.path()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let ready = lines.next_line().await.unwrap().unwrap();
    let url = format!("{}/audio/transcriptions", ready.split_once("STT_URL=").unwrap().1);
    let client = engines::Route::Loopback.client().build().unwrap();
    let wav = to_wav(&spoken("What is the capital of France?").await);
    assert_eq!(
        expect(200, client.post(&url).body(wav)).await["text"],
        "What is the capital of France?"
    );
    expect(403, client.post(&url).header("origin", "https://example.com")).await;
}
