use std::{fs, net::TcpListener, path::Path};

use serde_json::json;
use tempfile::tempdir;

use crate::process::{Station, command};

#[tokio::test]
async fn a_backup_of_a_running_station_opens_as_after_a_crash() {
    let (data, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    let station = Station::start(data.path()).await;
    station.configure("", json!({"VOLUME": 7})).await;
    station.post("/api/perception/memories", json!({"text": "I like plums."})).await;
    station.post("/api/brain/orbit/debug/tts-hold", json!({"hold": true})).await;
    let open = station.post("/debug/say", json!({"text": "what is 12 times 7"})).await;

    let copy = elsewhere.path().join("new/copy");
    let back_up = async |to: &Path| {
        let output = command().arg("backup").arg(to).arg("--data-dir").arg(data.path()).output();
        output.await.unwrap().status.code()
    };
    assert_eq!(back_up(&copy).await, Some(0));
    assert_eq!([back_up(&copy).await, back_up(&data.path().join("inside")).await], [Some(2); 2]);

    let restored = Station::start(&copy).await;
    assert_eq!(
        restored.get("/api/perception/memories").await["memories"][0]["text"],
        "I like plums."
    );
    assert!(restored.get("/api/config").await.to_string().contains(r#""value":7"#));
    assert_eq!(restored.post("/debug/hear", json!({"text": "hm"})).await["recorded"], true);
    let end = restored.get("/api/observability/events?type=turn:end").await["events"][0].take();
    assert_eq!((&end["turnId"], &end["state"]), (&open["turnId"], &json!("interrupted")));
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupted_backup_leaves_no_partial_copy() {
    use tokio::process::Command;

    let (data, backups) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(data.path().join("station.db"), "").unwrap();
    // Reading a pipe with no writer blocks, so the backup is still running at the signal.
    let pipe = data.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().await.unwrap().success());
    let start_backup = || {
        let mut backup = command();
        backup.arg("backup").arg(backups.path().join("copy")).arg("--data-dir").arg(data.path());
        backup.spawn().unwrap()
    };
    let list_backups =
        || Vec::from_iter(backups.path().read_dir().unwrap().flatten().map(|it| it.path()));
    for (signal, expected_count) in [("INT", 0), ("TERM", 0), ("KILL", 1)] {
        let mut backup = start_backup();
        while !list_backups().iter().any(|staging| staging.join("data/pipe").exists()) {
            assert!(backup.try_wait().unwrap().is_none());
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        let kill = format!("kill -{signal} {}", backup.id().unwrap());
        Command::new("sh").args(["-c", &kill]).status().await.unwrap();
        assert!(!backup.wait().await.unwrap().success());
        assert_eq!(list_backups().len(), expected_count, "{signal}");
    }
    fs::remove_file(pipe).unwrap();
    assert!(start_backup().wait().await.unwrap().success());
    assert_eq!(list_backups(), [backups.path().join("copy")]);
}

async fn refusal(data: &Path, port: u16, models: Option<&Path>) -> String {
    let mut station = command();
    station.args(["--port", &port.to_string(), "--data-dir"]).arg(data);
    let output = station.envs(models.map(|dir| ("MODELS_DIR", dir))).output().await.unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn a_damaged_file_is_named_with_the_remedy_and_left_as_it_is() {
    for (file, words) in [
        ("station.db", ["station.db", "station doctor"]),
        ("memory.db", ["memory database", "station doctor"]),
        ("settings.json", ["settings.json", "correct the file"]),
        ("station.toml", ["station.toml", "correct the file"]),
    ] {
        let (data, junk) = (tempdir().unwrap(), "not what it should be ".repeat(100));
        fs::write(data.path().join(file), &junk).unwrap();
        let error = refusal(data.path(), 0, None).await;
        assert!(words.iter().all(|word| error.contains(word)), "{file}: {error}");
        assert_eq!(fs::read_to_string(data.path().join(file)).unwrap(), junk);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_damaged_model_is_named_with_the_remedy_and_left_as_it_is() {
    let (data, models) = (tempdir().unwrap(), tempdir().unwrap());
    // This fetches whatever is missing.
    Station::start(data.path()).await.stop().await;
    let (real, name) = (crate::process::models(), "moonshine-base-encoder.onnx");
    for file in fs::read_dir(real.dir()).unwrap().map(Result::unwrap) {
        if file.file_name() != name {
            let file = file.path().canonicalize().unwrap();
            let link = models.path().join(file.file_name().unwrap());
            std::os::unix::fs::symlink(file, link).unwrap();
        }
    }
    fs::write(models.path().join(name), "junk").unwrap();
    let error = refusal(data.path(), 0, Some(models.path())).await;
    assert!(error.contains(name) && error.contains("replace the file"), "{error}");
    assert_eq!(fs::read_to_string(models.path().join(name)).unwrap(), "junk");
}

#[tokio::test]
async fn a_folder_or_a_port_that_cannot_be_had_is_named_with_the_remedy() {
    let (data, other) = (tempdir().unwrap(), tempdir().unwrap());
    let (station, taken) = (Station::start(data.path()).await, TcpListener::bind("127.0.0.1:0"));
    let (taken, file) = (taken.unwrap(), data.path().join("station.db"));
    for (folder, port, remedy) in [
        (data.path(), 0, "stop it, or pass another --data-dir"),
        (&file, 0, "make it writable, or pass another --data-dir"),
        (other.path(), taken.local_addr().unwrap().port(), "try --port"),
    ] {
        let error = refusal(folder, port, None).await;
        assert!(error.contains(remedy), "{error}");
    }
    assert_eq!(station.post("/debug/hear", json!({"text": "hm"})).await["recorded"], true);
    assert_ne!(data.path().join("station.lock").metadata().unwrap().len(), 0, "no reserve");
}

#[tokio::test]
async fn old_sounds_and_half_saved_files_are_cleared() {
    let data = tempdir().unwrap();
    let sound = |ms: i64| format!("debug/enrich/orbit/{ms}.wav");
    let now = runtime::Clock::system().now().0;
    let files =
        [".tmp-settings", "takes/.tmpAbCdEf/audio.wav", &sound(now - 4 * 86_400_000), &sound(now)]
            .map(|file| data.path().join(file));
    for file in &files {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "sound").unwrap();
    }
    let station = Station::start(data.path()).await;
    station.configure("", json!({"VOLUME": 7})).await;
    station.stop().await;
    assert_eq!(files.map(|file| file.exists()), [false, false, false, true]);
}

/// A limit on the size of files fails the station's writes as a full disk does, its log's too.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn conversation_goes_on_while_nothing_can_be_written_and_recording_resumes() {
    use tokio::time::{Duration, sleep, timeout};

    let (data, log) = (tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut logged = command();
    logged.env("RUST_LOG", "warn").stderr(log.reopen().unwrap());
    let station = Station::start_as(&mut logged, data.path()).await;
    let limit = async |bytes: &str| {
        let arguments = [format!("--pid={}", station.id()), format!("--fsize={bytes}:")];
        let set = tokio::process::Command::new("prlimit").args(arguments).status().await;
        assert!(set.unwrap().success());
    };
    let hear = async || station.post("/debug/hear", json!({"text": "hm"})).await["recorded"].take();
    let recording = async |wanted: bool| {
        while station.get("/healthz").await["recording"] != wanted {
            sleep(Duration::from_millis(50)).await;
        }
    };
    let recording = async |wanted| timeout(Duration::from_secs(60), recording(wanted)).await;

    limit("0").await;
    assert_eq!(hear().await, false);
    let request = json!({"text": "Remember that I like plums"});
    let answer = station.post("/debug/say?wait=true", request).await;
    assert_eq!(answer["turn"]["heard"], "Sorry, I could not remember that.");
    recording(false).await.unwrap();
    limit("unlimited").await;
    hear().await;
    recording(true).await.unwrap();

    // There is room for the log, but not for a page of the database.
    limit("4000").await;
    let answer = station.post("/debug/say?wait=true", json!({"text": "what is 2 times 7"})).await;
    assert_eq!(
        (&answer["turn"]["heard"], &answer["recorded"]),
        (&json!("That is 14."), &json!(false))
    );
    station.post("/api/bodylink/estop", json!({"on": true})).await;
    let mut doctor = command();
    doctor.args(["doctor", "--url", &format!("http://{}", station.address), "--data-dir"]);
    let no_models = tempdir().unwrap();
    let findings = doctor.arg(data.path()).env("MODELS_DIR", no_models.path()).output().await;
    let findings = String::from_utf8(findings.unwrap().stdout).unwrap();
    assert!(findings.contains("recording resumes by itself"), "{findings}");

    limit("unlimited").await;
    recording(true).await.unwrap();
    station.stop().await;
    let log = fs::read_to_string(log).unwrap();
    assert_eq!(log.matches("nothing is being recorded").count(), 1, "{log}");
    let station = Station::start(data.path()).await;
    assert_eq!(station.get("/api/bodylink/state").await["estop"], true);
    let gaps = station.get("/api/observability/events?type=journal:gap").await;
    assert_eq!(gaps["events"].as_array().unwrap().len(), 2, "{gaps}");
}

#[cfg(unix)]
#[tokio::test]
async fn a_short_soak_loses_and_leaks_nothing() {
    for (trial, count, lines) in [("crashes", "3", 3), ("reconnects", "30", 5), ("turns", "60", 2)]
    {
        let output = command().args(["soak", trial, "--count", count]).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(String::from_utf8(output.stdout).unwrap().matches("PASS").count(), lines);
    }
}
