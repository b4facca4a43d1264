//! Takes a bot through a scenario's steps, wherever the bot is.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use bodylink::mock::Mock;
use brain::Event;
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;
use tokio::time::sleep;
use vocabulary::{Time, millis_of};

use super::{
    Changes, Failure, Loaded, Millis, Pattern, Script, Short, Step, Voice, expect::State,
    judge::Miss, report::timeline,
};
use crate::stand_in::babble;

/// The most that a repeated run adds to the pause before each input.
const JITTER_MS: u64 = 100;

/// A bot, in process or on a live station.
pub(crate) trait Stage {
    /// The pause before each input, in which the last one takes effect.
    const BEAT: Duration;

    fn now(&self) -> Time;
    async fn set(&mut self, changes: Map<String, Value>) -> Result<()>;
    /// Any input that has no method of its own.
    async fn act(&mut self, step: &Step) -> Result<()>;
    /// Plays a sound into the microphone. `voice` is what it stands for, unless it is a recording.
    async fn play(&mut self, sound: Vec<f32>, voice: Option<&Voice>) -> Result<()>;
    /// Returns when the mock is on its way. `None` only unplugs.
    fn attach(&mut self, mock: Option<Mock>) -> Result<()>;
    /// The events since the last call. If there are none, it may wait this long for one.
    async fn events(&mut self, patience: Duration) -> Result<Vec<Seen>>;
    async fn state(&self) -> Result<State>;
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Seen {
    pub at: Time,
    #[serde(flatten)]
    pub event: Event,
}

pub(crate) struct Run<'a, S> {
    pub stage: &'a mut S,
    pub script: Script,
    /// Real speech for `voice` steps, by its text. Any other voice hums.
    pub spoken: &'a BTreeMap<String, Vec<f32>>,
    /// Added to every deadline.
    pub slack_ms: u32,
    /// Varies the timing and the loudness.
    pub jitter: Option<fastrand::Rng>,
    pub trace: Vec<Seen>,
    pub(super) strict: bool,
    pub(super) forbidden: Vec<Pattern>,
    /// Where in the trace the last input came, and the first event that can still be expected.
    pub(super) input: usize,
    pub(super) cursor: usize,
    /// When the step before ended.
    pub(super) mark: Time,
    began: Time,
}

impl<'a, S: Stage> Run<'a, S> {
    pub fn new(stage: &'a mut S, script: Script, spoken: &'a BTreeMap<String, Vec<f32>>) -> Self {
        let now = stage.now();
        Self {
            stage,
            script,
            spoken,
            slack_ms: 0,
            jitter: None,
            trace: Vec::new(),
            strict: false,
            forbidden: Vec::new(),
            input: 0,
            cursor: 0,
            mark: now,
            began: now,
        }
    }

    /// Stops at the first step that fails.
    pub async fn play(&mut self, file: &Loaded) -> Result<(), Failure> {
        let never = file.scenario.never.iter().flat_map(|all| all.iter());
        self.forbidden = never.flat_map(|never| never.patterns()).collect();
        self.strict = file.scenario.strict;
        let mut line = 1;
        let steps = async {
            self.stage.set(plain(&file.scenario.settings)).await?;
            let mut steps = file.steps().into_iter().peekable();
            while let Some(step) = steps.next() {
                line = step.referenced.line();
                let refusal = steps.next_if(|next| matches!(next.value, Step::Refused(_)));
                self.step(file, &step.value, refusal).await?;
            }
            self.begin_input().await
        };
        let result = steps.await;
        result.map_err(|Miss { expected, actual }| {
            let hint =
                self.script.is_waiting().then_some("the model is waiting for a `reply` step");
            let trace = timeline(&self.trace, self.began);
            Failure { run: 1, line, expected, actual, hint, trace }
        })
    }

    async fn step(
        &mut self,
        file: &Loaded,
        step: &Step,
        refusal: Option<&Spanned<Step>>,
    ) -> Result<(), Miss> {
        match step {
            Step::Expect(all) => {
                for expect in all.iter() {
                    self.expect(expect).await?;
                }
            }
            Step::Never(all) => self.never(all).await?,
            Step::Wait(length) => self.wait(*length).await?,
            Step::Reply(Short(reply)) => {
                self.beat().await;
                self.script.reply(reply.clone());
                self.mark = self.stage.now();
            }
            input => {
                self.begin_input().await?;
                let refused = self.perform(file, input).await.err().map(|why| format!("{why:#}"));
                match (refusal.map(|step| &step.value), refused) {
                    (Some(Step::Refused(words)), Some(why)) if words.are_in(&why) => {}
                    (Some(Step::Refused(words)), why) => {
                        let actual = why.unwrap_or("it was accepted".into());
                        return Err(Miss::new(format!("a refusal with {words}"), actual));
                    }
                    (_, Some(why)) => return Err(Miss::new("the step is accepted", why)),
                    (_, None) => {}
                }
            }
        }
        Ok(())
    }

    async fn beat(&mut self) {
        let more = self.jitter.as_mut().map_or(0, |random| random.u64(..JITTER_MS));
        sleep(S::BEAT + Duration::from_millis(more)).await;
    }

    async fn begin_input(&mut self) -> Result<(), Miss> {
        self.beat().await;
        self.follow(self.stage.now()).await?;
        self.pass_over(self.trace.len(), &[])?;
        (self.input, self.mark) = (self.cursor, self.stage.now());
        Ok(())
    }

    pub(super) async fn wait(&mut self, length: Millis) -> Result<(), Miss> {
        let end = self.stage.now().after(length.0);
        while self.follow(end).await? {}
        self.mark = end;
        Ok(())
    }

    async fn perform(&mut self, file: &Loaded, step: &Step) -> Result<()> {
        match step {
            Step::Set(changes) => self.stage.set(plain(changes)).await,
            Step::Audio(path) => self.sound(file.recordings[path].clone(), None).await,
            Step::Voice(Short(voice)) => {
                let real = self.spoken.get(&voice.text).cloned();
                self.sound(real.unwrap_or_else(|| babble(voice.millis())), Some(voice)).await
            }
            Step::Mock(Short(wanted)) => {
                self.stage.attach(Some(file.mock(wanted, self.stage.now())?))?;
                self.await_peer("peer:joined").await
            }
            Step::Unplug => {
                self.stage.attach(None)?;
                self.await_peer("peer:lost").await
            }
            other => self.stage.act(other).await,
        }
    }

    async fn sound(&mut self, mut samples: Vec<f32>, voice: Option<&Voice>) -> Result<()> {
        if let Some(random) = &mut self.jitter {
            let gain = 1.0 - random.f32() / 3.0;
            samples.iter_mut().for_each(|sample| *sample *= gain);
        }
        self.mark = self.mark.after(millis_of(samples.len()));
        self.stage.play(samples, voice).await
    }

    /// Leaves the event to be expected.
    async fn await_peer(&mut self, label: &str) -> Result<()> {
        let (pattern, patience) = (Pattern::of(label), Millis(10_000));
        let found = self.find(|event| pattern.matches(event), patience).await;
        found
            .map_err(|miss| anyhow::anyhow!(miss.actual))?
            .map(drop)
            .ok_or_else(|| anyhow::anyhow!("no {label} came within {patience}"))
    }
}

fn plain(changes: &Changes) -> Map<String, Value> {
    changes.iter().map(|(key, new)| (key.clone(), new.value.clone())).collect()
}
