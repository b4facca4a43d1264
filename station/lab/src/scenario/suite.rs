//! Runs many scenarios, several times each.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, bail};
use engines::{Models, PiperVoice, Priority, Speech, Workers, load_speech, load_voice};
use futures::{StreamExt, stream};
use monitoring::trace::{Mark, Trace};
use runtime::{Chats, Engines, ModelChoice, settings::Settings};
use serde_json::{Map, Value};
use tokio::{runtime::Handle, task::spawn_blocking};
use tracing::subscriber::{NoSubscriber, with_default};
use vocabulary::samples_in;

use super::{
    Failure, Loaded, Model, Outcome, Run, Script, Short, Step, Summary, Target,
    in_process::InProcess,
    run::{Seen, Stage},
};
use crate::{rig::on_virtual_time, stand_in::StandIn, timeless};

/// Silence before real speech, from which the microphone learns how quiet the room is.
const LEAD_MS: u32 = 200;

pub struct Suite {
    /// Where the speech models are, if a scenario needs them.
    pub models: Models,
    /// With none, scenarios run in process.
    pub live: Option<Target>,
    /// These win over each scenario's own.
    pub settings: Map<String, Value>,
    pub repeat: u32,
    /// How many scenarios run at once.
    pub jobs: usize,
    /// Where each run's trace is written.
    pub traces: Option<PathBuf>,
}

/// What the runs share.
struct Ready {
    suite: Suite,
    speech: Option<Speech>,
    spoken: BTreeMap<String, Vec<f32>>,
}

type Played = (Result<(), Failure>, Vec<Seen>);

impl Suite {
    pub fn in_process(models: Models) -> Self {
        Self { models, live: None, settings: Map::new(), repeat: 1, jobs: 1, traces: None }
    }

    /// Calls `report` as each scenario ends, in their order.
    pub async fn run(
        self,
        mut files: Vec<Loaded>,
        mut report: impl FnMut(&Outcome),
    ) -> Result<Summary> {
        for (key, value) in &self.settings {
            Settings::check(key, value.clone()).map_err(anyhow::Error::msg)?;
            files.iter_mut().for_each(|file| file.scenario.pin(key, value));
        }
        let (jobs, ready) = (self.jobs, Arc::new(self.prepare(&files).await?));
        let mut stems = BTreeMap::new();
        let start = |file: Loaded| {
            let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
            let uses = stems.entry(stem.to_string()).and_modify(|uses| *uses += 1).or_insert(1);
            let name = if *uses == 1 { stem.into() } else { format!("{stem}~{uses}") };
            let ready = ready.clone();
            spawn_blocking(move || ready.repeat(name, &file))
        };
        // After an error nothing more starts, but what is running gets to tidy up.
        let (error, mut summary) = (OnceCell::new(), Summary::default());
        let files = files.into_iter().take_while(|_| error.get().is_none());
        let mut outcomes = stream::iter(files).map(start).buffered(jobs);
        while let Some(outcome) = outcomes.next().await {
            match outcome.map_err(Into::into).flatten() {
                Ok(outcome) => {
                    report(&outcome);
                    summary.add(outcome);
                }
                Err(why) => drop(error.set(why)),
            }
        }
        drop(outcomes);
        error.into_inner().map_or(Ok(summary), Err)
    }

    async fn prepare(self, files: &[Loaded]) -> Result<Ready> {
        if let Some(target) = &self.live {
            target.check().await?;
        } else if let Some((file, key)) = files.iter().find_map(|f| Some((f, f.outside_engine()?)))
        {
            bail!("{} sets {key}, which needs a live station: give --url", file.path.display());
        }
        if let Some(dir) = &self.traces {
            fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        }
        let real = files.iter().filter(|file| self.live.is_some() || file.needs_real_speech());
        let spoken = person(&self.models, real).await?;
        let speech = match self.live.is_none() && files.iter().any(Loaded::needs_real_speech) {
            true => Some(timeless(&load_speech(&self.models, &Workers::new()).await?)),
            false => None,
        };
        Ok(Ready { suite: self, speech, spoken })
    }
}

/// The words of every `voice` step, in a voice that is not the bot's.
pub(crate) async fn person(
    models: &Models,
    files: impl Iterator<Item = &Loaded>,
) -> Result<BTreeMap<String, Vec<f32>>> {
    let texts = files.flat_map(Loaded::steps).filter_map(|step| match &step.value {
        Step::Voice(Short(voice)) if !voice.text.is_empty() => Some(&voice.text),
        _ => None,
    });
    let (texts, mut spoken) = (BTreeSet::from_iter(texts), BTreeMap::new());
    if !texts.is_empty() {
        let voice = load_voice(models, &Workers::new(), PiperVoice::John).await?;
        for text in texts {
            let mut words = voice.speak(text.clone(), Priority::Speech).await?;
            // Deadlines count from the end of the sound, so the pause that follows it must go.
            words.truncate(words.iter().rposition(|sample| *sample != 0.0).unwrap_or(0));
            spoken.insert(text.clone(), [vec![0.0; samples_in(LEAD_MS)], words].concat());
        }
    }
    Ok(spoken)
}

impl Ready {
    fn repeat(&self, name: String, file: &Loaded) -> Result<Outcome> {
        let (began, runs) = (Instant::now(), self.suite.repeat);
        let (mut failure, mut failed_runs) = (None, 0);
        for run in 1..=runs {
            let (result, trace) = self.once(file, run)?;
            self.keep(if runs > 1 { format!("{name}.{run}") } else { name.clone() }, &trace)?;
            if let Err(failed) = result {
                failure.get_or_insert(Failure { run, ..failed });
                failed_runs += 1;
            }
        }
        let (file, took_ms) = (file.path.display().to_string(), began.elapsed().as_millis() as u64);
        Ok(Outcome { name, file, runs, failed_runs, took_ms, failure })
    }

    fn once(&self, file: &Loaded, run: u32) -> Result<Played> {
        let script = Script::new(file.scenario.reply.clone().map(|reply| reply.0));
        let scripted = (file.scenario.model == Model::Scripted).then(|| script.clone());
        if let Some(target) = &self.suite.live {
            let trial = async |live: &mut _| Ok(self.play(live, script, file, run).await);
            return Handle::current().block_on(target.with_bot(scripted, trial));
        }
        let stand_in = StandIn::new(file.scenario.letter.map_or(world::MS_PER_LETTER, |ms| ms.0));
        let real = self.speech.clone().filter(|_| file.needs_real_speech());
        let models: Arc<dyn ModelChoice> = match scripted {
            Some(script) => Arc::new(script),
            None => Arc::new(Chats::new(self.suite.models.clone(), Workers::new())),
        };
        let engines = Engines { speech: real.unwrap_or_else(|| stand_in.speech()), models };
        let trial = async |station| {
            Ok(self.play(&mut InProcess::new(station, stand_in).await?, script, file, run).await)
        };
        // The bot would log each scripted fault, which the trace has already.
        with_default(NoSubscriber::new(), || on_virtual_time(engines, Map::new(), trial))
    }

    async fn play(&self, stage: &mut impl Stage, script: Script, file: &Loaded, n: u32) -> Played {
        let (live, none) = (self.suite.live.as_ref(), BTreeMap::new());
        let spoken = if live.is_some() || file.needs_real_speech() { &self.spoken } else { &none };
        let mut run = Run::new(stage, script, spoken);
        run.slack_ms = live.map_or(0, |target| target.slack_ms);
        run.jitter = (n > 1).then(|| fastrand::Rng::with_seed(n.into()));
        (run.play(file).await, run.trace)
    }

    fn keep(&self, name: String, trace: &[Seen]) -> Result<()> {
        let Some(dir) = &self.suite.traces else { return Ok(()) };
        let path = dir.join(format!("{name}.json"));
        let events = trace.iter().map(|seen| Mark::new(seen.at, &seen.event)).collect();
        let json = serde_json::to_vec(&Trace { name, events })?;
        fs::write(&path, json).with_context(|| format!("cannot write {}", path.display()))
    }
}
