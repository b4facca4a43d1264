//! Each check, failing for its real cause.

use std::{fs, net::TcpListener, path::Path, process::Stdio, time::SystemTime};

use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{
    process::{MockModel, Station, command},
    providers::refusing_server,
};

/// Port 0 is always free.
const NO_STATION: &str = "127.0.0.1:0";

struct Findings(Value);

async fn doctor(data: &Path, address: &str, variables: &[(&str, &str)]) -> Findings {
    let mut doctor = command();
    doctor.args(["doctor", "--json", "--url", &format!("http://{address}"), "--data-dir"]);
    let output = doctor.arg(data).envs(variables.iter().copied()).output().await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some((report["totals"]["fail"] != 0).into()), "{report:#}");
    Findings(report)
}

impl Findings {
    #[track_caller]
    fn has(&self, status: &str, check: &str, words: &str) -> &Self {
        let fits = |found: &Value| {
            let said = format!("{} {}", found["detail"], found["remedy"]);
            found["status"] == status && found["check"] == check && said.contains(words)
        };
        assert!(self.0["checks"].as_array().unwrap().iter().any(fits), "{check}: {:#}", self.0);
        self
    }
}

fn listing(dir: &Path) -> Vec<(String, u64, SystemTime)> {
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().unwrap();
        (entry.file_name().into_string().unwrap(), file.len(), file.modified().unwrap())
    };
    let mut files = Vec::from_iter(fs::read_dir(dir).unwrap().flatten().map(describe));
    files.sort();
    files
}

#[tokio::test]
async fn a_fresh_machine_only_lacks_models_and_nothing_is_made() {
    let home = tempdir().unwrap();
    let models = home.path().join("models");
    let variables = [("MODELS_DIR", models.to_str().unwrap()), ("LLM_MODEL", "135M")];
    let findings = doctor(&home.path().join("data"), NO_STATION, &variables).await;
    for check in
        ["voice detector", "built-in recogniser", "built-in voice", "language model (orbit)"]
    {
        findings.has("warn", check, "station models");
    }
    assert_eq!((&findings.0["ok"], listing(home.path())), (&json!(true), Vec::new()));
}

#[tokio::test]
async fn broken_files_and_a_taken_port_are_named() {
    let (data, taken) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let damaged = "station.db memory.db silero_vad.onnx moonshine-base-encoder.onnx \
        moonshine-base-decoder.onnx moonshine-base-tokenizer.json";
    for name in damaged.split(' ') {
        fs::write(data.path().join(name), "This is not what it should be. ".repeat(9)).unwrap();
    }
    let settings = "DATA_MAX_MB = 10000000\nBODY_PROFILE = 'no-such.toml'\nTTS_VOICE = 'no-such.onnx'\n\
        STT_LANGUAGE = 'de'\nSTT_API_KEY = 'k'\n[mcp.home]\ncommand = './no-such'\nallow = {}";
    fs::write(data.path().join("station.toml"), settings).unwrap();
    fs::create_dir(data.path().join("espeak-ng-0.2-data")).unwrap();
    let (before, models) = (listing(data.path()), [("MODELS_DIR", data.path().to_str().unwrap())]);
    doctor(data.path(), &taken.local_addr().unwrap().to_string(), &models)
        .await
        .has("fail", "database", "restore a backup")
        .has("fail", "memories", "not a database")
        .has("warn", "disk", "lower DATA_MAX_MB")
        .has("warn", "settings", "STT_API_KEY is not used")
        .has("warn", "voice detector", "replace the file")
        .has("fail", "built-in recogniser", "replace the file")
        .has("warn", "recogniser (orbit)", "only English")
        .has("fail", "voice (orbit)", "no-such.onnx")
        .has("fail", "body profile (orbit)", "no-such.toml")
        .has("fail", "MCP server home", "cannot run ./no-such")
        .has("fail", "port", "is in use");
    assert_eq!(listing(data.path()), before);

    fs::write(data.path().join("station.toml"), "VOLUM = 3").unwrap();
    doctor(data.path(), NO_STATION, &[]).await.has("fail", "settings", "the nearest is VOLUME");
    let file = data.path().join("station.db");
    doctor(&file, NO_STATION, &models).await.has("fail", "data folder", "cannot be written");
}

#[tokio::test]
async fn each_engine_is_tried_without_its_second() {
    let (data, broken) = (tempdir().unwrap(), refusing_server().await);
    let second = MockModel::start("Hello.").await;
    let mut variables =
        vec![("LLM_FALLBACK_URL", &*second.url), ("MODELS_DIR", data.path().to_str().unwrap())];
    variables.extend(
        ["LLM_URL", "STT_URL", "TTS_URL", "PERCEPTION_ENRICH_URL"].map(|url| (url, &*broken)),
    );
    doctor(data.path(), NO_STATION, &variables)
        .await
        .has("fail", "language model (orbit)", "check LLM_API_KEY")
        .has("pass", "second language model (orbit)", "Hello.")
        .has("fail", "recogniser (orbit)", "check STT_API_KEY")
        .has("fail", "voice (orbit)", "check TTS_API_KEY")
        .has("fail", "audio model (orbit)", "check PERCEPTION_ENRICH_API_KEY");
}

#[tokio::test]
async fn a_running_station_is_asked_about_its_peers_and_bodies() {
    let (data, no_models) = (tempdir().unwrap(), tempdir().unwrap());
    let station = Station::start(data.path()).await;
    let mut mock = command();
    mock.args(["mock", "--url", &format!("http://{}", station.address)]).stdout(Stdio::piped());
    let mut mock = mock.spawn().unwrap();
    let mut log = BufReader::new(mock.stdout.take().unwrap()).lines();
    while !log.next_line().await.unwrap().unwrap().contains("connected") {}
    station.post("/debug/event", json!({"event": "tap", "bot": "other"})).await;
    station.post("/api/bodylink/estop?bot=other", json!({"on": true})).await;
    doctor(data.path(), &station.address, &[("VOLUME", "5")])
        .await
        .has("pass", "recogniser (orbit)", "morning")
        .has("pass", "database", "intact")
        .has("pass", "peers (orbit)", "body and face")
        .has("pass", "body (orbit)", "answers in")
        .has("warn", "body (other)", "emergency stop")
        .has("warn", "running settings", "VOLUME");

    mock.kill().await.unwrap();
    while station.get("/api/bodylink/state").await["output"] != "offline" {}
    let quick = [("MODELS_DIR", no_models.path().to_str().unwrap())];
    doctor(data.path(), &station.address, &quick).await.has("fail", "body (orbit)", "offline").has(
        "warn",
        "peers (orbit)",
        "face has gone",
    );
    let elsewhere = refusing_server().await;
    doctor(data.path(), &elsewhere["http://".len()..], &quick)
        .await
        .has("fail", "station", "--url");

    station.stop().await;
    doctor(data.path(), NO_STATION, &quick).await.has("pass", "database", "intact");
}
