use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use engines::EngineError;
use vocabulary::BotId;

use crate::{settings::SettingsError, station::MAX_BOTS};

/// Why a call on the station was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no bot named {bot}: the known ones are {known}")]
    UnknownBot { bot: BotId, known: String },
    #[error("the station has its limit of {MAX_BOTS} bots: use one of those")]
    TooManyBots,
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Body(#[from] bodylink::Refusal),
    #[error(transparent)]
    Unanswered(#[from] crate::Unanswered),
    /// A server or a device that the station relies on failed.
    #[error("{0}")]
    Remote(String),
    #[error("the bot restarted while it was handling this: try again")]
    Restarted,
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Memory(#[from] memory::StoreError),
    #[error("the journal failed: {0}")]
    Journal(#[from] monitoring::JournalError),
    #[error("the erasure is incomplete, and will resume by itself: {0}")]
    IncompleteErasure(Box<Self>),
    #[error("cannot use {path}: {cause}")]
    File { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn file<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::File { path: path.into(), cause: cause.to_string() }
    }
}
