mod erasing;
mod forgetting;
mod writes;

use std::path::Path;

use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::process::{MockModel, Station, expect, spoken};

async fn reply(station: &Station, text: &str) -> Value {
    station.post("/debug/say?wait=true", json!({"text": text})).await["turn"]["reply"].take()
}

async fn play(station: &Station, text: &str) {
    let request = station.request(Method::POST, "/api/perception/debug/audio");
    expect(200, request.body(to_wav(&spoken(text).await))).await;
}

/// Returns a time after every event of `orbit` so far, and before every later one.
async fn mark_time(station: &Station) -> i64 {
    let read_clock = async || {
        let hear = json!({"text": "fence", "endedAt": 1});
        station.post("/debug/hear?bot=fence", hear).await;
        let last = station.get("/api/observability/events?bot=fence&newest=true&limit=1").await;
        last["events"][0]["at"].as_i64().unwrap()
    };
    let mark = read_clock().await + 1;
    while read_clock().await <= mark {}
    mark
}

async fn list_event_fields(station: &Station, event_type: &str, field: &str) -> Vec<Value> {
    let page = station.get(&format!("/api/observability/events?type={event_type}")).await;
    page["events"].as_array().unwrap().iter().map(|event| event[field].clone()).collect()
}

/// Returns the text of each item in the array `key` of a route under `/api/perception`.
async fn list_texts(station: &Station, route: &str, key: &str) -> Vec<Value> {
    let response = station.get(&format!("/api/perception/{route}")).await;
    response[key].as_array().unwrap().iter().map(|item| item["text"].clone()).collect()
}

async fn remember(station: &Station, text: &str) -> String {
    let memory = station.post("/api/perception/memories", json!({"text": text})).await;
    format!("/api/perception/memories/{}", memory["id"])
}

async fn overhear(station: &Station, text: &str) {
    station.post("/api/perception/debug/speech", json!({"text": text})).await;
    station.post("/api/perception/summarize", json!({})).await;
}

#[track_caller]
fn assert_erased(data: &Path, word: &str) {
    assert_eq!(files_with(data, word), [""; 0], "{word}");
}

fn files_with(folder: &Path, word: &str) -> Vec<String> {
    let mut found = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_with(&path, word));
        } else if String::from_utf8_lossy(&std::fs::read(&path).unwrap())
            .to_lowercase()
            .contains(word)
        {
            found.push(path.display().to_string());
        }
    }
    found
}

#[tokio::test]
async fn a_fact_injected_or_spoken_reaches_the_model_after_a_restart_in_other_words() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Okay.").await);
    let station = Station::start(data.path()).await;
    let heard = station.post("/debug/hear", json!({"text": "The boiler is in the attic."})).await;
    assert_eq!(heard["reached"], json!(["brain"]));
    assert_eq!(station.post("/api/perception/summarize", json!({})).await["offered"], 0);

    let speech = json!({"text": "My sister lives in Lisbon."});
    assert_eq!(
        station.post("/api/perception/debug/speech", speech).await["reached"],
        json!(["ring"])
    );
    let spoken_fact = "My daughter plays the violin.";
    play(&station, spoken_fact).await;
    let summary = station.post("/api/perception/summarize", json!({})).await;
    assert_eq!(summary["noticed"], json!(["My sister lives in Lisbon.", spoken_fact]), "{summary}");
    station.post("/api/brain/orbit/session/end", json!({})).await;
    station.stop().await;

    let station = Station::start(data.path()).await;
    assert_eq!(
        station.get("/api/perception/snapshots").await["snapshots"].as_array().unwrap().len(),
        2
    );
    station.configure("", json!({"LLM_URL": model.url})).await;
    for (question, word) in [
        ("Which city is my sibling based in?", "Lisbon"),
        ("Which instrument is our girl learning?", "violin"),
    ] {
        let query =
            station.request(Method::GET, "/api/perception/memories").query(&[("q", question)]);
        let found = expect(200, query).await;
        assert!(
            found["memories"][0]["text"].as_str().is_some_and(|text| text.contains(word)),
            "{found}"
        );
        reply(&station, question).await;
        assert!(model.last().await.1.contains(word));
    }
}

#[tokio::test]
async fn the_built_in_commands_remember_supersede_and_forget() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    assert_eq!(
        reply(&station, "Remember that my dog is called Biscuit").await,
        "I'll remember that your dog is called Biscuit."
    );
    station.stop().await;

    let station = Station::start(data.path()).await;
    assert_eq!(
        reply(&station, "what is my dog called").await,
        "You told me that your dog is called Biscuit."
    );
    reply(&station, "Remember that my dog's name is Rex.").await;
    assert_eq!(
        reply(&station, "What's my dog's name?").await,
        "You told me that your dog's name is Rex."
    );
    assert_eq!(reply(&station, "Forget my cat.").await, "I remember nothing about that.");
    assert_eq!(reply(&station, "Forget my dog's name.").await, "I have forgotten it.");
    assert_eq!(station.get("/api/perception/memories?all=true").await["memories"], json!([]));
}

#[tokio::test]
async fn erased_words_are_nowhere_in_the_data_folder_and_the_rest_stays() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    reply(&station, "Remember that my bicycle is a tandem").await;
    let from = mark_time(&station).await;
    reply(&station, "Remember that my password is zanzibar").await;
    reply(&station, "Remind me in two hours to feed the quokka").await;
    station
        .post(
            "/api/perception/debug/speech",
            json!({"text": "The safe is behind the harpsichord."}),
        )
        .await;
    play(&station, "My uncle has a trumpet.").await;
    station.post("/api/perception/summarize", json!({})).await;
    station.post("/api/perception/takes/save", json!({"name": "then"})).await;
    let to = mark_time(&station).await;
    station.post("/api/brain/orbit/session/end", json!({})).await;
    assert_eq!(
        reply(&station, "What is my password?").await,
        "You told me that your password is zanzibar."
    );
    assert_eq!(reply(&station, "What is 12 times 7?").await, "That is 84.");
    let words = ["zanzibar", "quokka", "harpsichord", "trumpet"];
    assert!(words.iter().all(|word| !files_with(data.path(), word).is_empty()));

    let erased = station.post("/api/perception/erase", json!({"from": from, "to": to})).await;
    assert_eq!((&erased["clips"], &erased["takes"]), (&json!(1), &json!(["then"])));
    for word in words {
        assert_eq!(files_with(data.path(), word), [""; 0], "{word}");
    }
    assert_eq!(
        list_event_fields(&station, "turn:end", "reply").await,
        ["I'll remember that your bicycle is a tandem.", "[erased]", "That is 84."]
    );
    assert_eq!(
        reply(&station, "What is my bicycle?").await,
        "You told me that your bicycle is a tandem."
    );

    station.configure("?bot=orbit", json!({"PERSONA": "You love tandem rides."})).await;
    for bot in ["orbit", "fence"] {
        expect(200, station.request(Method::DELETE, &format!("/api/bots/{bot}"))).await;
    }
    assert_eq!(
        [files_with(data.path(), "tandem"), files_with(data.path(), "fence")].concat(),
        [""; 0]
    );
    expect(404, station.request(Method::GET, "/api/brain/fence/conversation")).await;
    assert_eq!(reply(&station, "What is 12 times 7?").await, "That is 84.");
}

#[tokio::test]
async fn the_enricher_is_sent_only_what_is_switched_on() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("A calm man.").await);
    let station = Station::start(data.path()).await;
    station
        .configure("", json!({"PERCEPTION_ENRICH_URL": model.url, "PERCEPTION_ENRICH_SOUND": true}))
        .await;
    play(&station, "This is not described.").await;
    station
        .configure("", json!({"PERCEPTION_ENRICH_SPEECH": true, "PERCEPTION_ENRICH_SAVE": true}))
        .await;
    let described = station.request(Method::GET, "/api/observability/stream?type=memory:snapshot");
    let mut described = described.send().await.unwrap();
    play(&station, "This one is described.").await;
    while !String::from_utf8_lossy(&described.chunk().await.unwrap().unwrap())
        .contains("A calm man.")
    {}

    assert!(model.last().await.1.contains("input_audio"));
    let ring = station.get("/api/perception/snapshots").await;
    let kinds = Vec::from_iter(ring["snapshots"].as_array().unwrap().iter().map(|it| &it["kind"]));
    assert_eq!(kinds, ["speech", "speech", "sound"]);
    assert_eq!(data.path().join("debug/enrich/orbit").read_dir().unwrap().count(), 1);
}
