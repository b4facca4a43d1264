use std::{
    fs::{File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};

/// Room for the files that SQLite makes beside the databases when it opens them.
const RESERVE_BYTES: usize = 512 << 10;

pub fn default() -> PathBuf {
    dirs::data_dir().unwrap_or_default().join("station")
}

/// Creates the folder, private to its user, and keeps other stations out until the lock is dropped.
pub fn claim(dir: &Path) -> anyhow::Result<File> {
    let open = || {
        runtime::private_folder(dir)?;
        // The folder may be one that others can already read. SQLite's other files copy this mode.
        private_file(&database(dir))?;
        private_file(&dir.join(memory::Store::FILE))?;
        private_file(&dir.join("station.lock"))
    };
    let remedy = "make it writable, or pass another --data-dir";
    let lock = open()
        .with_context(|| format!("cannot use {} as the data folder ({remedy})", dir.display()))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock.set_len(0).map(|()| lock)?),
        Err(TryLockError::WouldBlock) => {
            bail!("another station is using {}: stop it, or pass another --data-dir", dir.display())
        }
        Err(TryLockError::Error(error)) => Err(error).context("cannot lock the data folder"),
    }
}

/// Sets space aside in the lock's file. [`claim`] frees it, so that a station starts on a full disk.
pub fn reserve(mut lock: &File) {
    lock.write_all(&vec![0; RESERVE_BYTES]).ok();
}

/// For a command that has no use for a new data folder.
pub fn require(dir: &Path) -> anyhow::Result<()> {
    let hint = "start one, or pass its --data-dir";
    ensure!(database(dir).exists(), "no station has run in {}: {hint}", dir.display());
    Ok(())
}

pub fn database(dir: &Path) -> PathBuf {
    dir.join("station.db")
}

pub fn private_file(path: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}
