use std::env;

use anyhow::Context;
use clap::{builder::PossibleValuesParser, value_parser};
use lab::soak::{self, TRIALS};
use tokio::runtime::Runtime;

use crate::{Failure, output::print, stop_signal};

#[derive(clap::Args)]
pub struct Args {
    /// Run only these. All of them take about a quarter of an hour.
    #[arg(value_parser = PossibleValuesParser::new(TRIALS), default_values = TRIALS)]
    trials: Vec<String>,
    /// How many, in place of 100 crashes, 1,000 reconnects over each transport, and 10,000 turns.
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    count: Option<u32>,
    /// Chooses the moments of the crashes.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(Args { trials, count, seed }: Args) -> Result<(), Failure> {
    let binary = env::current_exe()?;
    let run_all = async {
        for trial in &trials {
            let report = |line| print(format!("PASS {trial}: {line}"));
            let run = soak::run(trial, &binary, count, seed, &report);
            run.await.with_context(|| format!("FAIL {trial}"))?;
        }
        anyhow::Ok(())
    };
    // Ending this way, and not by the signal, stops the station and removes its folder.
    Ok(Runtime::new()?.block_on(async {
        tokio::select! {
            result = run_all => result,
            () = stop_signal()? => anyhow::bail!("stopped before the end"),
        }
    })?)
}
