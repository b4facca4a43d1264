//! A data directory and a bundle that a released version wrote open whole.

use std::{fs, path::Path};

use monitoring::{Journal, incident::Incident};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use tempfile::{TempDir, tempdir};

use super::{get_fixture_path, read_json_fixture};
use crate::process::{Station, expect};

const BOTS: [&str; 4] = ["hall", "kitchen", "orbit", "rover"];

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in source.read_dir().unwrap().map(Result::unwrap) {
        let destination = destination.join(entry.file_name());
        match entry.path() {
            path if path.is_dir() => copy_directory(&path, &destination),
            path => drop(fs::copy(path, destination).unwrap()),
        }
    }
}

fn copy_fixture() -> TempDir {
    let data = tempdir().unwrap();
    copy_directory(&get_fixture_path("data"), data.path());
    data
}

/// Runs `sql` on `station.db`, and parses the one column of each row as JSON.
async fn query_json(data: &Path, sql: &'static str) -> Vec<Value> {
    let options = SqliteConnectOptions::new().filename(data.join("station.db"));
    let mut connection = options.connect().await.unwrap();
    let rows: Vec<String> = sqlx::query_scalar(sql).fetch_all(&mut connection).await.unwrap();
    rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
}

/// Asserts that `actual` has every value of `expected`. Its objects may have further keys.
#[track_caller]
fn assert_superset(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                assert_superset(&actual[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{path}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_superset(actual, expected, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

/// Round-trips through text, which keeps each `f32` in its shortest form.
fn to_json(value: &impl serde::Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[tokio::test]
async fn the_journal_parses_without_loss_and_replays() {
    let data = copy_fixture();
    let states = query_json(data.path(), "SELECT kept FROM bots ORDER BY name").await;
    let snapshots = "SELECT snapshot FROM segments WHERE format = 1 ORDER BY bot, id";
    let snapshots = query_json(data.path(), snapshots).await;
    let inputs = "SELECT input FROM segments JOIN steps ON segment = id ORDER BY bot, id, step";
    let inputs = query_json(data.path(), inputs).await;

    let journal = Journal::open(&data.path().join("station.db")).await.unwrap();
    let mut bots = journal.bots().await.unwrap();
    bots.sort_by(|a, b| a.0.cmp(&b.0));
    let mut segments = Vec::new();
    for (bot, _) in &bots {
        segments.extend(journal.segments(bot).await.unwrap());
    }
    let steps = segments.iter().flat_map(|segment| &segment.steps);
    for (name, actual, expected) in [
        ("states", Vec::from_iter(bots.iter().map(|(_, state)| to_json(state))), states),
        ("snapshots", segments.iter().map(|it| to_json(&it.brain)).collect(), snapshots),
        ("inputs", steps.map(|step| to_json(&step.input)).collect(), inputs),
    ] {
        assert_superset(&json!(actual), &json!(expected), name);
    }
    for segment in segments {
        segment.replay().unwrap();
    }
}

#[test]
fn the_bundle_opens_and_replays() {
    let incident = Incident::open(&get_fixture_path("incident.zip")).unwrap();
    let contents = &incident.about.holds;
    assert!(contents.clips > 0 && incident.events.len() > 200);
    assert_eq!((incident.clips.len(), incident.steps().count()), (contents.clips, contents.steps));
    for segment in incident.segments {
        segment.replay().unwrap();
    }
}

#[tokio::test]
async fn a_station_serves_everything_in_the_data_directory() {
    let data = copy_fixture();
    let events = "SELECT json_set(body, '$.seq', seq, '$.at', at, '$.lane', lane, '$.type', type)
                  FROM events ORDER BY bot, seq";
    let events = query_json(data.path(), events).await;
    let last_seq = events.iter().map(|event| event["seq"].as_i64()).max().unwrap();
    let clips = query_json(data.path(), "SELECT json_array(bot, started_at) FROM clips").await;
    let station = Station::start(data.path()).await;

    let mut served = Vec::new();
    for bot in BOTS {
        let page = station.get(&format!("/api/observability/events?bot={bot}&limit=1000")).await;
        let page = page["events"].as_array().unwrap().iter().cloned();
        served.extend(page.filter(|event| event["seq"].as_i64() <= last_seq));
    }
    assert_superset(&json!(served), &json!(events), "events");
    for (path, expected) in read_json_fixture("responses.json").as_object().unwrap() {
        assert_superset(&station.get(path).await, expected, path);
    }
    let clips = clips.iter().map(|clip| {
        format!("/api/perception/utterance-audio/{}/{}", clip[0].as_str().unwrap(), clip[1])
    });
    let take = ["audio?name=cat", "frame?name=cat&index=0"];
    for path in clips.chain(take.map(|file| format!("/api/perception/takes/{file}"))) {
        let response = station.request(Method::GET, &path).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path}");
    }

    assert_eq!(station.get("/api/bodylink/state?bot=rover").await["estop"], true);
    assert_eq!(station.get("/api/brain/hall/quiet").await["quiet"], true);
    for (bot, key, expected) in [
        ("orbit", "VOLUME", json!(80)),
        ("orbit", "CONV_FOLLOWUP_MS", json!(1500)),
        ("orbit", "LLM_API_KEY", json!("********")),
        ("hall", "PERCEPTION_MUTE", json!(true)),
        ("rover", "BODY_TRIM", json!("neck=2")),
    ] {
        let config = station.get(&format!("/api/config?bot={bot}")).await;
        let entry = config["entries"].as_array().unwrap().iter().find(|it| it["key"] == key);
        assert_eq!(entry.unwrap()["value"], expected, "{key}");
    }
    let tokens = read_json_fixture("tokens.json");
    for (role, status) in [("admin", 200), ("device", 403)] {
        let request = station.request(Method::GET, "/api/bots").header("x-real-ip", "192.0.2.1");
        expect(status, request.bearer_auth(tokens[role].as_str().unwrap())).await;
    }

    // The timer is overdue, so it rings at start-up.
    let stream = format!("/api/observability/stream?bot=kitchen&after={}", last_seq.unwrap());
    let mut stream = station.request(Method::GET, &stream).send().await.unwrap();
    let mut received = String::new();
    while !received.contains("turn:end") {
        received += &String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap());
    }
    assert!(received.contains("timer for check the oven"), "{received}");
    let said = station.post("/debug/say?bot=kitchen&wait=true", json!({"text": "Hello"})).await;
    let turn_id = said["turnId"].as_str().unwrap();
    let requests = format!("/api/observability/requests?bot=kitchen&turnId={turn_id}");
    assert!(station.get(&requests).await.to_string().contains("what is 12 times 7"));
}

#[tokio::test]
async fn an_unparsable_event_fails_no_query_and_no_start() {
    let data = copy_fixture();
    let corrupt = "UPDATE events SET body = iif(seq % 2, '{\"kind\":\"unknown\"}', '{\"kind\":')
                   WHERE bot = 'orbit' AND type IN ('turn:end', 'llm:done', 'memory:grounding')
                   RETURNING json(seq)";
    let corrupted = query_json(data.path(), corrupt).await;
    let station = Station::start(data.path()).await;
    let events = station.get("/api/observability/events?limit=1000").await;
    let events = events["events"].as_array().unwrap();
    let unreadable = events.iter().filter(|event| event["type"] == "journal:unreadable");
    assert_eq!(unreadable.count(), corrupted.len());

    let (from, to) = (events[0]["at"].as_i64().unwrap(), &events.last().unwrap()["at"]);
    let turn_id = events.iter().find_map(|event| event["turnId"].as_str()).unwrap();
    for path in [
        "events?q=dog".into(),
        format!("requests?turnId={turn_id}"),
        format!("health?from={from}&to={}", from + 600_000),
        format!("experience?from={from}&to={}", from + 600_000),
        format!("incident?from={from}&to={}&format=bundle", from + 600_000),
    ] {
        let request = station.request(Method::GET, &format!("/api/observability/{path}"));
        assert_eq!(request.send().await.unwrap().status(), 200, "{path}");
    }
    station.post("/api/perception/erase", json!({"from": from, "to": to})).await;
}
