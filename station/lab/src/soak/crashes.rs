//! `kill -9` at random moments, while everything that is kept is being written.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use monitoring::Journal;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    ledger::{Ledger, PERSONA},
    servo::Servo,
    site::{Site, configure, patiently, replays},
};
use crate::Client;

const LONGEST_LIFE_MS: u64 = 1500;
/// One in so many is killed while it starts.
const KILLED_STARTING: u32 = 10;

pub(super) async fn run(site: &Site, kills: u32, seed: u64, report: &dyn Fn(String)) -> Result<()> {
    let (mut random, mut ledger) = (Rng::with_seed(seed), Ledger::default());
    let (mut servo, mut start_takes) = (Servo::new(site.folder.path())?, Duration::ZERO);
    for kill in 1..=kills {
        servo.plug_in()?;
        let (began, mut process) = (Instant::now(), site.spawn()?);
        if random.u32(..KILLED_STARTING) == 0 {
            sleep(start_takes.mul_f64(random.f64())).await;
            process.kill().await?;
            continue;
        }
        let life = async {
            let station = process.ready().await?;
            start_takes = began.elapsed();
            ledger.audit(&station).await?;
            servo.check(&station).await?;
            let ended = Instant::now() + Duration::from_millis(random.u64(..LONGEST_LIFE_MS));
            load(&station, &mut ledger, &servo, ended).await
        };
        let saved_at = patiently("a station's life", life).await;
        let saved_at = saved_at.with_context(|| format!("before kill {kill}"))?;
        process.kill().await?;
        servo.lose(saved_at.elapsed());
    }

    servo.plug_in()?;
    let mut process = site.spawn()?;
    let station = patiently("starting", process.ready()).await?;
    ledger.reread();
    let found = ledger.audit(&station).await?;
    servo.check(&station).await?;
    replays(&station).await?;
    for file in ["station.db", "memory.db"] {
        Journal::check_intact(&site.data().join(file)).await?;
    }
    report(format!("after {kills} kills the databases are intact and the journal replays"));
    report(found);
    report(format!("the servo's largest jump was {:.1}°", servo.largest_leap()));
    Ok(())
}

/// Returns at `end`, with requests under way, or later if no injection has been answered by then.
/// Gives the time before which everything is known to be on disk.
async fn load(
    station: &Client,
    ledger: &mut Ledger,
    servo: &Servo,
    end: Instant,
) -> Result<Instant> {
    let Ledger { injections, persona, memories, takes, lives, .. } = ledger;
    *lives += 1;
    let (life, (saved, mut saved_at)) = (*lives, tokio::sync::watch::channel(None));
    let talk = repeat(40, async |serial| {
        let (sent, line) = (Instant::now(), json!({"text": format!("Line {life} {serial}.")}));
        let answer: Value = station.post("/debug/say", &line).await?;
        if answer["recorded"] == true {
            injections.push(answer["utteranceId"].as_str().unwrap_or_default().into());
            saved.send_replace(Some(sent));
        }
        Ok(())
    });
    let set = repeat(100, async |_| {
        let next = *persona + 1;
        configure(station, "", json!({"PERSONA": format!("{PERSONA}{next}")})).await?;
        *persona = next;
        Ok(())
    });
    let remember = repeat(200, async |serial| {
        let text = format!("Jar {serial} stands on shelf {life}.");
        station.post::<Value>("/api/perception/memories", &json!({"text": text})).await?;
        memories.push(text);
        Ok(())
    });
    let record = repeat(300, async |serial| {
        let name = format!("take-{life}-{serial}");
        station.post::<Value>("/api/perception/debug/speech", &json!({"text": "A noise."})).await?;
        let take = json!({"name": name, "windowMs": 20_000});
        station.post::<Value>("/api/perception/takes/save", &take).await?;
        takes.push(name);
        Ok(())
    });
    let live = async {
        servo.swing(station).await?;
        tokio::time::sleep_until(end.into()).await;
        let saved_at = *saved_at.wait_for(Option::is_some).await?;
        saved_at.context("nothing was recorded")
    };
    tokio::select! {
        saved_at = live => saved_at,
        error = talk => Err(error),
        error = set => Err(error),
        error = remember => Err(error),
        error = record => Err(error),
    }
}

/// Returns the first failure.
async fn repeat(pause_ms: u64, mut act: impl AsyncFnMut(u32) -> Result<()>) -> anyhow::Error {
    let mut serial = 0;
    loop {
        serial += 1;
        if let Err(error) = act(serial).await {
            return error;
        }
        sleep(Duration::from_millis(pause_ms)).await;
    }
}
