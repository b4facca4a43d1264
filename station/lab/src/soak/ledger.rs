//! What stations have acknowledged, and whether the next one still has it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use brain::{Ending, Kind};
use monitoring::Recorded;
use serde_json::Value;
use vocabulary::TurnId;

use crate::Client;

/// The setting is this, and then a number that only rises.
pub(super) const PERSONA: &str = "You are robot number ";

#[derive(Default)]
pub(super) struct Ledger {
    pub injections: Vec<String>,
    pub persona: u32,
    pub memories: Vec<String>,
    pub takes: Vec<String>,
    pub lives: u32,
    timeline: Timeline,
}

/// What the default bot's events have shown so far.
#[derive(Default)]
struct Timeline {
    after: i64,
    utterances: BTreeSet<String>,
    open: BTreeSet<TurnId>,
    recovered: u32,
}

impl Ledger {
    /// The next audit reads the timeline from its beginning.
    pub fn reread(&mut self) {
        self.timeline = Timeline::default();
    }

    /// Call it on a station that has only just started. Returns what it found.
    pub async fn audit(&mut self, station: &Client) -> Result<String> {
        self.timeline.read(station).await?;
        let Self { injections, persona, memories, takes, timeline, .. } = &*self;
        ensure!(timeline.open.is_empty(), "turns were left open: {:?}", timeline.open);
        all_in("injection", injections, &timeline.utterances)?;
        all_in("memory", memories, &remembered(station).await?)?;

        let listed: Value = station.get("/api/perception/takes").await?;
        ensure!(listed["unreadable"][0].is_null(), "a take is damaged: {}", listed["unreadable"]);
        all_in("take", takes, &texts(&listed["takes"], "name").collect())?;

        let config: Value = station.get("/api/config").await?;
        let number = |value: String| value.strip_prefix(PERSONA)?.parse().ok();
        let kept = texts(&config["entries"], "value").find_map(number).unwrap_or(0);
        ensure!(*persona <= kept, "setting {persona} was acknowledged, and {kept} was kept");

        let [injections, memories, takes] = [injections, memories, takes].map(Vec::len);
        Ok(format!(
            "kept all {injections} injections, {persona} settings, {memories} memories and {takes} \
             takes, and closed {} open turns as interrupted",
            timeline.recovered
        ))
    }
}

impl Timeline {
    async fn read(&mut self, station: &Client) -> Result<()> {
        loop {
            let path = format!("/api/observability/events?after={}", self.after);
            let page = station.get::<Value>(&path).await?["events"].take();
            let page: Vec<Recorded> = serde_json::from_value(page)?;
            let Some(last) = page.last() else { return Ok(()) };
            self.after = last.seq;
            for Recorded { event, .. } in page {
                self.utterances.extend(event.utterance_id.map(|id| id.to_string()));
                match (event.kind, event.turn_id) {
                    (Kind::TurnOpen { .. }, Some(turn)) => drop(self.open.insert(turn)),
                    (Kind::TurnEnd(report), Some(turn)) => {
                        self.open.remove(&turn);
                        let lost = report.why.contains("without warning");
                        self.recovered += u32::from(lost && report.state == Ending::Interrupted);
                    }
                    _ => {}
                }
            }
        }
    }
}

async fn remembered(station: &Client) -> Result<BTreeSet<String>> {
    let (mut found, mut before) = (BTreeSet::new(), i64::MAX);
    loop {
        let path = format!("/api/perception/memories?all=true&limit=1000&before={before}");
        let page = station.get::<Value>(&path).await?["memories"].take();
        let Some(last) = page.as_array().and_then(|page| page.last()) else { return Ok(found) };
        before = last["id"].as_i64().context("a memory has no id")?;
        found.extend(texts(&page, "text"));
    }
}

fn texts(list: &Value, field: &str) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(move |item| Some(item[field].as_str()?.into()))
}

fn all_in(what: &str, acknowledged: &[String], kept: &BTreeSet<String>) -> Result<()> {
    let lost = acknowledged.iter().find(|it| !kept.contains(*it));
    lost.map_or(Ok(()), |lost| anyhow::bail!("the {what} {lost:?} was acknowledged, and is gone"))
}
