use reqwest::Method;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::process::{MockModel, Station, command, expect};

fn entry<'a>(config: &'a Value, key: &str) -> (&'a Value, &'a Value) {
    let entry = config["entries"].as_array().unwrap().iter().find(|entry| entry["key"] == key);
    (&entry.unwrap()["value"], &entry.unwrap()["source"])
}

#[tokio::test]
async fn injections_answer_with_the_decision_and_reach_the_timeline() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let sum = station.post("/debug/say?wait=true", json!({"text": "what is 12 times 7"})).await;
    assert_eq!(
        (&sum["verdict"], &sum["turn"]["heard"]),
        (&json!("turn:start"), &json!("That is 84."))
    );
    assert_eq!((&sum["output"], &sum["recorded"]), (&json!("virtual"), &json!(true)));

    let hello = json!({"bot": "Desk", "text": "hello"});
    let heard = station.post("/debug/hear", hello.clone()).await;
    assert_eq!(
        (&heard["verdict"], &heard["created"]),
        (&json!("skip:not-addressed"), &json!(true))
    );
    station.post("/api/brain/desk/debug/event", json!({"event": "tap"})).await;
    assert_eq!(station.get("/api/brain/desk/listening").await["listening"], true);
    for (tier, verdict) in [("shaky", "skip:low-confidence"), ("garbage", "skip:garbage")] {
        let heard =
            station.post("/debug/hear?bot=desk", json!({"text": "hi", "confTier": tier})).await;
        assert_eq!(heard["verdict"], verdict);
    }
    assert_eq!(station.post("/api/brain/desk/quiet", json!({"on": true})).await["quiet"], true);
    assert_eq!(station.post("/debug/hear", hello).await["verdict"], "skip:quiet");
    let speak = station.request(Method::POST, "/api/brain/desk/speak").body(r#"{"text": "Hi."}"#);
    expect(409, speak).await;

    let first =
        station.get("/api/observability/events?bot=desk&type=skip:*&from=-15m&to=&limit=1").await;
    assert_eq!(first["events"][0]["utteranceId"], heard["utteranceId"]);
    assert_eq!(first["events"][0]["via"], "debug-api");
    let rest = format!("/api/observability/events?bot=desk&type=skip:*&after={}", first["next"]);
    assert_eq!(station.get(&rest).await["events"].as_array().unwrap().len(), 3);

    let stream = station.request(Method::GET, "/api/observability/stream?bot=desk&type=skip:*");
    let mut stream =
        stream.header("last-event-id", first["next"].to_string()).send().await.unwrap();
    let mut text = String::new();
    while !text.contains("skip:quiet") {
        text += std::str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert!(!text.contains("skip:not-addressed"));
    station.stop().await;
}

#[tokio::test]
async fn bad_requests_are_told_why_and_change_nothing() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let long = json!({"text": "a".repeat(8001)}).to_string();
    for (method, path, body, status, why) in [
        ("POST", "/debug/say?bot=new", r#"{"txt": "hi"}"#, 400, "unknown field `txt`"),
        ("POST", "/debug/say", "", 400, "missing field `text`"),
        ("POST", "/debug/say", "text=hi", 400, "not a JSON object"),
        ("POST", "/debug/say", &long, 400, "8000"),
        ("POST", "/debug/say?wiat=true", r#"{"text": "hi"}"#, 400, "unknown field `wiat`"),
        ("POST", "/api/brain/a.b/debug/say", r#"{"text": "hi"}"#, 400, "not a bot name"),
        ("POST", "/debug/say?bot=a", r#"{"bot": "b", "text": "hi"}"#, 400, "name one bot"),
        ("POST", "/debug/event", r#"{"event": "poke"}"#, 400, "`face-arrival`"),
        ("POST", "/debug/hear", r#"{"text": "a", "startedAt": 9, "endedAt": 1}"#, 400, "after"),
        ("POST", "/transcribe", "not audio", 400, "cannot read this file as audio"),
        ("GET", "/api/brain/nobody/conversation", "", 404, "the known ones are orbit"),
        ("GET", "/api/observability/events?from=noon", "", 400, "not a time"),
        ("GET", "/api/perception/utterance-audio/orbit/1", "", 404, "no clip"),
        ("GET", "/debug/say", "", 405, "does not take GET"),
        ("GET", "/nowhere", "", 404, "openapi.json"),
        ("PATCH", "/api/config", r#"{"VOLUME": 50, "WAKE_NAM": "x"}"#, 400, "nearest is WAKE_NAME"),
        ("PATCH", "/api/config?bot=new", r#"{"VOLUME": 101}"#, 400, "from 0 to 100"),
    ] {
        let request = station.request(method.parse().unwrap(), path).body(body.to_string());
        let error = expect(status, request).await["error"].take();
        assert!(error.as_str().unwrap().contains(why), "{path}: {error}");
    }
    assert_eq!(station.get("/api/bots").await["bots"].as_array().unwrap().len(), 1);
    assert_eq!(entry(&station.get("/api/config").await, "VOLUME").0, 100);

    let second = command().args(["--port", "0", "--data-dir"]).arg(data.path()).output().await;
    assert!(String::from_utf8(second.unwrap().stderr).unwrap().contains("another station"));
}

#[tokio::test]
async fn every_route_refuses_other_sites() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    for (method, path) in station.routes().await {
        let request = || station.request(method.clone(), &path);
        expect(403, request().header("origin", "https://example.com")).await;
        expect(403, request().header("origin", "null")).await;
        expect(403, request().header("host", "localhost.example.com")).await;
        expect(403, request().header("sec-fetch-site", "cross-site")).await;
    }
    let own = format!("http://{}", station.address);
    expect(200, station.request(Method::GET, "/api/bots").header("origin", own)).await;
}

#[tokio::test]
async fn history_and_settings_outlive_a_restart_and_keys_and_bots_stay_apart() {
    let (model, other) = (MockModel::start("Hi.").await, MockModel::start("Yo.").await);
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let config =
        station.configure("", json!({"LLM_URL": model.url, "LLM_API_KEY": "s3cret"})).await;
    station.configure("?bot=desk", json!({"LLM_URL": other.url})).await;
    station.post("/debug/say?wait=true", json!({"text": "I like plums."})).await;
    station.stop().await;

    let station = Station::start(data.path()).await;
    station.post("/debug/say?wait=true", json!({"text": "What do I like?"})).await;
    let (key, messages) = model.last().await;
    assert!(key.as_deref() == Some("Bearer s3cret") && messages.contains("plums"));
    station.post("/debug/say?wait=true&bot=desk", json!({"text": "Hello."})).await;
    let (key, messages) = other.last().await;
    assert!(key.is_none() && !messages.contains("plums"));

    station.post("/api/brain/orbit/session/end", json!({})).await;
    station.post("/debug/say?wait=true", json!({"text": "And now?"})).await;
    assert!(!model.last().await.1.contains("plums"));
    let desk = station.get("/api/config?bot=desk").await;
    assert_eq!(entry(&desk, "LLM_URL"), (&json!(other.url), &json!("bot")));
    assert!(!format!("{config}{desk}").contains("s3cret"));
    station.stop().await;
    for file in data.path().read_dir().unwrap().map(|file| file.unwrap().path()) {
        let leaks = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("s3cret");
        assert_eq!(leaks, file.ends_with("settings.json"), "{file:?}");
    }
}
