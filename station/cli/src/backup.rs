use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use monitoring::Journal;
use runtime::{private_folder, sync_directory};
use tokio::runtime::Runtime;

use crate::{Failure, data_dir, signal::stop_signal};

/// The lock, and SQLite's logs, whose contents are in the copies of the databases.
const LEFT_OUT: [&str; 3] = [".lock", ".db-wal", ".db-shm"];

/// The start of the name of the directory that holds a backup until it is complete.
const STAGING_PREFIX: &str = ".station-backup-";
/// A file in that directory, locked while its process runs.
const STAGING_LOCK: &str = "lock";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to create.
    to: PathBuf,
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
}

pub fn run(Args { to, data_dir }: Args) -> Result<(), Failure> {
    data_dir::require(&data_dir).map_err(Failure::bad_input)?;
    let to = std::path::absolute(to).map_err(Failure::bad_input)?;
    let parent = to.parent().filter(|_| !to.exists());
    let taken =
        || Failure::bad_input(anyhow!("{} is there already: name a new folder", to.display()));
    let parent = parent.ok_or_else(taken)?;
    let unwritable = || format!("cannot write in {}", parent.display());
    private_folder(parent).with_context(unwritable)?;
    if parent.canonicalize()?.starts_with(data_dir.canonicalize()?) {
        return Err(Failure::bad_input(anyhow!("a backup cannot go inside the data folder")));
    }
    remove_abandoned_backups(parent);
    let runtime = Runtime::new()?;
    let result = runtime.block_on(async {
        let stop = stop_signal()?;
        // A backup that fails half way leaves nothing that could be taken for a whole one.
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(parent);
        let staging = staging.with_context(unwritable)?;
        let lock = File::create(staging.path().join(STAGING_LOCK)).with_context(unwritable)?;
        // On a file system without locks, another backup cannot take this one either.
        lock.try_lock().ok();
        let copied = staging.path().join("data");
        tokio::select! {
            result = copy_tree(&data_dir, &copied) => result?,
            () = stop => {
                // After the rename, a write that is under way cannot create another file.
                fs::rename(&copied, staging.path().join("cancelled")).ok();
                return Err(anyhow!("the backup was interrupted, and {} was not created", to.display()));
            }
        }
        fs::rename(copied, &to).and_then(|()| sync_directory(parent)).with_context(unwritable)
    });
    // An interrupted copy would otherwise be awaited.
    runtime.shutdown_background();
    result?;
    println!("{} is now a copy of {}", to.display(), data_dir.display());
    Ok(())
}

/// Removes the staging directories in `parent` whose process was killed.
fn remove_abandoned_backups(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_abandoned = entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX)
            && File::open(entry.path().join(STAGING_LOCK)).is_ok_and(|it| it.try_lock().is_ok());
        if is_abandoned && let Err(error) = fs::remove_dir_all(entry.path()) {
            eprintln!("cannot remove the incomplete backup {}: {error}", entry.path().display());
        }
    }
}

/// Copies a file or a directory, and syncs everything that it creates.
async fn copy_tree(from: &Path, to: &Path) -> anyhow::Result<()> {
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    let failed = || format!("cannot copy {}", from.display());
    if from.is_dir() {
        private_folder(to).with_context(failed)?;
        for entry in fs::read_dir(from).with_context(failed)? {
            let name = entry?.file_name();
            let text = name.to_string_lossy();
            // Files that are being written have names that start with .tmp.
            if !text.starts_with(".tmp") && !LEFT_OUT.iter().any(|end| text.ends_with(end)) {
                Box::pin(copy_tree(&from.join(&name), &to.join(&name))).await?;
            }
        }
        return sync_directory(to).with_context(failed);
    }
    let mut file = tokio::fs::File::from(data_dir::private_file(to).with_context(failed)?);
    if name.ends_with(".db") {
        Journal::copy(from, to).await.with_context(failed)?;
    } else {
        let copy =
            async { tokio::io::copy(&mut tokio::fs::File::open(from).await?, &mut file).await };
        copy.await.with_context(failed)?;
    }
    file.sync_all().await.with_context(failed)
}
