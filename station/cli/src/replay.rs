use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, anyhow, ensure};
use lab::sweep::{replay, what_if};
use monitoring::incident::{Incident, Replayed};
use serde_json::json;

use crate::{Failure, assignment};

#[derive(clap::Args)]
pub struct Args {
    /// A bundle, an MCAP export, or a folder of them.
    #[arg(required = true, value_name = "BUNDLE")]
    paths: Vec<PathBuf>,
    /// Ask what would have happened with this setting. Can be repeated.
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let changes = what_if(args.set).map_err(Failure::bad_input)?;
    let files = files(&args.paths, &["bundle", "mcap", "zip"]).map_err(Failure::bad_input)?;
    let (mut results, mut different, mut unread) = (Vec::new(), 0, Vec::new());
    for file in &files {
        let name = file.display().to_string();
        match Incident::open(file).map_err(Into::into).and_then(|it| replay(&it, &changes)) {
            Ok(replayed) => {
                different += usize::from(!replayed.identical);
                match args.json {
                    true => results.push(json!(Named { file: name, replayed })),
                    false if files == args.paths[..1] => writeln!(stdout(), "{replayed}")?,
                    false => writeln!(stdout(), "{name}: {replayed}")?,
                }
            }
            Err(error) => {
                results.push(json!({"file": name, "error": format!("{error:#}")}));
                unread.push(format!("cannot replay {name}: {error:#}"));
            }
        }
    }
    if args.json {
        let identical = different == 0 && unread.is_empty();
        writeln!(stdout(), "{:#}", json!({"identical": identical, "incidents": results}))?;
    }
    match (different, &unread[..]) {
        (0, []) => Ok(()),
        (_, []) => Err(anyhow!("{different} of {} replayed differently", files.len()).into()),
        _ => Err(Failure::bad_input(anyhow!(unread.join("\n")))),
    }
}

#[derive(serde::Serialize)]
struct Named {
    file: String,
    #[serde(flatten)]
    replayed: Replayed,
}

/// The paths, with each folder replaced by its files that have one of these extensions.
pub fn files(paths: &[PathBuf], extensions: &[&str]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = path.read_dir().with_context(|| format!("cannot read {}", path.display()))?;
        let mut inside = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
        inside.retain(|file| {
            let extension = file.extension().unwrap_or_default();
            file.is_file() && extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
        });
        ensure!(!inside.is_empty(), "{} has no .{} file", path.display(), extensions.join(" or ."));
        inside.sort();
        files.extend(inside);
    }
    Ok(files)
}
