use std::{
    fs::File,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::Context;
use lab::scenario::{Loaded, Scenario, Suite, from_incident};
use monitoring::incident::Incident;
use tokio::runtime::Runtime;

use crate::{Failure, models};

#[derive(clap::Args)]
pub struct Args {
    /// An incident, as a bundle or an MCAP file.
    #[arg(required_unless_present = "schema")]
    bundle: Option<PathBuf>,
    /// Print the JSON Schema of scenario files instead.
    #[arg(long, conflicts_with = "bundle")]
    schema: bool,
    /// Write to this new file. By default it is printed.
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Args { bundle, out, .. }: Args) -> Result<(), Failure> {
    let convert = |path: &PathBuf| from_incident(&Incident::open(path)?)?.to_yaml();
    let yaml = bundle.as_ref().map(convert).transpose().map_err(Failure::bad_input)?;
    let text = yaml.clone().unwrap_or_else(Scenario::schema);
    match &out {
        None => stdout().write_all(text.as_bytes())?,
        Some(path) => {
            let written = File::create_new(path).and_then(|mut file| write!(file, "{text}"));
            let written = written.with_context(|| format!("cannot write {}", path.display()));
            written.map_err(Failure::bad_input)?;
        }
    }
    let Some(yaml) = yaml else { return Ok(()) };
    let file = Loaded::parse(&out.unwrap_or("scenario".into()), &yaml)?;
    let tried =
        Runtime::new()?.block_on(Suite::in_process(models::usual()?).run(vec![file], |_| {}))?;
    match &tried.scenarios[0].failure {
        None => {
            eprintln!("The scenario repeats the incident. Edit it to expect what should happen.")
        }
        Some(lab::scenario::Failure { line, expected, actual, .. }) => eprintln!(
            "The scenario parts from the incident at line {line}.\n  \
             recorded: {expected}\n  now:      {actual}"
        ),
    }
    Ok(())
}
