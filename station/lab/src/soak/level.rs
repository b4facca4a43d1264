//! Whether what a station holds levels off.

use std::fmt;

use anyhow::{Context, Result, ensure};
use reqwest::Method;

use super::site::eventually;
use crate::{Client, process::Process};

/// Pools of connections, to the database and to providers, grow and shrink by this many.
const POOLED: usize = 12;
/// The allocator and SQLite's caches account for this much.
const CACHED_MIB: f64 = 24.0;

struct Level {
    resident_mib: f64,
    tasks: usize,
    open_files: usize,
}

/// Does `half` of the work twice. The second half must leave no more behind than the first did.
pub(super) async fn levels_off(
    process: &Process,
    station: &Client,
    half: impl AsyncFn() -> Result<()>,
) -> Result<String> {
    half().await?;
    let middle = Level::of(process, station).await?;
    half().await?;
    eventually(async || {
        let end = Level::of(process, station).await?;
        let seen = format!("{middle} half way; {end} at the end");
        let is_level = end.resident_mib <= middle.resident_mib + CACHED_MIB
            && end.tasks <= middle.tasks + POOLED
            && end.open_files <= middle.open_files + POOLED;
        ensure!(is_level, "the station keeps growing: {seen}");
        Ok(seen)
    })
    .await
}

impl Level {
    async fn of(process: &Process, station: &Client) -> Result<Self> {
        let metrics = station.send(station.request(Method::GET, "/metrics")).await?.text().await?;
        let tasks = metrics.lines().find_map(|line| line.strip_prefix("station_tasks "));
        let (tasks, usage) = (tasks.context("no count of tasks")?.parse()?, process.usage()?);
        Ok(Self { resident_mib: usage.resident_mib, tasks, open_files: usage.open_files })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resident_mib, tasks, open_files } = self;
        write!(f, "{resident_mib:.0} MiB, {tasks} tasks, {open_files} files and sockets")
    }
}
