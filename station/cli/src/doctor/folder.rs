//! The data folder, its disk and its databases.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use monitoring::{Journal, JournalError, Retention};
use runtime::settings::Settings;

use super::{Finding, Report};
use crate::data_dir;

const MB: u64 = 1_000_000;
/// With less, recording stops within hours.
const LEAST_FREE_MB: u64 = 50;

pub fn is_in_use(dir: &Path) -> bool {
    let lock = File::open(dir.join("station.lock"));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The folder, or the one that it would be made in.
fn nearest(dir: &Path) -> &Path {
    dir.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."))
}

pub fn access(dir: &Path) -> Finding {
    let (check, name) = ("data folder", dir.display());
    // This file has no name, and so leaves no trace.
    if let Err(error) = tempfile::tempfile_in(nearest(dir)) {
        let remedy = "make it a folder that this user can write, or pass another --data-dir";
        Finding::fail(check, format!("{name} cannot be written: {}", error.kind()), remedy)
    } else if !dir.exists() {
        Finding::pass(check, format!("{name} will be made at the first start"))
    } else if let Some(file) =
        ["station.toml", "settings.json"].iter().find(|it| is_open(&dir.join(it)))
    {
        let detail = format!("other users can reach {file}, which can hold keys");
        Finding::warn(check, detail, format!("chmod 700 {name}"))
    } else {
        Finding::pass(check, format!("{name} can be written"))
    }
}

/// Whether both the file and its folder let other users in.
#[cfg(unix)]
fn is_open(file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.ancestors().take(2).all(|path| path.metadata().is_ok_and(|it| it.mode() & 0o077 != 0))
}

#[cfg(not(unix))]
fn is_open(_: &Path) -> bool {
    false
}

pub fn disk(dir: &Path, settings: Option<&Settings>) -> Finding {
    let budget = settings.map_or_else(Retention::default, Settings::retention).max_mb;
    let used = data_dir::database(dir).metadata().map_or(0, |file| file.len() / MB);
    let growth = u64::from(budget).saturating_sub(used);
    match fs4::available_space(nearest(dir)).map(|bytes| bytes / MB) {
        Err(error) => {
            Finding::warn("disk", format!("its free space is unknown: {error}"), "check --data-dir")
        }
        Ok(free) if free < LEAST_FREE_MB => {
            let remedy = "make room, or pass a --data-dir on another disk";
            Finding::fail("disk", format!("only {free} MB are free"), remedy)
        }
        Ok(free) if free < growth => {
            let detail = format!("{free} MB are free, and the journal may grow by {growth} MB");
            Finding::warn("disk", detail, "make room, or lower DATA_MAX_MB")
        }
        Ok(free) => Finding::pass("disk", format!("{free} MB are free")),
    }
}

pub async fn databases(dir: &Path, report: &mut Report) {
    let (journal, memories) = (data_dir::database(dir), dir.join(memory::Store::FILE));
    report.add(match journal.exists() {
        true => verdict("database", &journal, Journal::inspect(&journal).await),
        false => Finding::pass("database", "it will be made at the first start"),
    });
    if memories.exists() {
        let intact = Journal::check_intact(&memories).await.map(drop);
        report.add(verdict("memories", &memories, intact));
    }
}

fn verdict(check: &str, path: &Path, outcome: Result<(), JournalError>) -> Finding {
    let Err(error) = outcome else {
        return Finding::pass(check, format!("{} is intact", path.display()));
    };
    let remedy = match error {
        JournalError::Migration(_) => "use the version of Station that wrote it",
        _ => "stop the station, and restore a backup or move the file away to start afresh",
    };
    Finding::fail(check, format!("{}: {error}", path.display()), remedy)
}
