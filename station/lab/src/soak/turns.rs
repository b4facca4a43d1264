//! Whole turns without end, within a small budget for the disk, while a Studio tab reads nothing.

use std::fs;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    level::levels_off,
    site::{Site, configure, eventually, patiently, replays},
};
use crate::Client;

const BOTS: u32 = 10;
const BUDGET_MB: u64 = 16;
/// SQLite's log and `memory.db` are outside the budget.
const OTHER_FILES_MB: u64 = 10;

pub(super) async fn run(site: &Site, count: u32, report: &dyn Fn(String)) -> Result<()> {
    let mut process = site.spawn()?;
    let station = &patiently("starting", process.ready()).await?;
    configure(station, "", json!({"DATA_MAX_MB": BUDGET_MB})).await?;
    let _unread = station.send(station.request(Method::GET, "/api/observability/stream")).await?;

    let each = count.div_ceil(2 * BOTS);
    let bots = Vec::from_iter((1..BOTS).map(|n| format!("bot{n}")).chain(["orbit".into()]));
    let half =
        async || try_join_all(bots.iter().map(|bot| converse(station, bot, each))).await.map(drop);
    let seen = levels_off(&process, station, half).await?;
    report(format!("{} turns over {BOTS} bots: {seen}", 2 * BOTS * each));

    let megabytes = eventually(async || {
        let sizes = fs::read_dir(site.data())?.map(|file| Ok(file?.metadata()?.len()));
        let megabytes = sizes.sum::<Result<u64>>()? / 1_000_000;
        ensure!(megabytes <= BUDGET_MB + OTHER_FILES_MB, "the data folder has {megabytes} MB");
        Ok(megabytes)
    });
    let megabytes = megabytes.await?;
    replays(station).await?;
    report(format!("with DATA_MAX_MB={BUDGET_MB} the folder has {megabytes} MB, which replay"));
    Ok(())
}

async fn converse(station: &Client, bot: &str, turns: u32) -> Result<()> {
    for serial in 0..turns {
        let line = json!({"bot": bot, "text": format!("Is the story about boat {serial} true?")});
        let answer: Value =
            patiently("a turn", station.post("/debug/say?wait=true", &line)).await?;
        ensure!(answer["turn"]["state"] == "done", "a turn of {bot} went wrong: {answer}");
    }
    Ok(())
}
