use std::{process::Stdio, time::Duration};

use perception::audio::{rms, to_wav};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use tempfile::tempdir;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use crate::process::{Station, command, expect, spoken};

struct Peer {
    _child: Child,
    log: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        Self { log: BufReader::new(child.stdout.take().unwrap()).lines(), _child: child }
    }

    async fn logs(&mut self, wanted: &str) -> String {
        loop {
            let line = self.log.next_line().await.unwrap().expect("the peer keeps running");
            if line.contains(wanted) {
                return line;
            }
        }
    }
}

async fn body_reaches(station: &Station, pointer: &str, value: Value) {
    let reached = async {
        while station.get("/api/bodylink/state").await.pointer(pointer) != Some(&value) {}
    };
    tokio::time::timeout(Duration::from_secs(60), reached).await.expect(pointer);
}

#[tokio::test]
async fn look_left_moves_a_mock_and_the_stop_and_its_absence_outlive_a_restart() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let url = format!("http://{}", station.address);
    let mut mock = Peer::start(command().args(["mock", "--url", &url, "--set", "foot=-10"]));
    mock.logs("connected").await;
    let answer = station.post("/debug/say?wait=true", json!({"text": "Look left."})).await;
    assert_eq!(answer["turn"]["heard"], "Okay.");
    assert!(mock.logs(" move ").await.contains(r#""foot":{"degrees":45.0"#));
    body_reaches(&station, "/parts/foot/degrees", json!(45.0)).await;

    let face = station.post("/api/brain/orbit/debug/face", json!({"expression": "sad"})).await;
    assert_eq!((&face["shown"], &face["output"]), (&json!("sad"), &json!("device")));
    assert_eq!(station.get("/api/bodylink/health-check").await["sent"], 20);
    let raw = json!({"parts": {"neck": {"pulseUs": 500}}});
    let moved = station.post("/api/bodylink/command", raw.clone()).await;
    assert_eq!((&moved["targets"], &moved["clamped"]), (&json!({"neck": -60.0}), &json!(["neck"])));
    station.post("/api/bodylink/estop", json!({"on": true})).await;
    mock.logs(" stop ").await;
    station.stop().await;

    let station = Station::start(data.path()).await;
    assert_eq!(station.get("/api/bodylink/holder").await["holder"], "estop");
    station.post("/api/bodylink/estop", json!({"on": false})).await;
    let refused =
        expect(409, station.request(Method::POST, "/api/bodylink/command").json(&raw)).await;
    assert_eq!(refused["error"], "the body is offline");
}

#[tokio::test]
async fn the_example_peer_takes_a_command_with_no_model() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/lamp.mjs");
    let url = format!("ws://{}/ws/peer", station.address);
    let mut lamp = Peer::start(Command::new("node").args([example, &url]));
    lamp.logs("connected").await;
    let on = json!({"name": "set_lamp", "arguments": {"on": true}});
    assert_eq!(station.post("/api/bodylink/peer-command", on).await["ok"], true);
    lamp.logs("the lamp is on").await;
    let unknown =
        station.request(Method::POST, "/api/bodylink/peer-command").body(r#"{"name": "move"}"#);
    assert!(expect(404, unknown).await["error"].as_str().unwrap().contains("lamp has [set_lamp]"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_serial_body_is_set_up_live_and_remembers_where_it_was() {
    let data = tempdir().unwrap();
    let profile = data.path().join("arm.toml");
    std::fs::write(&profile, "driver = 'firmata'\n[joints.arm]\nmin = -90\nmax = 90\nchannel = 9")
        .unwrap();
    let mut bus = Peer::start(command().args(["mock", "--serial", "--profile"]).arg(&profile));
    let port = bus.logs("/dev/").await;
    let station = Station::start(data.path()).await;
    expect(400, station.request(Method::PATCH, "/api/config").json(&json!({"BODY_PORT": port})))
        .await;
    station.configure("", json!({"BODY_PORT": port, "BODY_PROFILE": profile})).await;
    body_reaches(&station, "/output", json!("device")).await;
    station.post("/api/bodylink/play", json!({"steps": [{"part": "arm", "degrees": 20}]})).await;
    body_reaches(&station, "/moving", json!(false)).await;
    station.stop().await;

    let station = Station::start(data.path()).await;
    let arm = station.get("/api/bodylink/state").await["parts"]["arm"].take();
    assert_eq!((&arm["degrees"], &arm["estimated"]), (&json!(20.0), &json!(true)));
}

async fn start_slow_move(station: &Station) {
    let step = json!({"part": "foot", "degrees": 90, "durationMs": 60_000});
    station.post("/api/bodylink/play", json!({"steps": vec![step; 5]})).await;
}

#[tokio::test]
async fn a_stop_over_unbroken_speech_is_spotted_and_the_speech_alone_halts_nothing() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let text = "The morning train from the coast was running more than an hour late again today";
    let (mut radio, stop) = (spoken(text).await, spoken("Stop!").await);
    let gain = rms(&stop) / rms(&radio) / 8.0;
    radio.iter_mut().for_each(|sample| *sample *= gain);
    let mut mixed = radio.clone();
    mixed[24_000..].iter_mut().zip(stop).for_each(|(sample, stop)| *sample += stop);

    start_slow_move(&station).await;
    for (samples, expected_moving) in [(radio, true), (mixed, false)] {
        let feed = station.request(Method::POST, "/api/perception/debug/audio?realtime=true");
        expect(200, feed.body(to_wav(&samples))).await;
        assert_eq!(station.get("/api/bodylink/state").await["moving"], expected_moving);
    }
    let stops = station.get("/api/observability/events?type=body:stop").await;
    assert!(stops["events"][0]["why"].as_str().unwrap().contains("STT_STOP_SCORE"), "{stops}");
}

#[tokio::test]
async fn a_durable_emergency_stop_and_the_virtual_pose_outlive_a_crash() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    station.post("/api/bodylink/command", json!({"parts": {"foot": {"degrees": 20}}})).await;
    body_reaches(&station, "/parts/foot/degrees", json!(20.0)).await;
    let mut report = json!({});
    while report["durable"] != true {
        report = station.post("/api/bodylink/estop", json!({"on": true})).await;
    }
    assert_eq!(report["held"], true);
    station.kill().await;

    let station = Station::start(data.path()).await;
    let state = station.get("/api/bodylink/state").await;
    assert_eq!([&state["estop"], &state["held"]], [true, true]);
    assert_eq!(state["parts"]["foot"]["degrees"], 20.0);
}

#[tokio::test]
async fn an_emergency_stop_that_cannot_be_saved_halts_the_body_and_says_so() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    start_slow_move(&station).await;
    let options = SqliteConnectOptions::new().filename(data.path().join("station.db"));
    let mut connection = options.connect().await.unwrap();
    sqlx::query("BEGIN IMMEDIATE").execute(&mut connection).await.unwrap();
    let report = station.post("/api/bodylink/estop", json!({"on": true})).await;
    assert_eq!([&report["moving"], &report["held"], &report["durable"]], [false, true, false]);
    assert!(report["saveError"].is_string());
}

#[tokio::test]
async fn patching_the_same_profile_path_reloads_it() {
    let data = tempdir().unwrap();
    let (station, profile) = (Station::start(data.path()).await, data.path().join("arm.toml"));
    for max in [30.0, 45.0] {
        std::fs::write(&profile, format!("joints.arm = {{ min = 0, max = {max} }}")).unwrap();
        station.configure("", json!({"BODY_PROFILE": profile})).await;
        assert_eq!(station.get("/api/bodylink/state").await["parts"]["arm"]["max"], max);
    }
}
