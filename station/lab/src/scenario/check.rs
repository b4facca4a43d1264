//! Finds every mistake in a scenario that can be found without running it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use perception::audio::decode;
use runtime::{MAX_UTTERANCE_CHARS, read_file, settings::Settings};
use serde_saphyr::Spanned;
use vocabulary::Time;

use super::{Changes, Expect, Loaded, Model, Never, Reply, Short, Step, labels};

const MAX_STEPS: usize = 100_000;
const LONGEST_VOICE_MS: u32 = 60_000;

impl Loaded {
    fn at<T>(&self, part: &Spanned<T>) -> String {
        format!("{}:{}", self.path.display(), part.referenced.line())
    }

    /// Also reads its recordings.
    pub(super) fn check(&mut self) -> Result<()> {
        let (scenario, name) = (self.scenario.clone(), self.path.display().to_string());
        self.check_settings(&scenario.settings)?;
        let speakable = scenario.letter.is_none_or(|ms| (1..=500).contains(&ms.0));
        ensure!(speakable, "{name}: letter takes 1ms to 500ms");
        if let Some(Short(reply)) = &scenario.reply {
            self.check_reply(reply).context(name.clone())?;
        }
        for never in scenario.never.iter().flat_map(|all| all.iter()) {
            check_never(never).context(name.clone())?;
            ensure!(never.length.is_none(), "{name}: only a step's `never` takes `for`");
        }
        let count = self.check_steps(&scenario.steps)?;
        ensure!((1..=MAX_STEPS).contains(&count), "{name}: a scenario has 1 to {MAX_STEPS} steps");
        Ok(())
    }

    /// Returns how many they come to.
    fn check_steps(&mut self, steps: &[Spanned<Step>]) -> Result<usize> {
        let (mut count, mut refusable) = (0_usize, false);
        for step in steps {
            let mut size = 1;
            match &step.value {
                Step::Set(changes) => self.check_settings(changes)?,
                Step::Repeat(repeat) => {
                    ensure!(repeat.times > 0, "{}: times must be at least 1", self.at(step));
                    size = self.check_steps(&repeat.steps)?.saturating_mul(repeat.times);
                }
                Step::Refused(_) if !refusable => {
                    bail!("{}: `refused` must directly follow what is refused", self.at(step))
                }
                other => self.check_step(other).with_context(|| self.at(step))?,
            }
            (count, refusable) = (count.saturating_add(size), step.value.is_input());
        }
        Ok(count)
    }

    fn check_settings(&self, changes: &Changes) -> Result<()> {
        changes.iter().try_for_each(|(key, new)| {
            Settings::check(key, new.value.clone())
                .map_err(|why| anyhow!("{}: {why}", self.at(new)))
        })
    }

    fn check_step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Say(text) | Step::Speak(text) => {
                ensure!(!text.trim().is_empty(), "the text is empty");
                check_speech(text, None)?;
            }
            Step::Think(text) => check_speech(text, None)?,
            Step::Hear(Short(heard)) => check_speech(&heard.text, heard.confidence)?,
            Step::Voice(Short(voice)) => {
                check_speech(&voice.text, voice.confidence)?;
                ensure!(
                    (1..=LONGEST_VOICE_MS).contains(&voice.millis()),
                    "a voice lasts up to 60s"
                );
            }
            Step::Audio(path) if !self.recordings.contains_key(path) => {
                let file = self.beside(path);
                let read = || anyhow::Ok(decode(read_file(&file)?)?);
                let samples = read().with_context(|| format!("cannot read {}", file.display()))?;
                self.recordings.insert(path.clone(), samples);
            }
            Step::Reply(Short(reply)) => self.check_reply(reply)?,
            Step::Mock(Short(wanted)) => drop(self.mock(wanted, Time(0))?),
            Step::Expect(all) => all.iter().try_for_each(|expect| self.check_expect(expect))?,
            Step::Never(all) => all.iter().try_for_each(check_never)?,
            _ => {}
        }
        Ok(())
    }

    fn check_reply(&self, reply: &Reply) -> Result<()> {
        ensure!(self.scenario.model == Model::Scripted, "a reply needs the scripted model");
        ensure!(reply.call.is_none() || reply.fail.is_none(), "a reply calls or fails, not both");
        Ok(())
    }

    fn check_expect(&self, expect: &Expect) -> Result<()> {
        ensure!(expect.wants_events() || expect.wants_state(), "it names nothing to expect");
        ensure!(expect.with.is_empty() || expect.tool.is_some(), "`with` needs `tool`");
        ensure!(expect.after.is_none() || expect.wants_events(), "`after` needs an event");
        let scripted = self.scenario.model == Model::Scripted;
        ensure!(expect.prompt.is_none() || scripted, "`prompt` needs the scripted model");
        if let Some(verdict) = &expect.verdict {
            let is_one = labels::verdicts().any(|label| verdict.covers(label));
            let all = Vec::from_iter(labels::verdicts()).join(", ");
            ensure!(is_one, "{verdict} is not a verdict: those are {all}");
        }
        Ok(())
    }
}

fn check_never(never: &Never) -> Result<()> {
    never.patterns().next().map(drop).context("`never` needs an event, says or tool")
}

fn check_speech(text: &str, confidence: Option<f64>) -> Result<()> {
    let short = text.chars().count() <= MAX_UTTERANCE_CHARS;
    ensure!(short, "the text may have {MAX_UTTERANCE_CHARS} characters");
    ensure!(confidence.is_none_or(|share| (0.0..=1.0).contains(&share)), "confidence takes 0 to 1");
    Ok(())
}
