use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::EngineError;

/// A blocking wait for the lock could not be cancelled, so it is polled.
const LOCK_POLL: Duration = Duration::from_millis(50);

/// The sole right, among all processes, to create one entry of the models folder.
///
/// Write a file or a folder at `draft`, then publish it. The draft always has the same name, so
/// the next claim clears whatever a killed process left.
pub struct Claim {
    pub draft: PathBuf,
    target: PathBuf,
    _lock: File,
}

impl Claim {
    /// Waits for any other holder. Gives `None` if the entry exists by then.
    pub async fn acquire(dir: &Path, name: &str) -> Result<Option<Self>, EngineError> {
        let target = dir.join(name);
        if target.exists() {
            return Ok(None);
        }
        let lock = lock(dir, name).await.map_err(EngineError::store(&target))?;
        let claim = Self { draft: drafts(dir).join(name), target, _lock: lock };
        claim.discard();
        Ok((!claim.target.exists()).then_some(claim))
    }

    /// Whether any process has ever set out to create the entry.
    pub fn was_made(dir: &Path, name: &str) -> bool {
        lock_path(dir, name).exists()
    }

    pub fn publish(self) -> Result<(), EngineError> {
        fs::rename(&self.draft, &self.target).map_err(EngineError::store(&self.target))
    }

    fn discard(&self) {
        let _ = fs::remove_file(&self.draft).or_else(|_| fs::remove_dir_all(&self.draft));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.discard();
    }
}

fn drafts(dir: &Path) -> PathBuf {
    dir.join(".partial")
}

/// The file that exists while the last download of `name` has failed.
pub fn get_failure_marker_path(dir: &Path, name: &str) -> PathBuf {
    drafts(dir).join(format!("{name}.failed"))
}

/// Lock files are never deleted: two processes could then lock different files of one name.
fn lock_path(dir: &Path, name: &str) -> PathBuf {
    drafts(dir).join(format!("{name}.lock"))
}

async fn lock(dir: &Path, name: &str) -> io::Result<File> {
    fs::create_dir_all(drafts(dir))?;
    let file = File::create(lock_path(dir, name))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
