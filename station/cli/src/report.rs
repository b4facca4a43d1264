//! `station report`: the health of a running station's bots.

mod markdown;

use std::{
    fs::OpenOptions,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use monitoring::health::Health;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use vocabulary::BotId;

use crate::{Failure, bot_name, target::Target};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Only this bot.
    #[arg(long, value_parser = bot_name)]
    bot: Option<BotId>,
    /// The start of the range: epoch milliseconds, RFC 3339, or a time before now.
    #[arg(long, default_value = "-1d", allow_hyphen_values = true)]
    from: String,
    /// Its end. By default, now.
    #[arg(long, allow_hyphen_values = true)]
    to: Option<String>,
    /// How many days before the range to compare it with.
    #[arg(long, default_value_t = 7)]
    days: u32,
    /// Print one line of JSON.
    #[arg(long)]
    json: bool,
    /// Also add the report to the end of this file.
    #[arg(long, value_name = "FILE")]
    append: Option<PathBuf>,
    /// Exit with 1 if anything is flagged.
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let reports = Runtime::new()?.block_on(fetch(&args))?;
    let ok = reports.iter().all(|report| report.ok);
    let text = match args.json {
        true => format!("{}\n", json!({"ok": ok, "bots": reports})),
        false => reports.iter().map(|report| markdown::section(report, &args.target.url)).collect(),
    };
    if let Some(path) = &args.append {
        let written =
            append(path, &text).with_context(|| format!("cannot add to {}", path.display()));
        written.map_err(Failure::bad_input)?;
    }
    // A reader such as `head` may have seen enough.
    io::stdout().write_all(text.as_bytes()).ok();
    if args.strict && !ok { Err(anyhow!("the report flags trouble").into()) } else { Ok(()) }
}

async fn fetch(Args { target, bot, from, to, days, .. }: &Args) -> Result<Vec<Health>, Failure> {
    let client = target.client()?;
    let known: Value = client.get("/api/bots").await?;
    let all = known["bots"].as_array().into_iter().flatten().map(|bot| bot["name"].clone());
    let bots = bot.as_ref().map_or_else(|| all.collect(), |bot| vec![json!(bot)]);
    let mut reports = Vec::new();
    for bot in bots {
        let query = json!({"bot": bot, "from": from, "to": to.as_deref().unwrap_or_default(), "days": days});
        let request = client.request(Method::GET, "/api/observability/health").query(&query);
        // The station has just answered, so what it refuses is the bot or the range.
        reports.push(client.send(request).await.map_err(Failure::bad_input)?.json().await?);
    }
    Ok(reports)
}

/// Starts on a new line, whatever the user has written last.
fn append(path: &Path, text: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).read(true).append(true).open(path)?;
    let mut last = *b"\n";
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    write!(file, "{}{text}", if last == *b"\n" { "" } else { "\n" })
}
