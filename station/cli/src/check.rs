use std::{
    fmt,
    fs::File,
    io::{Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use monitoring::{
    incident::{Incident, IncidentError},
    trace::{Appraisals, Moment, Outcome, Pattern, Trace, write_csv},
};
use serde::Serialize;
use tokio::runtime::Runtime;
use url::form_urlencoded;
use vocabulary::BotId;

use crate::{Failure, bot_name, replay::files, target::Target};

#[derive(clap::Args)]
pub struct Args {
    /// Such as 'barge:hold;nturn:start;barge:resume': the first, later the last, and no turn:start
    /// between.
    pattern: String,
    /// Traces, bundles, MCAP exports, or folders of them. With none, a running station's journal.
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Whose journal.
    #[arg(long, default_value = "orbit", value_parser = bot_name, conflicts_with = "paths")]
    bot: BotId,
    /// The start of the journal's range. By default, 15 minutes before its end.
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, conflicts_with = "paths")]
    from: Option<String>,
    /// The end of the journal's range. By default, now.
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, conflicts_with = "paths")]
    to: Option<String>,
    /// Appraise the signals by this table.
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Also write the traces, with their signals, as CSV.
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    result: &'static str,
    satisfied: usize,
    traces: usize,
    witness: Option<Example>,
    counterexample: Option<Example>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Example {
    trace: String,
    matched: Vec<String>,
    broken_by: Option<String>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let pattern: Pattern =
        args.pattern.parse().map_err(|why| Failure::bad_input(anyhow!("{why}")))?;
    let table = args.table.as_deref().map(table).transpose().map_err(Failure::bad_input)?;
    let (table, traces) = (table.unwrap_or_default(), args.traces().map_err(Failure::bad_input)?);
    let appraise = |Trace { name, events }| (name, table.moments(events));
    let traces = Vec::from_iter(traces.into_iter().map(appraise));
    if let Some(path) = &args.csv {
        let rows = traces.iter().map(|(name, moments)| (&name[..], &moments[..]));
        let written = File::create(path).and_then(|file| write_csv(file, rows));
        written
            .with_context(|| format!("cannot write {}", path.display()))
            .map_err(Failure::bad_input)?;
    }
    for label in pattern.unseen(traces.iter().flat_map(|(_, moments)| moments)) {
        eprintln!("note: no trace has any {label}");
    }
    let report = Report::new(&pattern, &traces);
    let text = if args.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
    writeln!(stdout(), "{text}")?;
    match report.traces - report.satisfied {
        0 => Ok(()),
        failed => Err(anyhow!("the pattern fails in {failed} of {}", report.traces).into()),
    }
}

impl Args {
    fn traces(&self) -> anyhow::Result<Vec<Trace>> {
        if self.paths.is_empty() {
            let range = [("from", &self.from), ("to", &self.to)];
            let range = range.map(|(end, time)| (end, time.as_deref().unwrap_or_default()));
            let query =
                form_urlencoded::Serializer::new(String::new()).extend_pairs(range).finish();
            let path = format!("/api/observability/incident?bot={}&{query}", self.bot);
            let trace =
                Runtime::new()?.block_on(async { self.target.client()?.get(&path).await })?;
            return Ok(vec![Trace { name: self.bot.to_string(), ..trace }]);
        }
        let files = files(&self.paths, &["json", "bundle", "mcap", "zip"])?;
        let read =
            |file: &PathBuf| trace(file).with_context(|| format!("cannot read {}", file.display()));
        files.iter().map(read).collect()
    }
}

fn trace(file: &Path) -> anyhow::Result<Trace> {
    let name = file.display().to_string();
    match Incident::open(file) {
        Err(IncidentError::Foreign) => {
            let trace = serde_json::from_str(&runtime::decode_text(&runtime::read_file(file)?)?);
            Ok(Trace { name, ..trace.context("it is neither a bundle nor a trace")? })
        }
        incident => Ok(Trace::of(name, &incident?.events)),
    }
}

fn table(file: &Path) -> anyhow::Result<Appraisals> {
    let read = || runtime::read_text(file)?.parse().map_err(|why: String| anyhow!(why));
    read().with_context(|| format!("cannot read {}", file.display()))
}

impl Report {
    fn new(pattern: &Pattern, traces: &[(String, Vec<Moment>)]) -> Self {
        let outcomes = Vec::from_iter(traces.iter().map(|(_, moments)| pattern.check(moments)));
        let example = |satisfied: bool| {
            let place = outcomes.iter().position(|outcome| outcome.satisfied == satisfied)?;
            let ((name, moments), Outcome { matched, broken_by, .. }) =
                (&traces[place], &outcomes[place]);
            let line = |index: &usize| moments[*index].mark.describe(moments[0].mark.at);
            let (matched, broken_by) =
                (matched.iter().map(line).collect(), broken_by.as_ref().map(line));
            Some(Example { trace: name.clone(), matched, broken_by })
        };
        let (witness, counterexample) = (example(true), example(false));
        let result = match (&witness, &counterexample) {
            (_, None) => "valid",
            (Some(_), _) => "satisfiable",
            (None, _) => "unsatisfiable",
        };
        let satisfied = outcomes.iter().filter(|outcome| outcome.satisfied).count();
        Self { result, satisfied, traces: traces.len(), witness, counterexample }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} of {} traces", self.result, self.satisfied, self.traces)?;
        if let Some(Example { trace, matched, .. }) = &self.witness {
            write!(f, "\nwitness: {trace}")?;
            matched.iter().try_for_each(|line| write!(f, "\n  {line}"))?;
        }
        if let Some(Example { trace, matched, broken_by }) = &self.counterexample {
            write!(f, "\ncounterexample: {trace}")?;
            matched.iter().try_for_each(|line| write!(f, "\n  {line}"))?;
            match broken_by {
                Some(line) => write!(f, "\n  {line}  <- must not come here")?,
                None => write!(f, "\n  the trace ends, and the next term has not come")?,
            }
        }
        Ok(())
    }
}
