use std::{fs, path::Path};

use brain::{Brain, Effect, Event, Input, Kept, Rules, Typed, Via};
use monitoring::{Journal, Recorder};
use runtime::Clock;
use serde_json::{Value, json};
use tempfile::tempdir;
use vocabulary::{BotId, ChatEvent, UtteranceId};

use crate::process::{Station, command};

const HOUR_MS: u32 = 3_600_000;

fn turn(id: u32, state: &str, why: &str, first_audio_ms: u32) -> Value {
    let timings = json!({"requestMs": 100, "commitMs": 400, "firstTokenMs": 350, "firstPieceMs": 450,
        "firstAudioMs": first_audio_ms, "totalMs": 9000});
    json!({"kind": "turnEnd", "turnId": format!("turn:{id}"), "state": state, "why": why,
        "reply": "", "heard": "", "tools": [], "timings": timings})
}

fn heard(verdict: &str) -> [Value; 2] {
    [
        json!({"kind": "transcript", "startedAt": 0, "endedAt": 0, "confidence": 0.5, "stopScore": 0}),
        json!({"kind": "verdict", "verdict": verdict, "why": "", "gate": ""}),
    ]
}

/// Two good days with 8 turns, and then a bad one with 20.
async fn record(data: &Path) {
    let mut good = Vec::from_iter((0..8).map(|id| turn(id, "done", "", 600)));
    good.extend(heard("turn:start"));
    let mut bad = Vec::from_iter((1..=18).map(|n| turn(100 + n, "done", "", 150 * n)));
    bad.extend([200, 201].map(|id| turn(id, "failed", "it said `no`\n# and <b>more</b>", 100)));
    bad.extend(
        ["turn:start", "skip:garbage", "skip:low-confidence", "skip:stale"].map(heard).concat(),
    );
    for usage in [json!({"promptTokens": 500_000, "completionTokens": 1000}), json!(null)] {
        bad.push(json!({"kind": "answered", "step": 0, "usage": usage}));
    }

    let (now, journal) =
        (Clock::system().now(), Journal::open(&data.join("station.db")).await.unwrap());
    let brain = Brain::new(now.before(72 * HOUR_MS), Rules::default(), Kept::default());
    let mut recorder = Recorder::new(journal.clone(), BotId::default(), brain);
    for (hours_ago, events) in [(72, good), (2, bad)] {
        for event in events {
            let event: Event = serde_json::from_value(event).unwrap();
            recorder.handle(now.before(hours_ago * HOUR_MS), Input::Note(event));
        }
    }
    journal.flush().await;
}

#[tokio::test]
async fn the_report_compares_flags_and_links_and_adds_to_a_log() {
    let data = tempdir().unwrap();
    record(data.path()).await;
    let station = Station::start(data.path()).await;
    station.configure("", json!({"HEALTH_PRICE_IN": 2, "HEALTH_PRICE_OUT": 10})).await;
    let report = async |arguments: &[&str]| {
        let url = format!("http://{}", station.address);
        let done =
            command().args(["report", "--url", &url]).args(arguments).output().await.unwrap();
        (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap())
    };

    let json: Value = report(&["--json"]).await.1.parse().unwrap();
    let (measures, worst) =
        (json["bots"][0]["measures"].as_array().unwrap(), &json["bots"][0]["worst"]);
    for (key, value, baseline, trouble) in [
        ("turns", 20.0, Some(4.0), false),
        ("failed", 10.0, Some(0.0), true),
        // Half of only four utterances is not yet a trend.
        ("unclear", 50.0, Some(0.0), false),
        ("model_p50", 250.0, Some(250.0), false),
        ("first_audio_p50", 1200.0, Some(600.0), false),
        ("first_audio_p95", 2550.0, Some(600.0), true),
        ("unmetered", 1.0, Some(0.0), false),
        ("cost", 1.01, Some(0.0), false),
    ] {
        let row = measures.iter().find(|row| row["key"] == key).unwrap();
        let given = (&row["value"], row["baseline"].as_f64().map(f64::round), &row["trouble"]);
        assert_eq!(given, (&json!(value), baseline, &json!(trouble)), "{key}");
    }
    let ids = Vec::from_iter(worst.as_array().unwrap().iter().map(|turn| &turn["turnId"]));
    assert_eq!(ids, ["turn:200", "turn:201", "turn:118", "turn:117", "turn:116"]);

    let log = data.path().join("health.md");
    fs::write(&log, "My notes").unwrap();
    let (code, text) = report(&["--strict", "--append", log.to_str().unwrap()]).await;
    assert_eq!((code, fs::read_to_string(&log).unwrap()), (1, format!("My notes\n{text}")));
    assert!(text.contains("**Failed**: 10.0 %, over 5.0 % (`HEALTH_FAILED_PCT`)"), "{text}");
    assert!(text.contains("`it said  no  # and <b>more</b>`") && text.contains("&turn=turn:118>"));

    assert_eq!(report(&["--strict", "--from", "-1h"]).await.0, 0);
    for wrong in [["--from", "yesterday"], ["--bot", "nobody"], ["--append", "/"]] {
        assert_eq!(report(&wrong).await.0, 2, "{wrong:?}");
    }
}

/// Three turns wait 7, 8 and 9 s for a tool, five then fail, and one more is tried again.
async fn record_slow_and_failed_turns(data: &Path) {
    let start = Clock::system().now().before(HOUR_MS);
    let journal = Journal::open(&data.join("station.db")).await.unwrap();
    let brain = Brain::new(start, Rules::default(), Kept::default());
    let mut recorder = Recorder::new(journal.clone(), BotId::default(), brain);
    for id in 1..=8 {
        let tool_ms = if id <= 3 { 6000 + 1000 * id } else { 0 };
        let mut end = turn(id, if id <= 3 { "done" } else { "failed" }, "", tool_ms + 450);
        end["timings"]["firstPieceMs"] = json!(tool_ms + 450);
        end["timings"]["totalMs"] = json!(10_000);
        for (offset_ms, mut event) in [
            (100, json!({"kind": "request", "step": 1, "attempt": 1})),
            (400, json!({"kind": "toolCall", "name": "weather", "arguments": {}})),
            (tool_ms + 400, json!({"kind": "toolResult", "name": "weather"})),
            (tool_ms + 400, json!({"kind": "request", "step": 2, "attempt": 1})),
            (tool_ms + 420, json!({"kind": "firstToken", "step": 2})),
            (10_000, end),
        ] {
            event["turnId"] = json!(format!("turn:{id}"));
            let input = Input::Note(serde_json::from_value(event).unwrap());
            recorder.handle(start.after(id * 20_000 + offset_ms), input);
        }
    }
    let (now, id, via) = (start.after(200_000), UtteranceId::injected(1), Via::DebugApi);
    let typed =
        Typed { id, via, text: "Hello.".into(), confidence: 1.0, started_at: None, ended_at: None };
    for effect in recorder.handle(now, Input::Say(typed)) {
        if let Effect::Ask { request, .. } = effect {
            let event = ChatEvent::Failed { message: "429".into(), retry_after_ms: Some(100) };
            recorder.handle(now, Input::Model { request, event });
        }
    }
    journal.flush().await;
}

#[tokio::test]
async fn each_measure_has_its_worst_turn_and_a_retry_is_no_error() {
    let data = tempdir().unwrap();
    record_slow_and_failed_turns(data.path()).await;
    let station = Station::start(data.path()).await;
    let report = station.get("/api/observability/health").await;
    let get_measure =
        |key| report["measures"].as_array().unwrap().iter().find(|row| row["key"] == key).unwrap();
    for (key, expected) in
        [("first_audio_p95", "turn:3"), ("tool_p50", "turn:3"), ("failed", "turn:8")]
    {
        assert_eq!(get_measure(key)["worst"]["turnId"], expected, "{key}");
    }
    for (key, expected) in
        [("errors", 0.0), ("retries", 1.0), ("tool_p95", 9000.0), ("voice_p95", 30.0)]
    {
        assert_eq!(get_measure(key)["value"], expected, "{key}");
    }
    let slowest = json!({"label": "Tool weather", "durationMs": 9000});
    assert_eq!(report["worst"][5]["slowestStage"], slowest);
    let diagnosis = station.get("/api/observability/diagnosis?from=-2h").await;
    assert_eq!(diagnosis["latencies"]["turn:3"]["totals"][0], slowest);
}

#[tokio::test]
async fn the_metrics_have_the_stages_of_a_turn_with_a_tool() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    station.post("/debug/say?wait=true", json!({"text": "what is 12 times 7"})).await;
    let response = station.request(reqwest::Method::GET, "/metrics").send().await.unwrap();
    let metrics = response.text().await.unwrap();
    for stage in ["verdict", "model", "tool", "voice", "first_audio"] {
        let series = format!(r#"station_stage_seconds_count{{bot="orbit",stage="{stage}"}} 1"#);
        assert!(metrics.contains(&series), "{stage}: {metrics}");
    }
}
