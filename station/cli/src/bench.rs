use std::{cell::RefCell, env};

use clap::builder::PossibleValuesParser;
use lab::bench::{self, Figure, GROUPS};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::{Failure, models, output::print_unless, stop_signal};

#[derive(clap::Args)]
pub struct Args {
    /// Run only these. All of them take about fifteen minutes.
    #[arg(value_parser = PossibleValuesParser::new(GROUPS), default_values = GROUPS)]
    groups: Vec<String>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(Args { groups, json }: Args) -> Result<(), Failure> {
    if cfg!(debug_assertions) {
        tracing::warn!("this is a debug build, which is many times slower than a release");
    }
    let (binary, models, figures) =
        (env::current_exe()?, models::usual()?, RefCell::new(Vec::new()));
    let report = |figure: Figure| {
        print_unless(json, &figure);
        figures.borrow_mut().push(figure);
    };
    let run_all = async {
        for group in &groups {
            bench::run(group, &binary, &models, &report).await?;
        }
        anyhow::Ok(())
    };
    // Ending this way, and not by the signal, stops the station and removes its folder.
    Runtime::new()?.block_on(async {
        tokio::select! {
            result = run_all => result,
            () = stop_signal()? => Ok(()),
        }
    })?;
    print_unless(!json, format!("{:#}", json!({"figures": figures})));
    Ok(())
}
