use std::{fs, path::Path};

use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};

use crate::process::{MockModel, Station, command, expect, spoken};

const EXPORT: &str = "/api/observability/incident";

/// The exit code, and all that was printed.
async fn run(dir: &Path, arguments: &[&str]) -> (i32, String) {
    let output = command().current_dir(dir).args(arguments).output().await.unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

async fn save(station: &Station, query: &str, path: &Path) -> Vec<u8> {
    let response = station.request(Method::GET, &format!("{EXPORT}?{query}")).send().await.unwrap();
    let file = response.error_for_status().unwrap().bytes().await.unwrap();
    fs::write(path, &file).unwrap();
    file.into()
}

#[tokio::test]
async fn an_incident_is_exported_replayed_and_opened_elsewhere() {
    let (data, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (station, model, dir) =
        (Station::start(data.path()).await, MockModel::start("Hi.").await, out.path());
    station.configure("", json!({"LLM_URL": model.url, "LLM_API_KEY": "sk-hidden"})).await;
    let audio = to_wav(&spoken("The kitchen window is open.").await);
    expect(200, station.request(Method::POST, "/api/perception/debug/audio").body(audio)).await;
    station.post("/debug/say?wait=true", json!({"text": "Hello."})).await;

    let incident = station.get(EXPORT).await;
    assert_eq!(incident["settings"]["LLM_URL"], model.url);
    assert_eq!(incident["anomalies"][0]["title"], "Speech was ignored");
    for format in ["json", "md"] {
        for redact in [false, true] {
            let file =
                save(&station, &format!("format={format}&redact={redact}"), &dir.join(format))
                    .await;
            let text = String::from_utf8(file).unwrap();
            assert_eq!(
                ["Hello.", "kitchen", "sk-hidden"].map(|word| text.contains(word)),
                [true, !redact, false]
            );
        }
    }
    expect(400, station.request(Method::GET, &format!("{EXPORT}?format=pdf"))).await;
    let bundle = save(&station, "format=bundle", &dir.join("a.bundle")).await;
    save(&station, "format=mcap", &dir.join("b.mcap")).await;

    let open =
        |file: &[u8]| station.request(Method::POST, &format!("{EXPORT}/open")).body(file.to_vec());
    let opened = expect(200, open(&bundle)).await;
    assert_eq!(
        (&opened["replay"]["identical"], &opened["holds"]["clips"]),
        (&json!(true), &json!(1))
    );
    assert!(opened["clips"][0]["wav"].as_str().unwrap().starts_with("UklGR"));
    assert_eq!(opened["events"][0], incident["events"][0]);
    assert_eq!(opened["experience"]["points"][0]["cause"], "skip:not-addressed");
    expect(400, open(&bundle[..bundle.len() / 2])).await;
    station.stop().await;

    let (code, printed) = run(dir, &["replay", "."]).await;
    assert_eq!((code, printed.matches(": identical").count()), (0, 2), "{printed}");
    fs::write(dir.join("cut"), &bundle[..100]).unwrap();
    for (arguments, code, words) in [
        (&["a.bundle", "--set", "conv_always_addressed=1"][..], 1, "was never recorded"),
        (&["b.mcap", "--set", "CONV_ALWAYS_ADDRESSED=true", "--json"], 1, r#""identical": false"#),
        (&["a.bundle", "--set", "STT_SILENCE_RMS=0.1"], 2, "takes"),
        (&["a.bundle", "--set", "STT_MIN_CONFIDENCE=7"], 2, "from 0 to 1"),
        (&["a.bundle", "cut"], 2, "cut: it is truncated or corrupt"),
    ] {
        let (given, printed) = run(dir, &[&["replay"], arguments].concat()).await;
        assert!(given == code && printed.contains(words), "{arguments:?}: {given} {printed}");
    }
}

#[tokio::test]
async fn patterns_are_checked_over_the_journal_bundles_and_traces() {
    let (data, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (station, dir) = (Station::start(data.path()).await, out.path());
    station.post("/debug/hear", json!({"text": "=1+1, they said"})).await;
    station.post("/debug/say?wait=true", json!({"text": "what is 2 times 3"})).await;
    save(&station, "format=bundle", &dir.join("a.bundle")).await;
    let url = format!("http://{}", station.address);
    let (code, printed) =
        run(dir, &["check", "D;H;nskip:*;turn:end:done", "--url", &url, "--from", "-5m"]).await;
    assert!(code == 0 && printed.starts_with("valid"), "{printed}");

    let first = async || station.get("/api/observability/experience").await["points"][0].clone();
    assert_eq!(first().await["distress"], 0.3);
    let table = "half_life_ms = 1\npatience_ms = 1\n[events]\n'skip:*' = { joy = 0.5 }";
    fs::write(data.path().join("experience.toml"), table).unwrap();
    assert_eq!(first().await["joy"], 0.5);
    station.stop().await;

    let events =
        ["skip:quiet", "input:tap", "turn:start"].map(|label| json!({"at": 5, "type": label}));
    fs::write(dir.join("b.json"), json!({"events": events}).to_string()).unwrap();
    let (code, printed) =
        run(dir, &["check", "skip:*;ninput:tap;turn:start", ".", "--json", "--csv", "t.csv"]).await;
    let report: Value =
        serde_json::Deserializer::from_str(&printed).into_iter().next().unwrap().unwrap();
    assert_eq!((code, &report["result"]), (1, &json!("satisfiable")));
    assert_eq!(report["counterexample"]["brokenBy"], "+0.000 input:tap");
    assert!(
        fs::read_to_string(dir.join("t.csv"))
            .unwrap()
            .contains(r#"debug-api,"'=1+1, they said",0.000"#)
    );
    let (code, printed) = run(dir, &["check", "turn:strat", "."]).await;
    assert!(
        code == 1
            && printed.starts_with("unsatisfiable")
            && printed.contains("no trace has any turn:strat")
    );
    assert_eq!(run(dir, &["check", "H;;F", "."]).await.0, 2);
}
