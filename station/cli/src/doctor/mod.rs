//! Checks what a station needs, whether or not one is running. It writes and downloads nothing.

mod engines;
mod finding;
mod folder;
mod live;
mod setup;

use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::anyhow;
use runtime::settings::Settings;
use serde_json::json;
use tokio::runtime::Runtime;

use self::finding::{Finding, Status};
use crate::{Failure, data_dir, target::Target, variables};

#[derive(clap::Args)]
pub struct Args {
    /// Where the journal and the settings are kept.
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
    #[command(flatten)]
    target: Target,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

/// The findings so far. As text, each is printed as it comes, since some take a while.
struct Report {
    findings: Vec<Finding>,
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let mut report = Report { findings: Vec::new(), json: args.json };
    Runtime::new()?.block_on(examine(&args, &mut report))?;
    let count = |status| report.findings.iter().filter(|found| found.status == status).count();
    let [passed, warned, failed] = [Status::Pass, Status::Warn, Status::Fail].map(count);
    if args.json {
        let totals = json!({"pass": passed, "warn": warned, "fail": failed});
        let all = json!({"ok": failed == 0, "checks": report.findings, "totals": totals});
        writeln!(stdout(), "{all:#}")?;
    } else {
        writeln!(stdout(), "\n{passed} passed, {warned} warned, {failed} failed")?;
    }
    if failed > 0 { Err(anyhow!("not every check passed").into()) } else { Ok(()) }
}

async fn examine(Args { data_dir, target, .. }: &Args, report: &mut Report) -> anyhow::Result<()> {
    let settings = Settings::load(data_dir, variables());
    report.add(folder::access(data_dir));
    report.add(folder::disk(data_dir, settings.as_ref().ok()));
    folder::databases(data_dir, report).await;
    match &settings {
        Ok(settings) => {
            setup::check(settings, report).await;
            engines::check(settings, report).await;
        }
        Err(error) => report.add(Finding::fail(
            "settings",
            error,
            "correct it and run this again: the engines cannot be checked until then",
        )),
    }
    match folder::is_in_use(data_dir) {
        true => live::check(&target.client()?, settings.as_ref().ok(), report).await,
        false => report.add(live::free_port(&target.url)),
    }
    Ok(())
}

impl Report {
    fn add(&mut self, finding: Finding) {
        if !self.json {
            writeln!(stdout(), "{finding}").ok();
        }
        self.findings.push(finding);
    }
}
