//! Takes: named recordings that can be heard again with other settings.
//!
//! Each is a folder with `take.json`, `audio.wav` and its camera's pictures.

mod compare;
mod erase;
mod replay;
mod save;
mod take;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use perception::audio::{decode, to_wav};
use tempfile::TempDir;

pub(crate) use self::erase::TakeChanges;
pub use self::{
    compare::{Change, Row},
    replay::{Comparison, Side, Trial},
    take::{AudioRun, Line, Phrase, Take, TakeName},
};
use crate::{
    Error, decode_text,
    files::{names_in, private_folder},
    read_file, sync_directory, write_file_durably,
};

pub const LONGEST_MS: u32 = 600_000;
const DESCRIPTION: &str = "take.json";
const AUDIO: &str = "audio.wav";
/// Marks a complete take that is to replace the one with the rest of its name.
const REPLACEMENT_PREFIX: &str = ".new-";

/// A data folder's takes. Its calls block.
#[derive(Clone)]
pub struct Takes(PathBuf);

impl Takes {
    pub fn in_data_folder(data: &Path) -> Self {
        Self(data.join("takes"))
    }

    /// In alphabetical order.
    pub fn names(&self) -> Result<Vec<TakeName>, Error> {
        let named = names_in(&self.0)?.into_iter().filter_map(|name| TakeName::try_from(name).ok());
        Ok(named.filter(|name| self.0.join(name).join(DESCRIPTION).is_file()).collect())
    }

    pub fn load(&self, name: &TakeName) -> Result<Take, Error> {
        let path = self.folder(name)?.join(DESCRIPTION);
        let text = read_file(&path).and_then(|bytes| decode_text(&bytes));
        let text = text.map_err(Error::file(&path))?;
        Take::read(&text)
            .map_err(|why| Error::Invalid(format!("the take {name} cannot be read: {why}")))
    }

    pub fn wav(&self, name: &TakeName) -> Result<Vec<u8>, Error> {
        let path = self.folder(name)?.join(AUDIO);
        read_file(&path).map_err(Error::file(&path))
    }

    pub fn audio(&self, name: &TakeName) -> Result<Vec<f32>, Error> {
        decode(self.wav(name)?).map_err(|why| Error::Invalid(format!("the take {name}: {why}")))
    }

    /// One of [`Take::frames`], by its index.
    pub fn frame(&self, name: &TakeName, index: usize) -> Result<Vec<u8>, Error> {
        read_file(&self.folder(name)?.join(frame_file(index)))
            .map_err(|why| Error::Missing(format!("the take {name} has no frame {index}: {why}")))
    }

    /// Sets or removes what a person says was really spoken.
    pub fn correct(&self, name: &TakeName, truth: Option<Vec<Phrase>>) -> Result<Take, Error> {
        let take = self.load(name)?.corrected(truth).map_err(Error::Invalid)?;
        describe(&self.folder(name)?, &take)?;
        Ok(take)
    }

    pub fn delete(&self, name: &TakeName) -> Result<(), Error> {
        // A crash must not leave audio without the description that an erasure finds it by.
        let trash = self.0.join(format!(".tmp-{:016x}", fastrand::u64(..)));
        self.rename(&self.folder(name)?, &trash)?;
        fs::remove_dir_all(&trash).map_err(Error::file(&trash))
    }

    /// The take appears whole or not at all, and never in place of another.
    fn add(
        &self,
        name: &TakeName,
        take: &Take,
        audio: &[f32],
        frames: &[impl AsRef<[u8]>],
    ) -> Result<(), Error> {
        let draft = self.write_draft(take, audio, frames)?;
        if self.folder(name).is_ok() {
            return Err(Error::Refused(format!(
                "there is already a take named {name}: delete it, or use another name"
            )));
        }
        self.rename(draft.path(), &self.0.join(name))
    }

    /// After a crash, [`Self::recover`] leaves either the old take or the new one.
    fn replace(
        &self,
        name: &TakeName,
        take: &Take,
        audio: &[f32],
        frames: &[impl AsRef<[u8]>],
    ) -> Result<(), Error> {
        let draft = self.write_draft(take, audio, frames)?;
        self.rename(draft.path(), &self.0.join(format!("{REPLACEMENT_PREFIX}{name}")))?;
        self.install_replacement(&name.to_string())
    }

    /// Completes each replacement that a crash interrupted, and removes half-written takes, whose
    /// audio no list shows and no erasure finds.
    pub(crate) fn recover(&self) -> Result<(), Error> {
        for entry in names_in(&self.0)? {
            if let Some(name) = entry.strip_prefix(REPLACEMENT_PREFIX) {
                self.install_replacement(name)?;
            } else if entry.starts_with(".tmp") {
                fs::remove_dir_all(self.0.join(entry)).ok();
            }
        }
        Ok(())
    }

    fn install_replacement(&self, name: &str) -> Result<(), Error> {
        let directory = self.0.join(name);
        if directory.exists() {
            fs::remove_dir_all(&directory).map_err(Error::file(&directory))?;
        }
        self.rename(&self.0.join(format!("{REPLACEMENT_PREFIX}{name}")), &directory)
    }

    fn write_draft(
        &self,
        take: &Take,
        audio: &[f32],
        frames: &[impl AsRef<[u8]>],
    ) -> Result<TempDir, Error> {
        private_folder(&self.0).map_err(Error::file(&self.0))?;
        let draft = tempfile::tempdir_in(&self.0).map_err(Error::file(&self.0))?;
        let write = |file: &str, bytes: &[u8]| {
            write_synced(&draft.path().join(file), bytes).map_err(Error::file(&self.0))
        };
        write(AUDIO, &to_wav(audio))?;
        for (index, jpeg) in frames.iter().enumerate() {
            write(&frame_file(index), jpeg.as_ref())?;
        }
        describe(draft.path(), take).map(|()| draft)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<(), Error> {
        fs::rename(from, to).and_then(|()| sync_directory(&self.0)).map_err(Error::file(&self.0))
    }

    /// In any letter case, as some file systems would have it anyway.
    fn folder(&self, name: &TakeName) -> Result<PathBuf, Error> {
        let found = self.names()?.into_iter().find(|other| other.is(name));
        let missing = || {
            Error::Missing(format!(
                "there is no take named {name}: /api/perception/takes lists them"
            ))
        };
        Ok(self.0.join(found.ok_or_else(missing)?))
    }
}

fn frame_file(index: usize) -> String {
    format!("frame-{index:04}.jpg")
}

/// Otherwise a power cut could leave an empty file under its final name.
fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn describe(folder: &Path, take: &Take) -> Result<(), Error> {
    let write = || write_file_durably(&folder.join(DESCRIPTION), &serde_json::to_vec_pretty(take)?);
    write().map_err(Error::file(folder))
}
