//! Does to a station of its own, in minutes, what a month in a home would.

mod caller;
mod crashes;
mod ledger;
mod level;
mod reconnects;
mod servo;
mod site;
mod turns;

use std::path::Path;

use anyhow::{Result, bail};

use self::site::Site;

pub const TRIALS: [&str; 3] = ["crashes", "reconnects", "turns"];

/// Runs one of [`TRIALS`] against the station that `binary` starts, at its full size unless there
/// is a `count`. It reports what it saw, line by line, and fails at the first broken promise.
pub async fn run(
    trial: &str,
    binary: &Path,
    count: Option<u32>,
    seed: u64,
    report: &dyn Fn(String),
) -> Result<()> {
    let site = Site::new(binary).await?;
    match trial {
        "crashes" => crashes::run(&site, count.unwrap_or(100), seed, report).await,
        "reconnects" => reconnects::run(&site, count.unwrap_or(1000), report).await,
        "turns" => turns::run(&site, count.unwrap_or(10_000), report).await,
        other => bail!("there is no trial named {other:?}"),
    }
}
