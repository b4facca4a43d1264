use std::{fs, path::PathBuf, thread::available_parallelism};

use anyhow::{Context, anyhow};
use lab::{
    Client,
    scenario::{Millis, Suite, Target, load},
};
use tokio::runtime::Runtime;
use url::Url;
use vocabulary::BotId;

use crate::{
    Failure, assignment, bot_name, models,
    output::{print, print_unless, rendered},
    target::live,
};

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, or folders of them.
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run against this station, on a new bot each time. By default scenarios run in process.
    #[arg(long)]
    url: Option<Url>,
    /// For a station on another machine, or one that runs with --require-token.
    #[arg(long, requires = "url")]
    token: Option<String>,
    /// Use this bot instead, with its history, its devices and its real motors.
    #[arg(long, requires = "url", conflicts_with = "jobs", value_parser = bot_name)]
    bot: Option<BotId>,
    /// Add this to every deadline, for a slow station. Write it as 500ms or 2s.
    #[arg(long, requires = "url", value_name = "TIME")]
    slack: Option<Millis>,
    /// Run each scenario this many times. After the first, the timing varies.
    #[arg(long, default_value_t = 1, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    repeat: u32,
    /// Run this many at once. By default one for each core, and one against a station.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Try a setting in every scenario, in place of its own values. Can be repeated.
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Also write the results as JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write each run's trace here, for `station check`.
    #[arg(long, value_name = "DIR")]
    traces: Option<PathBuf>,
    /// Print JSON, with the whole trace of each failure.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let files = load(&args.paths).map_err(Failure::bad_input)?;
    let runtime = Runtime::new()?;
    let client = args.url.map(|url| Client::new(url, args.token)).transpose()?;
    let live = client.map(|client| live(&runtime, client, args.slack)).transpose()?;
    let usual_jobs = if live.is_some() { 1 } else { available_parallelism()?.get() };
    let suite = Suite {
        models: models::usual()?,
        live: live.map(|target| Target { bot: args.bot, ..target }),
        settings: args.set.into_iter().map(|(key, value)| (key, value.into())).collect(),
        repeat: args.repeat,
        jobs: args.jobs.map_or(usual_jobs, Into::into),
        traces: args.traces,
    };
    let running = suite.run(files, |outcome| print_unless(args.json, outcome));
    let summary = runtime.block_on(running).map_err(Failure::bad_input)?;
    print(rendered(&summary, args.json)?);
    if let Some(path) = args.junit {
        let written = fs::write(&path, summary.junit()?);
        written
            .with_context(|| format!("cannot write {}", path.display()))
            .map_err(Failure::bad_input)?;
    }
    match summary.failed {
        0 => Ok(()),
        failed => Err(anyhow!("{failed} of the scenarios failed").into()),
    }
}
