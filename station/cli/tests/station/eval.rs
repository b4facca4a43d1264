use std::fs;

use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};

use crate::process::{Station, command, expect, spoken};

#[tokio::test]
async fn eval_scores_speech_stops_noise_and_echo() {
    let dir = tempfile::tempdir().unwrap();
    let write =
        |name: &str, samples: &[f32]| fs::write(dir.path().join(name), to_wav(samples)).unwrap();
    let eval = |extra: &[&str]| {
        let mut eval = command();
        eval.current_dir(dir.path()).args(["eval", ".", "--data-dir", ".", "--earshot"]);
        eval.args(extra).output()
    };
    let refused = eval(&[]).await.unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8(refused.stderr).unwrap().contains("manifest.tsv"));

    write("light.wav", &spoken("Please turn on the kitchen light.").await);
    write("stop.wav", &spoken("Stop!").await);
    // As macOS may store the name.
    write("hu\u{308}m.wav", &Vec::from_iter((0..32_000).map(|at| 0.2 * (at as f32 * 0.05).sin())));
    write(
        "room.wav",
        &Vec::from_iter((0..800).map(|at| (at as f32).powi(2).sin() * 0.99_f32.powi(at))),
    );
    let manifest = "file\ttext\tnote\nlight.wav\tplease turn on the bathroom light\n\
        stop.wav\tstop\nhüm.wav\ta motor\tnoise\n";
    fs::write(dir.path().join("manifest.tsv"), manifest).unwrap();
    let output = eval(&["--json", "--room", "room.wav"]).await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let (folder, share) = (&report["folders"][0], |count, of| json!({"count": count, "of": of}));
    assert_eq!(folder["clips"][0]["wordError"], share(1, 6));
    assert_eq!(folder["stopRecall"], share(1, 1));
    assert_eq!(folder["falseTurns"], share(0, 1));
    assert_eq!(report["echo"]["survived"], share(20, 20));
    assert_eq!(report["echo"]["stopRecall"], share(1, 1));
}

#[tokio::test]
async fn a_sweep_trades_delay_against_cut_offs_over_folders_takes_and_clips() {
    let dir = tempfile::tempdir().unwrap();
    let (first, second) = (spoken("Turn on the light.").await, spoken("Open the door.").await);
    let wav = to_wav(&[first, vec![0.0; 12_000], second].concat());
    let station = Station::start(dir.path()).await;
    expect(200, station.request(Method::POST, "/api/perception/debug/audio").body(wav.clone()))
        .await;
    station.stop().await;

    let (words, take) = ("turn on the light open the door", dir.path().join("takes/door"));
    fs::create_dir_all(&take).unwrap();
    fs::write(take.join("audio.wav"), wav).unwrap();
    fs::write(take.join("manifest.tsv"), format!("file\ttext\naudio.wav\t{words}")).unwrap();
    let description = json!({
        "format": 1, "bot": "orbit", "captured": true, "startedAt": 0, "endedAt": 5000,
        "durationMs": 5000, "settings": {}, "heard": [], "snapshots": [], "frames": [],
        "truth": [{"text": "turn on the light", "startMs": 0, "endMs": 1000}],
    });
    fs::write(take.join("take.json"), description.to_string()).unwrap();
    let sweep = async |arguments: &str| {
        let mut sweep = command();
        sweep.current_dir(dir.path()).args(["sweep", "--data-dir", ".", "--earshot", "--json"]);
        let output = sweep.args(arguments.split(' ')).output().await.unwrap();
        let problem = String::from_utf8(output.stderr).unwrap();
        serde_json::from_slice::<Value>(&output.stdout).expect(&problem)["rows"].take()
    };

    let rows =
        sweep("takes/door --set STT_ENDPOINT_MS=300,2000 --set STT_HOLD_MS=2000 --plot p.svg")
            .await;
    assert_eq!([&rows[0]["cutOff"]["count"], &rows[1]["cutOff"]["count"]], [1, 0], "{rows}");
    assert!(rows[0]["delayMs"].as_u64() < rows[1]["delayMs"].as_u64(), "{rows}");
    assert!(fs::read_to_string(dir.path().join("p.svg")).unwrap().contains("300 / 2000"));
    let rows = sweep("--takes --set STT_MIN_CONFIDENCE=0..1:1 --set STT_ENDPOINT_MS=300").await;
    let errors = |row: &Value| json!([row["missed"]["count"], row["falseTurns"]]);
    assert_eq!([errors(&rows[0]), errors(&rows[1])], [json!([0, 1]), json!([1, 0])], "{rows}");
    let rows = sweep("--clips 1 --set STT_HOLD_MS=1300").await;
    assert_eq!((&rows[0]["turns"], &rows[0]["falseTurns"]), (&json!(1), &Value::Null));
}
