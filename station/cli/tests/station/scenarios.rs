//! `station test`, `scenario`, `generate` and `smoke`.

use std::fs;

use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::process::{MockModel, Station, command, expect, spoken};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Returns its output, and for wrong input its error.
    async fn run(&self, code: i32, line: &str) -> String {
        let arguments = line.split(' ').map(|word| word.replace("ROOT", ROOT));
        let output = command().current_dir(&self.0).args(arguments).output().await.unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(code), "{line}\n{out}{error}");
        if code == 2 { error } else { out }
    }

    async fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.run(code, &format!("{line} --json")).await).unwrap()
    }
}

#[tokio::test]
async fn the_examples_pass_and_leave_traces_that_can_be_checked() {
    let folder = Folder::new();
    folder.run(0, "test ROOT/examples/scenarios --traces traces").await;
    folder.run(0, "check barge:hold;turn:start traces/conversation.json").await;
}

#[tokio::test]
async fn simulated_speech_needs_no_models_and_passes_when_the_timing_varies() {
    let (models, file) =
        (tempdir().unwrap(), format!("{ROOT}/examples/scenarios/conversation.yaml"));
    let mut test = command();
    test.env("MODELS_DIR", models.path()).args(["test", &file, "--repeat", "5"]);
    assert!(test.output().await.unwrap().status.success());
    assert_eq!(fs::read_dir(models.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn each_kind_of_expectation_can_fail_and_says_what_was_so() {
    let cases = [
        ("expect: {verdict: wake}", "turn:start"),
        ("expect: {says: goodbye}", "turn:end heard=Hello."),
        ("expect: {tool: move}", "turn:start, conv:thinking, conv:speaking, turn:end"),
        ("expect: [turn:end, turn:start]", "but one before"),
        ("expect: {event: turn:end, within: 100ms}", "turn:start, conv:thinking"),
        ("expect: {event: turn:end, after: 5s}", "it came after"),
        ("expect: {mode: idle}", "mode \"speaking\""),
        ("expect: {joints: {neck: 2}}", "neck 0"),
        ("expect: {telemetry: {speed: null}}", "not reported"),
        ("expect: {prompt: good morning}", "Hi."),
        ("never: turn:start", "turn:start"),
        ("never: {says: hello, for: 1s}", "tts:piece"),
        ("never: turn:start verdikt=wake", "no field named verdikt"),
        ("refused: quiet", "it was accepted"),
        ("gesture: juggle", "juggle"),
        ("quiet: true", "quiet:on"),
    ];
    let folder = Folder::new();
    for (index, (step, _)) in cases.iter().enumerate() {
        let start = "reply: Hello.\nnever: quiet:*\nsteps:\n  - say: Hi.";
        folder.write(&format!("{index:02}.yaml"), format!("{start}\n  - {step}\n"));
    }
    folder.write("strict.yaml", "strict: true\nsteps:\n  - say: Hi.\n  - expect: turn:start");
    let report = folder.json(1, "test . --junit out.xml").await;
    let cases = cases.map(|(_, actual)| actual).into_iter().chain(["conv:thinking"]);
    for (index, actual) in cases.enumerate() {
        let failure = &report["scenarios"][index]["failure"];
        assert!(failure["actual"].as_str().unwrap_or_default().contains(actual), "{failure}");
    }
    assert_eq!(report["scenarios"][1]["failure"]["line"], 5);
    assert_eq!(folder.read("out.xml").matches("<failure").count(), 17);
    let text = folder.run(1, "test 01.yaml --repeat 3").await;
    for part in ["01.yaml:5, in 3 of 3 runs", "expected: turn:end heard~\"goodbye\"", "tts:start"] {
        assert!(text.contains(part), "{text}");
    }
}

#[tokio::test]
async fn a_mistake_names_its_line_and_nothing_runs() {
    let folder = Folder::new();
    for (step, line, cause) in [
        ("sya: Hi.", 3, "sya"),
        ("expect:\n      mode: idle\n      withn: 1s", 5, "withn"),
        ("expect:\n    - wake\n    - turn:strat", 5, "the nearest is turn:start"),
        ("expect: {verdict: turn:end}", 3, "not a verdict"),
        ("expect: {within: 1s}", 3, "nothing to expect"),
        ("never: turn:end:dnoe", 3, "dnoe"),
        ("wait: 5", 3, "not a time"),
        ("set:\n      VOLUME: 5\n      WAKE_NAM: x", 5, "the nearest is WAKE_NAME"),
        ("set: {VOLUME: 500}", 3, "VOLUME takes"),
        ("mock: rovr", 3, "rovr"),
        ("audio: gone.wav", 3, "gone.wav"),
    ] {
        folder.write("a.yaml", format!("steps:\r\n  - tap\r\n  - {step}\r\n"));
        let error = folder.run(2, "test a.yaml").await;
        assert!(error.contains(&format!("a.yaml:{line}: ")) && error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_recording_is_heard_by_the_real_models() {
    let folder = Folder::new();
    folder.write("hello.wav", to_wav(&spoken("What is the weather like today?").await));
    folder.write("a.yaml", "steps: [tap, audio: hello.wav, expect: turn:start text~weather]");
    folder.run(0, "test a.yaml").await;
}

#[tokio::test]
async fn generated_scenarios_cover_every_transition_and_pass() {
    let folder = Folder::new();
    let coverage = folder.json(0, "generate --out .").await;
    assert_eq!(coverage["transitions"]["covered"], coverage["transitions"]["found"]);
    assert_eq!((&coverage["unexploredStates"], &coverage["races"]), (&json!(0), &json!([])));
    let passed = format!("\n{} passed", coverage["scenarios"]);
    assert!(folder.run(0, "test .").await.contains(&passed));

    folder.write("mine.yaml", "steps: [tap]");
    folder.run(0, "generate --out . --depth 2 --walks 0 --sample 3").await;
    assert_eq!(folder.json(0, "test .").await["passed"], 4);
    folder.run(0, "generate --out . --depth 2 --walks 0").await;
    assert!(folder.json(1, "test . --set brainVoiceStop=false").await["failed"] != 0);
}

#[tokio::test]
async fn a_live_run_leaves_the_station_as_it_was() {
    let (data, folder) = (tempdir().unwrap(), Folder::new());
    let station = Station::start(data.path()).await;
    let live = format!("--url http://{} --slack 1min", station.address);
    station.configure("?bot=mine", json!({"VOLUME": 7})).await;
    let look = async || {
        let paths = ["/api/config", "/api/config?bot=mine", "/api/observability/events"];
        futures::future::join_all(paths.map(|path| station.get(path))).await
    };
    let before = look().await;

    folder.run(0, &format!("test ROOT/examples/scenarios/aircraft_gear.yaml {live}")).await;
    let steps =
        "[say: Hi., reply: {fail: temporary}, expect: error:llm, reply: Hi., expect: {says: hi}]";
    folder.write("a.yaml", format!("settings: {{volume: 50, WAKE_NAME: comet}}\nsteps: {steps}"));
    folder.run(0, &format!("test a.yaml {live} --bot mine")).await;
    let smoke = folder.json(0, &format!("smoke {live}")).await;
    assert_eq!(smoke["checks"].as_array().unwrap().len(), 3);
    assert_eq!(look().await, before);
}

#[tokio::test]
async fn an_incident_becomes_a_scenario_that_repeats_it() {
    let (data, folder) = (tempdir().unwrap(), Folder::new());
    let (station, model) = (Station::start(data.path()).await, MockModel::start("Yes.").await);
    station.configure("", json!({"LLM_URL": model.url, "WAKE_NAME": "comet"})).await;
    station.post("/debug/hear", json!({"text": "Orbit, hello."})).await;
    station.post("/debug/hear?wait=true", json!({"text": "Comet, are you there?"})).await;
    let audio = to_wav(&spoken("What is the weather like today?").await);
    let feed = "/api/perception/debug/audio?realtime=true&wait=true";
    expect(200, station.request(Method::POST, feed).body(audio)).await;
    let bundle = station.request(Method::GET, "/api/observability/incident?format=bundle");
    folder.write("a.bundle", bundle.send().await.unwrap().bytes().await.unwrap());

    folder.run(0, "scenario a.bundle --out a.yaml").await;
    let yaml = folder.read("a.yaml");
    for part in
        ["comet", "skip:not-addressed", "reply: Yes.", "voice: {text: ", "What is the weather"]
    {
        assert!(yaml.contains(part), "{yaml}");
    }
    folder.run(0, "test a.yaml").await;
    folder.run(1, "test a.yaml --set WAKE_NAME=orbit").await;
    folder.run(2, "scenario a.bundle --out a.yaml").await;
}

#[tokio::test]
async fn tapped_audio_becomes_a_scenario_that_passes_and_names_its_tool_calls() {
    let (data, folder) = (tempdir().unwrap(), Folder::new());
    let station = Station::start(data.path()).await;
    let audio = to_wav(&spoken("Set a timer for five minutes.").await);
    let feed = "/api/perception/debug/audio?realtime=true&tap=true&wait=true";
    expect(200, station.request(Method::POST, feed).body(audio)).await;
    let bundle = station.request(Method::GET, "/api/observability/incident?format=bundle");
    folder.write("a.bundle", bundle.send().await.unwrap().bytes().await.unwrap());

    folder.run(0, "scenario a.bundle --out a.yaml").await;
    let yaml = folder.read("a.yaml");
    assert!(yaml.contains("tap: true") && yaml.contains("tool:call name=set_timer"), "{yaml}");
    folder.run(0, "test a.yaml").await;
}

#[tokio::test]
async fn a_long_simulated_sentence_is_heard_to_its_end() {
    let text = "Hey Orbit, could you tell me which of the two trains gets to the coast first?";
    let (folder, steps) = (tempdir().unwrap(), "{verdict: turn:start, prompt: the coast first}");
    let file = folder.path().join("long.yaml");
    fs::write(&file, format!("steps:\n  - voice: {text}\n  - expect: {steps}\n")).unwrap();
    let output = command().arg("test").arg(file).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
