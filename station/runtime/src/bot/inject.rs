//! Injections enter where real input does, and answer with what the brain decided.

use brain::{CARRY_ON_MS, Control, Event, Input, Kind, Origin, Typed, Via};
use perception::Listener;
use tokio::sync::mpsc;
use vocabulary::{Activity, Time, UtteranceId, millis_of, samples_in};

use super::{Bot, ear::Ear, tape::Sound, task::Task};
use crate::{Error, Outcome, PlannedTurn, Transcriber, recording::Cut};

const FRAME_MS: u32 = 20;
/// Silence played after a recording, so that its last word is seen to end.
const TAIL_MS: u32 = 400;

pub enum Injection {
    /// Addressed speech, which takes the floor.
    Say(String),
    /// A transcript, judged as a microphone's is.
    Hear {
        text: String,
        confidence: f32,
        started_at: Option<Time>,
        ended_at: Option<Time>,
    },
    Control(Control),
    /// The present output joins afresh, as a device does when it reconnects.
    Connected,
}

/// How a recording is fed to a bot.
#[derive(Clone, Copy, Default)]
pub struct Feed {
    /// Address every utterance.
    pub tap: bool,
    /// Wait for the turns to settle.
    pub wait: bool,
    pub realtime: bool,
}

/// A caller's view of a bot's events.
struct Watch {
    events: mpsc::Receiver<Event>,
    outcome: Outcome,
}

impl Bot {
    /// With `wait`, returns once any turn that it led to has settled.
    pub async fn inject(&self, injection: Injection, wait: bool) -> Result<Outcome, Error> {
        let watch = self.visit(|task| task.inject(injection)).await??;
        self.wait_for_outcome(watch, wait).await
    }

    /// Feeds a recording through voice detection, endpointing and recognition.
    pub async fn feed(&self, samples: Vec<f32>, feed: Feed) -> Result<Outcome, Error> {
        let origin = Origin { via: Some(Via::DebugApi), tapped: feed.tap };
        let watch = match feed.realtime {
            true => self.play(samples, origin).await?,
            false => self.cut(samples, origin, feed.wait).await?,
        };
        self.wait_for_outcome(watch, feed.wait).await
    }

    async fn wait_for_outcome(&self, mut watch: Watch, settled: bool) -> Result<Outcome, Error> {
        watch.until(if settled { Outcome::is_settled } else { Outcome::is_judged }).await?;
        if settled {
            self.wait_for_erasures().await;
        }
        Ok(watch.outcome)
    }

    async fn cut(&self, samples: Vec<f32>, origin: Origin, wait: bool) -> Result<Watch, Error> {
        let end = self.shared.clock.now();
        let transcriber = self.visit(|task| Transcriber::new(&task.speech, &task.settings)).await?;
        let cuts = transcriber.cut(&samples, end, origin).await?;
        self.visit(move |task| task.tapes.hear(end, &samples, Sound::File)).await?;
        let mut watch = self.visit(Task::watch).await?;
        let mut last_end = None;
        for Cut { mut utterance, clip } in cuts {
            // Speech that comes well after a question was meant to follow its answer.
            let apart = last_end.is_some_and(|end| utterance.span.start.since(end) > CARRY_ON_MS);
            watch
                .until(if wait && apart { Outcome::is_settled } else { Outcome::is_judged })
                .await?;
            last_end = Some(utterance.span.end);
            utterance.id = self.shared.injection_id();
            watch.outcome.expected.push(utterance.id.clone());
            let hear = move |task: &mut Task| {
                task.keep_clip(utterance.span.start, &clip);
                task.handle(Input::Recorded(utterance));
            };
            self.visit(hear).await?;
        }
        Ok(watch)
    }

    async fn play(&self, mut samples: Vec<f32>, origin: Origin) -> Result<Watch, Error> {
        let _only_one = self.feeding.lock().await;
        let mut watch = self.visit(move |task| task.begin_recording(origin)).await?;
        samples.resize(samples.len() + samples_in(TAIL_MS), 0.0);
        let mut at = self.shared.clock.now();
        for frame in samples.chunks(samples_in(FRAME_MS)).map(<[f32]>::to_vec) {
            at = at.after(millis_of(frame.len()));
            self.shared.clock.sleep_until(at).await;
            let begun = self.visit(move |task| task.hear_recording(at, &frame)).await?;
            watch.outcome.expected.extend(begun);
            watch.catch_up();
        }
        // The next recording takes this one's place, and its clips with it.
        watch.until(Outcome::is_judged).await?;
        Ok(watch)
    }
}

impl Task {
    fn watch(&mut self) -> Watch {
        Watch { events: self.subscribe(), outcome: Outcome::default() }
    }

    fn inject(&mut self, injection: Injection) -> Result<Watch, Error> {
        let mut watch = self.watch();
        let mut typed = |text, confidence, started_at, ended_at| {
            let id = self.shared.injection_id();
            watch.outcome.expected.push(id.clone());
            Typed { id, via: Via::DebugApi, text, confidence, started_at, ended_at }
        };
        let input = match injection {
            Injection::Say(text) => Input::Say(typed(text, 1.0, None, None)),
            Injection::Hear { text, confidence, started_at, ended_at } => {
                Input::Hear(typed(text, confidence, started_at, ended_at))
            }
            Injection::Control(control) => Input::Control { control, via: Some(Via::DebugApi) },
            Injection::Connected => {
                let output = self.brain().conversation(self.now()).output;
                Input::Control { control: Control::Joined { output }, via: Some(Via::DebugApi) }
            }
        };
        self.handle(input);
        // So far the watch holds only this step's events, so a plan among them is this caller's.
        while let Ok(event) = watch.events.try_recv() {
            match (&event.kind, &event.turn_id) {
                (Kind::Refused { why, .. }, _) => return Err(Error::Refused(why.clone())),
                (Kind::Planned { .. }, Some(id)) => {
                    watch.outcome.planned = Some(PlannedTurn { id: id.clone(), report: None });
                }
                _ => watch.outcome.absorb(&event),
            }
        }
        Ok(watch)
    }

    fn begin_recording(&mut self, origin: Origin) -> Watch {
        let now = self.now();
        for input in self.ears.microphone.as_mut().map(|ear| ear.flush(now)).unwrap_or_default() {
            self.handle(input);
        }
        let shared = self.shared.clone();
        let listener =
            Listener::new(&shared.engines.speech.detector, self.settings.hearing.clone());
        let listener = listener.naming(move |_| shared.injection_id());
        self.ears.recording = Some(Ear::new(listener, origin, &self.settings));
        self.watch()
    }

    /// Returns the utterances that began.
    fn hear_recording(&mut self, now: Time, samples: &[f32]) -> Vec<UtteranceId> {
        self.tapes.hear(now, samples, Sound::Stream);
        let inputs = self.ears.recording.as_mut().map(|ear| ear.hear(now, samples));
        let mut begun = Vec::new();
        for input in inputs.unwrap_or_default() {
            if let Input::Voice { utterance, activity: Activity::Onset { .. }, .. } = &input {
                begun.push(utterance.clone());
            }
            self.handle(input);
        }
        begun
    }
}

impl Watch {
    fn catch_up(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            self.outcome.absorb(&event);
        }
    }

    async fn until(&mut self, done: fn(&Outcome) -> bool) -> Result<(), Error> {
        while !done(&self.outcome) {
            self.outcome.absorb(&self.events.recv().await.ok_or(Error::Restarted)?);
        }
        Ok(())
    }
}
