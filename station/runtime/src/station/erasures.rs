//! The erasures in progress. Each records its intent in the data directory before it changes
//! anything, and runs again after a crash or a failure until it has completed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use memory::Source;
use monitoring::ScrubScope;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};
use vocabulary::{BotId, Span};

use crate::{
    Error,
    files::{blocking, names_in, private_folder},
    station::Shared,
    sync_directory, write_file_durably,
};

pub(crate) struct Erasures {
    directory: PathBuf,
    /// By file name.
    intents: watch::Sender<BTreeMap<String, (Intent, Progress)>>,
    /// Held while stored data is being erased, or copied into a take.
    pub exclusive: Mutex<()>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    #[serde(skip)]
    file_name: String,
    pub bot: BotId,
    pub scope: Scope,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Scope {
    Range(Span),
    Facts(Facts),
    Bot,
    /// The rows are deleted, but the databases' files may still have remnants of them.
    Remnants,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Facts {
    pub memory_ids: Vec<i64>,
    pub texts: Vec<String>,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Running,
    Interrupted,
}

impl Erasures {
    /// Reads the intents that an earlier run left unfinished.
    pub fn load(data_directory: &Path) -> Result<Self, Error> {
        let (directory, mut intents) = (data_directory.join("erasures"), BTreeMap::new());
        for file_name in names_in(&directory)? {
            let path = directory.join(&file_name);
            if file_name.starts_with(".tmp") {
                fs::remove_file(&path).map_err(Error::file(&path))?;
            } else if file_name.ends_with(".json") {
                let bytes = fs::read(&path).map_err(Error::file(&path))?;
                let intent = serde_json::from_slice(&bytes).map_err(Error::file(&path))?;
                let intent = Intent { file_name: file_name.clone(), ..intent };
                intents.insert(file_name, (intent, Progress::Interrupted));
            }
        }
        Ok(Self { directory, intents: watch::Sender::new(intents), exclusive: Mutex::new(()) })
    }

    /// Records an intent durably. Pass it to [`Shared::finish_erasure`] afterwards.
    pub async fn begin(&self, bot: &BotId, scope: Scope) -> Result<Intent, Error> {
        let file_name = format!("{:016x}.json", fastrand::u64(..));
        let intent = Intent { file_name, bot: bot.clone(), scope };
        self.save(&intent).await?;
        Ok(intent)
    }

    /// Returns the interrupted erasures, which now count as running.
    pub fn take_interrupted(&self) -> Vec<Intent> {
        let mut taken = Vec::new();
        self.intents.send_if_modified(|intents| {
            for (intent, progress) in intents.values_mut() {
                if *progress == Progress::Interrupted {
                    *progress = Progress::Running;
                    taken.push(intent.clone());
                }
            }
            !taken.is_empty()
        });
        taken
    }

    pub fn is_deleting(&self, bot: &BotId) -> bool {
        self.intents.borrow().values().any(|(it, _)| it.bot == *bot && it.scope == Scope::Bot)
    }

    /// Returns once no erasure that `is_selected` is running.
    pub async fn wait_until_idle(&self, is_selected: impl Fn(&Intent) -> bool) {
        let is_running = |(intent, progress): &(Intent, Progress)| {
            *progress == Progress::Running && is_selected(intent)
        };
        self.intents.subscribe().wait_for(|intents| !intents.values().any(is_running)).await.ok();
    }

    async fn save(&self, intent: &Intent) -> Result<(), Error> {
        let (directory, stored) = (self.directory.clone(), intent.clone());
        let write = move || {
            private_folder(&directory)?;
            directory.parent().map(sync_directory).transpose()?;
            write_file_durably(&directory.join(&stored.file_name), &serde_json::to_vec(&stored)?)
        };
        blocking(write).await.map_err(Error::file(&self.directory))?;
        self.set_progress(intent, Progress::Running);
        Ok(())
    }

    async fn remove(&self, intent: &Intent) -> Result<(), Error> {
        let path = self.directory.join(&intent.file_name);
        // If a power cut undoes this, the erasure only scrubs again.
        blocking(move || fs::remove_file(&path).map_err(Error::file(&path))).await?;
        self.intents.send_modify(|intents| drop(intents.remove(&intent.file_name)));
        Ok(())
    }

    fn set_progress(&self, intent: &Intent, progress: Progress) {
        self.intents.send_modify(|intents| {
            intents.insert(intent.file_name.clone(), (intent.clone(), progress));
        });
    }
}

impl Shared {
    /// Takes the `result` of deleting the rows of `intent`, and completes the erasure. After any
    /// failure, housekeeping runs it again.
    pub async fn finish_erasure<T>(
        &self,
        mut intent: Intent,
        result: Result<T, Error>,
        scrub: Option<ScrubScope>,
    ) -> Result<T, Error> {
        let finish = async {
            let erased = result?;
            // The deletions must be on the disk before the intent to make them is not.
            self.memory.store.sync().await?;
            self.journal.sync().await?;
            let remnants = Intent { scope: Scope::Remnants, ..intent.clone() };
            self.erasures.save(&remnants).await?;
            intent = remnants;
            if let Some(scope) = scrub {
                self.memory.store.scrub().await?;
                self.journal.scrub(scope).await?;
            }
            self.erasures.remove(&intent).await.map(|()| erased)
        };
        finish.await.map_err(|cause| {
            self.erasures.set_progress(&intent, Progress::Interrupted);
            Error::IncompleteErasure(Box::new(cause))
        })
    }
}
