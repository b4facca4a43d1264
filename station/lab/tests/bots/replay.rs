//! Incidents, exported from the real runtime and run again.

use std::sync::Arc;

use brain::{Act, Brain, Control, Effect, Event, Input, Kind, Verdict};
use engines::{EngineError, Priority, Recognizer, Speech, Voice};
use futures::future::BoxFuture;
use lab::{Rig, Room, Scripted};
use monitoring::{
    Recorder,
    incident::{Depth, Incident, MARKDOWN_BYTES, Wanted},
};
use parking_lot::Mutex;
use perception::Detector;
use runtime::{Bot, Engines, Injection, Station, settings::Settings};
use serde_json::{Map, Value, json};
use tokio::time::{self, Duration, sleep};
use vocabulary::{BotId, Message, Quote, QuoteKind, Recognition, Span, Time, samples_in};

use crate::fakes::{LEVEL, REPLY, vowel};

/// Hears whatever it was last told to, and is slow to say "Slowly".
#[derive(Default)]
struct Senses(Mutex<Recognition>);

impl Recognizer for Senses {
    fn recognize(
        &self,
        _: Vec<f32>,
        _: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let heard = self.0.lock().clone();
        Box::pin(async {
            sleep(Duration::from_millis(60)).await;
            Ok(heard)
        })
    }
}

impl Voice for Senses {
    fn speak(
        &self,
        text: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        Box::pin(async move {
            sleep(Duration::from_millis(if text.contains("Slowly") { 4000 } else { 40 })).await;
            Ok(vec![LEVEL; text.len() * samples_in(60)])
        })
    }
}

fn model() -> Scripted {
    Scripted::new(|request| match request.messages.last() {
        Some(Message::User { text }) if text.starts_with("Call ") => text[5..].into(),
        Some(Message::User { text }) if text.starts_with("Say ") => text[4..].into(),
        Some(Message::User { text }) if text.contains("secret") => "[silent]".into(),
        Some(Message::Tool { .. }) => "That is done.".into(),
        _ => REPLY.into(),
    })
}

struct Home {
    station: Station,
    bot: Bot,
    room: Room,
    senses: Arc<Senses>,
    voice: Vec<f32>,
}

fn at_home(test: impl AsyncFnOnce(Home)) {
    let senses = Arc::new(Senses::default());
    let speech =
        Speech { detector: Detector::earshot(), recognizer: senses.clone(), voice: senses.clone() };
    let rig = Rig { speech, model: model(), settings: Map::new() };
    rig.run(async |station| {
        test(Home::enter(station, senses).await).await;
        Ok(())
    })
    .unwrap();
}

impl Home {
    async fn enter(station: Station, senses: Arc<Senses>) -> Self {
        let bot = station.bot(&BotId::default()).unwrap();
        let room = Room::connect(&bot, None).await.unwrap();
        Self { station, bot, room, senses, voice: vowel(1600) }
    }

    async fn restart(self) -> Self {
        let Self { station: old, senses, .. } = self;
        time::resume();
        old.shut_down().await;
        let (clock, journal) = (old.clock().clone(), old.journal().clone());
        let settings = Settings::load(old.settings().folder(), []).unwrap();
        let engines = Engines { speech: old.speech().clone(), models: Arc::new(model()) };
        let new = Station::start(clock, journal, settings, engines).await.unwrap();
        time::pause();
        Self::enter(new, senses).await
    }

    async fn speak(&mut self, text: &str, confidence: f32, ms: u32) {
        *self.senses.0.lock() =
            Recognition { text: text.into(), confidence, finished: 0.9, stop_score: 0.0 };
        self.room.say(&self.voice[..samples_in(ms)]).await;
    }

    async fn inject(&mut self, injection: Injection, then_ms: u32) {
        self.bot.inject(injection, false).await.ok();
        self.room.pause(then_ms).await;
    }

    async fn say(&mut self, text: &str, then_ms: u32) {
        self.inject(Injection::Say(text.into()), then_ms).await;
    }

    async fn hear(&mut self, text: &str, confidence: f32, then_ms: u32) {
        let text = text.into();
        self.inject(
            Injection::Hear { text, confidence, started_at: None, ended_at: None },
            then_ms,
        )
        .await;
    }

    async fn configure(&self, changes: Value) {
        self.station.configure(None, settings(changes)).await.unwrap();
    }

    fn now(&self) -> Time {
        self.station.clock().now()
    }

    /// From then until now, as it reads back from a bundle.
    async fn export(&self, from: Time, redact: bool) -> Incident {
        let wanted = Wanted { from, to: self.now(), redact, slow_ms: 2000, ..Wanted::default() };
        Incident::read(&self.incident(wanted).await.to_bundle().unwrap()).unwrap()
    }

    async fn incident(&self, wanted: Wanted) -> Incident {
        time::resume();
        self.station.journal().flush().await;
        let incident = self.station.journal().incident(wanted).await.unwrap();
        time::pause();
        incident
    }

    async fn do_something(&mut self, random: &mut fastrand::Rng) {
        let spoken =
            ["Orbit, tell me a story.", "Stop.", "Mm-hm.", "And what about", "Who is there?", ""];
        let calls = [
            r#"Call set_timer {"seconds": 9}"#,
            r#"Call calculate {"expression": "6*7"}"#,
            "Hello.",
        ];
        let controls =
            [Control::Tap, Control::Palm, Control::Think { text: None }, Control::EndSession];
        let (text, confidence) = (random.choice(spoken).unwrap(), 0.3 + 0.7 * random.f32());
        match random.u8(..12) {
            0..6 => self.speak(text, confidence, random.u32(150..1600)).await,
            6 => self.hear(text, confidence, 0).await,
            7..10 => self.say(random.choice(calls).unwrap(), 0).await,
            10 => self.inject(Injection::Control(random.choice(controls).unwrap()), 0).await,
            _ => self.configure(json!({"STT_HOLD_MS": random.u32(200..900), "BARGE_SUSTAIN_MS": random.u32(300..900)})).await,
        }
        self.room.pause(random.u32(100..5000)).await;
    }
}

fn settings(changes: Value) -> Map<String, Value> {
    serde_json::from_value(changes).unwrap()
}

/// All the text of every format.
fn everything(incident: &Incident) -> String {
    format!("{}{}{}", json!(incident), json!(incident.segments), incident.to_markdown())
}

fn anomalies(incident: &Incident) -> String {
    let report = incident.to_markdown();
    report[report.find("## Anomalies").unwrap()..report.find("## Legend").unwrap()].into()
}

#[test]
fn ten_random_minutes_replay_identically_from_any_time() {
    at_home(async |mut home| {
        let (start, mut random) = (home.now(), fastrand::Rng::with_seed(6));
        for until_ms in [300_000, 600_000] {
            if until_ms == 600_000 {
                home = home.restart().await;
            }
            while home.now().since(start) < until_ms {
                home.do_something(&mut random).await;
            }
        }
        let whole = home.export(start.before(1000), false).await;
        for label in [
            "barge:resume",
            "barge:yield",
            "barge:stop",
            "tool:result",
            "config:change",
            "draft:start",
        ] {
            assert!(whole.events.iter().any(|event| event.label == label), "no {label}");
        }
        assert_eq!((whole.segments.len(), whole.about.holds.steps_left_out), (2, 0));
        assert_eq!(
            whole.replay(&Map::new()).to_string(),
            format!("identical ({} steps)", whole.steps().count())
        );

        // A replay can start at any step, because a snapshot taken there loses nothing.
        for segment in &whole.segments {
            let mut brain = segment.brain.clone();
            for step in &segment.steps {
                let restored: Brain =
                    serde_json::from_str(&serde_json::to_string(&brain).unwrap()).unwrap();
                assert_eq!(restored, brain);
                brain.handle(step.at, step.input.clone());
            }
        }
        for redact in [false, true].repeat(4) {
            let from = start.after(random.u32(..600_000));
            let part = home.export(from, redact).await;
            let (replayed, to) = (part.replay(&Map::new()), whole.about.to);
            assert!(replayed.identical, "{replayed}");
            let expected = whole.steps().filter(|step| step.at >= from).count();
            let found = part.steps().filter(|step| step.at <= to).count();
            assert!(found > 0 && (found == expected || redact), "{found} of {expected}");
        }
        for key in ["STT_HOLD_MS", "CONV_FOLLOWUP_MS", "BARGE_DUCK_RELEASE_MS"] {
            assert!(!whole.replay(&settings(json!({key: 100}))).identical, "{key}");
        }
    });
}

#[test]
fn a_changed_setting_or_rule_shows_its_first_difference_and_nothing_is_invented() {
    at_home(async |mut home| {
        let start = home.now();
        home.hear("Orbit, hello.", 0.9, 20_000).await;
        home.hear("Orbit, what time is it?", 0.45, 3000).await;
        let mut incident = home.export(start, false).await;
        let with = |changes| incident.replay(&settings(changes));
        assert!(with(json!({"STT_MIN_CONFIDENCE": 0.6})).identical);

        let lenient = with(json!({"STT_MIN_CONFIDENCE": 0.4})).difference.unwrap();
        assert!(lenient.recorded[0].starts_with("skip:low-confidence"), "{lenient:?}");
        assert!(lenient.replayed.iter().any(|line| line.starts_with("turn:start")), "{lenient:?}");
        assert!(lenient.needs.unwrap().starts_with("a model reply") && lenient.then.is_empty());

        let brief = with(json!({"CONV_FOLLOWUP_MS": 1000})).difference.unwrap();
        let ended = incident.events.iter().find(|event| event.label == "turn:end").unwrap();
        assert_eq!(
            (brief.at, &brief.input[..], brief.needs),
            (ended.at.after(1000), "time passed", None)
        );
        assert!(brief.then.last().unwrap().contains("skip:low-confidence"));

        let persona = with(json!({"PERSONA": "Be terse."})).difference.unwrap();
        assert!(persona.replayed[0].contains(r#"/system is "Be terse.""#), "{persona:?}");

        // As a build with another rule would have recorded it.
        let effects = incident.segments[0].steps.iter_mut().flat_map(|step| &mut step.effects);
        for effect in effects {
            if let Effect::Event(Event { kind: Kind::Verdict(judged), .. }) = effect
                && judged.verdict == Verdict::LowConfidence
            {
                judged.verdict = Verdict::Garbage;
            }
        }
        let ruled = incident.replay(&Map::new()).difference.unwrap();
        assert!(ruled.recorded[0].starts_with("skip:garbage") && ruled.at == lenient.at);
        assert!(ruled.replayed[0].starts_with("skip:low-confidence"));
    });
}

#[test]
fn a_what_if_reuses_the_answers_to_questions_that_are_asked_again() {
    at_home(async |mut home| {
        let start = home.now();
        home.speak("Orbit, tell me a story.", 0.9, 1000).await;
        home.room.pause(15_000).await;
        let patient =
            home.export(start, false).await.replay(&settings(json!({"STT_HOLD_MS": 1200})));
        let difference = patient.difference.unwrap();
        assert!(
            difference
                .then
                .iter()
                .any(|line| line.contains("commitMs=1200") && line.contains(REPLY)),
            "{difference:?}"
        );
        assert_eq!(difference.needs, None);
    });
}

#[test]
fn redaction_removes_overheard_speech_wherever_the_range_starts() {
    at_home(async |mut home| {
        let start = home.now();
        home.speak("My secret is safe.", 0.9, 1500).await;
        home.room.pause(1000).await;
        home.hear("Another secret.", 0.9, 500).await;
        home.say("Say Good morning.", 2000).await;
        home.speak("A secret in the follow-up.", 0.9, 1000).await;
        home.room.pause(2000).await;
        home.say("Say Good night.", 2000).await;

        let open = home.export(start, false).await;
        assert!(open.about.holds.overheard_speech && open.clips.len() == 2);
        assert!(
            json!(open.segments).to_string().contains(r#""text":"A secret in the follow-up.""#)
        );
        let mut times = Vec::from_iter(open.steps().map(|step| step.at));
        times.dedup();
        for from in times {
            let redacted = home.export(from, true).await;
            assert!(!everything(&redacted).contains("secret"), "from {from:?}");
            assert!(redacted.clips.is_empty() && !redacted.about.holds.overheard_speech);
            assert!(redacted.replay(&Map::new()).identical);
        }
        let redacted = home.export(start, true).await;
        assert_eq!(redacted.events.len(), open.events.len());
        assert_eq!(redacted.steps().filter(|step| matches!(step.input, Input::Say(_))).count(), 2);
    });
}

#[test]
fn speech_from_before_the_range_is_carried_only_for_a_prompt() {
    at_home(async |mut home| {
        home.say("Say Rhubarb.", 15_000).await;
        home.hear("Custard.", 0.9, 70_000).await;
        let from = home.now();
        home.inject(Injection::Control(Control::Tap), 1000).await;
        let tapped = home.export(from, false).await;
        assert!(!everything(&tapped).contains("Rhubarb") && tapped.about.holds.earlier_turns == 0);

        home.say("Hello.", 1000).await;
        let asked = home.export(from, false).await;
        assert!(everything(&asked).contains("Rhubarb") && !everything(&asked).contains("Custard"));
        assert_eq!(
            (asked.about.holds.earlier_turns, asked.about.holds.overheard_speech),
            (1, false)
        );
        assert!(tapped.replay(&Map::new()).identical && asked.replay(&Map::new()).identical);
    });
}

#[test]
fn a_memory_is_exported_only_where_a_turn_used_it() {
    at_home(async |home| {
        let (bot, now) = (BotId::try_from("other".to_string()).unwrap(), home.now());
        let brain = Brain::new(now, Default::default(), Default::default());
        let mut recorder = Recorder::new(home.station.journal().clone(), bot.clone(), brain);
        for (act, text, overheard) in [
            (Act::Remember, "unused", false),
            (Act::Grounding, "told", false),
            (Act::Grounding, "gossip", true),
        ] {
            let quote = Quote {
                overheard,
                ..Quote::new(QuoteKind::Memory, format!("<{text}>"), Span::default())
            };
            let note = Event::from(Kind::Memory { act, quotes: vec![quote], offered: None });
            recorder.handle(
                now,
                Input::Note(Event { turn_id: Some(vocabulary::TurnId::new(now, 1)), ..note }),
            );
        }
        for (redact, expected) in [(false, [false, true, true]), (true, [false; 3])] {
            let incident = home
                .incident(Wanted { bot: bot.clone(), to: now, redact, ..Wanted::default() })
                .await;
            assert_eq!(
                ["<unused>", "<told>", "<gossip>"].map(|text| everything(&incident).contains(text)),
                expected
            );
            assert!(
                incident.about.holds.overheard_speech != redact
                    && incident.replay(&Map::new()).identical
            );
        }
    });
}

#[test]
fn an_erased_stretch_keeps_its_other_events_and_says_that_it_cannot_be_replayed() {
    at_home(async |mut home| {
        let from = home.now();
        home.say("Say Rhubarb.", 3000).await;
        let span = Span { start: from, end: home.now() };
        home.room.pause(1000).await;
        home.inject(Injection::Control(Control::Palm), 100).await;
        home = home.restart().await;
        time::resume();
        home.station.bot(&BotId::default()).unwrap().erase(span).await.unwrap();
        time::pause();
        let incident = home.export(from, false).await;
        assert!(incident.events.iter().any(|event| event.label == "input:palm"));
        assert!(
            incident.replay(&Map::new()).to_string().ends_with("part of the range was erased)")
        );
        assert!(incident.about.holds.summary.contains("Something was erased"));
    });
}

#[test]
fn the_report_names_the_cause_of_three_faults() {
    at_home(async |mut home| {
        home.configure(json!({"STT_MIN_CONFIDENCE": 0.95})).await;
        home.room.pause(100).await;
        let from = home.now();
        home.speak("Orbit, what time is it?", 0.8, 900).await;
        home.room.pause(2000).await;
        home.configure(json!({"STT_MIN_CONFIDENCE": null, "STT_ECHO_MATCH_PCT": 100})).await;
        let ignored = home.export(from, false).await;
        assert!(anomalies(&ignored).contains("[STT_MIN_CONFIDENCE: 0.8 against 0.95]"));
        let report = ignored.to_markdown();
        assert!(
            report.contains("`STT_MIN_CONFIDENCE=0.95`")
                && report.contains("setting STT_ECHO_MATCH_PCT=100"),
            "{report}"
        );

        let from = home.now();
        home.say("Tell me a story.", 1000).await;
        home.speak("Time a rabbit lived by the", 0.8, 1200).await;
        home.room.pause(15_000).await;
        let echoed = anomalies(&home.export(from, false).await);
        assert!(
            echoed.contains("interrupted itself") && echoed.contains("5 of the 6 words"),
            "{echoed}"
        );

        let from = home.now();
        home.say("Say Slowly.", 6000).await;
        let slow = anomalies(&home.export(from, false).await);
        assert!(
            slow.contains("ms after the speech ended") && slow.contains(": Voice (TTS) 4"),
            "{slow}"
        );
    });
}

#[test]
fn the_report_names_a_misheard_wake_name_and_the_setting_of_the_window() {
    at_home(async |mut home| {
        let from = home.now();
        home.configure(json!({"WAKE_NAME": "comet"})).await;
        home.inject(Injection::Control(Control::Tap), 26_000).await;
        home.speak("Gromit, what time is it?", 0.9, 900).await;
        home.room.pause(2000).await;
        let report = anomalies(&home.export(from, false).await);
        for expected in [
            r#"the wake name "comet" was not recognised (nearest match: "Gromit", 50 % alike)"#,
            "[CONV_LISTEN_MS: 26",
            " ms against 8000 ms]",
        ] {
            assert!(report.contains(expected), "{report}");
        }
        assert!(!everything(&home.export(from, true).await).to_lowercase().contains("gromit"));
    });
}

#[test]
fn the_report_names_a_self_interruption_by_garbled_echo_and_not_one_by_a_person() {
    at_home(async |mut home| {
        // The reply is silenced after BARGE_SUSTAIN_MS=700. Its echo ends then, and a person goes on.
        for (confidence, speech_ms, expected) in
            [(0.72, 950, true), (0.72, 1600, false), (0.95, 950, false)]
        {
            let from = home.now();
            home.say("Tell me a story.", 1700).await;
            *home.senses.0.lock() = Recognition::default();
            home.room.say(&home.voice[..samples_in(800)]).await;
            *home.senses.0.lock() = Recognition {
                text: "I can't think about.".into(),
                confidence,
                finished: 0.9,
                stop_score: 0.0,
            };
            home.room.say(&home.voice[samples_in(800)..samples_in(speech_ms)]).await;
            home.room.pause(20_000).await;
            let incident = home.export(from, false).await;
            assert!(incident.events.iter().any(|event| event.label == "barge:yield"));
            let report = incident.to_markdown();
            assert_eq!(report.contains("interrupted itself"), expected, "{report}");
        }
    });
}

#[test]
fn the_report_has_each_system_prompt_and_the_tools_offered() {
    at_home(async |mut home| {
        let from = home.now();
        home.say("Say Yes.", 2000).await;
        home.configure(json!({"PERSONA": "Be terse.\n# And `calm`."})).await;
        home.say("Say No.", 2000).await;
        let incident = home.export(from, false).await;
        let report = incident.to_markdown();
        assert_eq!(incident.about.prompts.len(), 2);
        for expected in ["- `You are Orbit, a friendly robot.", "- `Be terse.`", "- `set_timer("] {
            assert_eq!(report.matches(expected).count(), 1, "{expected}: {report}");
        }
        assert!(!report.contains("\n# And"), "{report}");
    });
}

#[test]
fn a_long_report_folds_around_its_anomalies_and_text_cannot_break_it() {
    at_home(async |mut home| {
        let from = home.now();
        home.hear("```\n# Not a heading\r\u{2028}` <b>", 0.9, 0).await;
        for count in 0..150 {
            home.say(&format!("Question {count}? {}", "Really? ".repeat(40)), 20).await;
        }
        let wanted = Wanted { from, to: home.now(), depth: Depth::Events, ..Wanted::default() };
        let report = home.incident(Wanted { slow_ms: 2000, ..wanted }).await.to_markdown();
        assert!(
            (MARKDOWN_BYTES * 3 / 4..=MARKDOWN_BYTES).contains(&report.len()),
            "{}",
            report.len()
        );
        assert_eq!(
            ["Question 0?", "Question 75?", "Question 149?", "[folded: "]
                .map(|text| report.contains(text)),
            [true, false, true, true]
        );
        assert_eq!((report.matches("```").count(), report.matches("\n#").count()), (2, 4));
        assert!(report.contains("Not a heading") && !report.contains(['\r', '\u{2028}']));
    });
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_its_reason() {
    at_home(async |mut home| {
        let from = home.now();
        home.say("Say Yes.", 1000).await;
        let mut incident = home.export(from, false).await;
        let (refusal, mut random) = (
            |file: &[u8]| Incident::read(file).unwrap_err().to_string(),
            fastrand::Rng::with_seed(1),
        );
        for file in [incident.to_bundle().unwrap(), incident.to_mcap().unwrap()] {
            assert_eq!(Incident::read(&file).unwrap(), incident);
            for _ in 0..150 {
                let (mut altered, place) = (file.clone(), random.usize(2..file.len()));
                assert!(refusal(&file[..place]).contains("truncated or corrupt"));
                altered[place] ^= random.u8(1..);
                assert!(Incident::read(&altered).ok().is_none_or(|read| read == incident));
            }
        }
        assert!(refusal(json!(incident).to_string().as_bytes()).contains("format=bundle"));
        incident.about.format += 1;
        assert!(refusal(&incident.to_bundle().unwrap()).contains("newer Station"));
    });
}
