//! A fake phone and a mock body take a running station through its main paths.

use std::{collections::BTreeMap, fmt, path::Path, time::Duration};

use anyhow::Result;
use engines::Models;
use serde::Serialize;
use tokio::time::sleep;

use crate::{
    phone::Phone,
    scenario::{Failure, Live, Loaded, Run, Script, Target, person},
};

/// Audio that was sent before a cut has arrived by then.
const IN_FLIGHT: Duration = Duration::from_millis(500);

/// Judges the milliseconds of sound that the phone got during the steps, and after them.
type Listen = fn(u32, u32) -> Result<String, String>;

const CHECKS: [(&str, Listen); 3] = [
    (include_str!("turn.yaml"), |during, _| match during {
        0 => Err("no sound reached the phone".into()),
        ms => Ok(format!("the phone was understood, and got {ms} ms of speech back")),
    }),
    (include_str!("barge_in.yaml"), |during, after| match (during, after) {
        (0, _) => Err("no sound reached the phone".into()),
        (_, 0) => Ok("the voice gave way, and the phone fell silent".into()),
        (_, ms) => Err(format!("the phone got {ms} ms more of the reply")),
    }),
    (include_str!("move.yaml"), |_, _| Ok("the body reported both joints at their targets".into())),
];

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    /// If a step failed.
    pub failure: Option<Failure>,
}

/// Calls `report` as each check ends.
pub async fn run(
    target: &Target,
    models: &Models,
    mut report: impl FnMut(&Check),
) -> Result<Vec<Check>> {
    target.check().await?;
    let files = CHECKS.map(|(yaml, _)| Loaded::parse(Path::new("smoke"), yaml));
    let files = files.into_iter().collect::<Result<Vec<_>>>()?;
    let spoken = person(models, files.iter()).await?;
    let trial = async |live: &mut Live| {
        live.phone = Some(Phone::call(&target.client, &live.bot).await?);
        let mut checks = Vec::new();
        for (file, (_, listen)) in files.iter().zip(CHECKS) {
            let check = check(live, target.slack_ms, &spoken, file, listen).await;
            report(&check);
            checks.push(check);
        }
        Ok(checks)
    };
    target.with_bot(None, trial).await
}

async fn check(
    live: &mut Live,
    slack_ms: u32,
    spoken: &BTreeMap<String, Vec<f32>>,
    file: &Loaded,
    listen: Listen,
) -> Check {
    let mut run = Run::new(live, Script::default(), spoken);
    run.slack_ms = slack_ms;
    let failure = run.play(file).await.err();
    let heard = async || {
        sleep(IN_FLIGHT).await;
        live.phone.as_ref().map(Phone::heard_ms).unwrap_or_default()
    };
    let result = match (listen(heard().await, heard().await), &failure) {
        (_, Some(_)) => Err("a step failed".into()),
        (result, None) => result,
    };
    let name = file.scenario.about.clone().unwrap_or_default();
    Check { name, ok: result.is_ok(), detail: result.unwrap_or_else(|why| why), failure }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}: {}", if self.ok { "PASS" } else { "FAIL" }, self.name, self.detail)?;
        self.failure.iter().try_for_each(|failure| write!(f, "\n{failure}"))
    }
}
