use anyhow::anyhow;
use lab::scenario::Millis;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::{
    Failure, models,
    output::print_unless,
    target::{Target, live},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Add this to every deadline, for a slow station. Write it as 500ms or 2s.
    #[arg(long, value_name = "TIME")]
    slack: Option<Millis>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (runtime, models) = (Runtime::new()?, models::usual()?);
    let target = live(&runtime, args.target.client()?, args.slack)?;
    let running = lab::smoke::run(&target, &models, |check| print_unless(args.json, check));
    let checks = runtime.block_on(running)?;
    let failed = checks.iter().filter(|check| !check.ok).count();
    print_unless(!args.json, format!("{:#}", json!({"ok": failed == 0, "checks": checks})));
    match failed {
        0 => Ok(()),
        _ => Err(anyhow!("{failed} of the checks failed").into()),
    }
}
