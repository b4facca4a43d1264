//! Every setting's value, and where it came from.
//!
//! From weakest to strongest: the default, `station.toml`, the environment, the console, and a
//! bot's own override.

mod file;
mod layer;
mod registry;
mod saved;
mod secret;
mod stack;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use brain::Rules;
use monitoring::{Retention, health::Limits};
use parking_lot::{Mutex, RwLock};
use perception::Hearing;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio::sync::broadcast;
use utoipa::ToSchema;
use vocabulary::BotId;

use self::{
    layer::{Held, Layer},
    registry::{REGISTRY, Startup},
    saved::Saved,
    stack::Stack,
};
pub use self::{
    registry::Scope,
    secret::{Keys, Secret},
};
use crate::{
    BodyOptions, Llm, Noticing, Playback,
    mcp::ServerConfig,
    model::{Enricher, Stt, Tts},
};

pub(crate) const MUTE_KEY: &str = "PERCEPTION_MUTE";
/// A bot that falls further behind than this reloads its settings without knowing the keys.
const CHANGE_BACKLOG: usize = 64;

pub struct Settings {
    folder: PathBuf,
    file: Layer,
    mcp_servers: Vec<ServerConfig>,
    environment: Layer,
    saved: RwLock<Saved>,
    /// Held through a change, so that readers never wait for the disk.
    saving: Mutex<()>,
    save_error: Mutex<Option<String>>,
    changes: broadcast::Sender<Change>,
}

/// A change that has been applied. Every bot follows these, so none can miss one.
#[derive(Clone)]
pub(crate) struct Change {
    /// `None` if it is for all bots.
    pub bot: Option<BotId>,
    pub keys: Vec<String>,
}

/// The settings in force for one bot.
#[derive(Clone, Debug, Default)]
pub struct BotSettings {
    pub rules: Rules,
    pub hearing: Hearing,
    pub playback: Playback,
    pub body: BodyOptions,
    pub noticing: Noticing,
    pub llm: Llm,
    pub stt: Stt,
    pub tts: Tts,
    pub enricher: Enricher,
    pub keys: Keys,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{0}")]
    Invalid(String),
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: String },
    #[error("nothing was changed, because {path} cannot be written: {cause}")]
    Unsaved { path: PathBuf, cause: String },
    #[error("the mute is in force, but nothing else changed: {path} cannot be written: {cause}")]
    OnlyMuted { path: PathBuf, cause: String },
}

/// One setting as the console shows it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Entry {
    pub key: &'static str,
    /// For a secret: a mask if one is in force, and otherwise empty.
    pub value: Value,
    pub default: Value,
    pub source: Source,
    pub help: &'static str,
    pub scope: Scope,
    /// `switch`, `whole`, `number`, `text` or `secret`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Default,
    File,
    Env,
    Console,
    Bot,
}

impl Settings {
    /// Reads the data folder's settings, and those among `variables`.
    pub fn load(
        folder: &Path,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, SettingsError> {
        let (file, mcp_servers) = file::read(folder)?;
        let environment = Layer::from_variables(variables, &file)?;
        let saved = RwLock::new(Saved::read(folder)?);
        let (folder, saving) = (folder.into(), Mutex::default());
        let (save_error, changes) = (Mutex::default(), broadcast::Sender::new(CHANGE_BACKLOG));
        Ok(Self { folder, file, mcp_servers, environment, saved, saving, save_error, changes })
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    pub fn of_bot(&self, bot: &BotId) -> BotSettings {
        self.stack(&self.saved.read(), Some(bot)).of_bot(bot)
    }

    /// The bot's settings as they would be with these overrides. Nothing is saved.
    pub fn trying(
        &self,
        bot: &BotId,
        changes: Map<String, Value>,
    ) -> Result<BotSettings, SettingsError> {
        let (saved, _) = self.changed(Some(bot), changes)?;
        Ok(self.stack(&saved, Some(bot)).of_bot(bot))
    }

    /// Whether one bot could be given this value.
    pub fn check(key: &str, value: Value) -> Result<(), String> {
        registry::find(key)?.check_scope(true)?;
        Self::normalize(key, value).map(drop)
    }

    /// A setting's key as it is declared, and a value for it in its own type. A secret's is null.
    pub fn normalize(key: &str, value: Value) -> Result<(&'static str, Value), String> {
        let (declared, mut layer) = (registry::find(key)?, Layer::default());
        layer.set(declared, value)?;
        Ok((declared.setting.key, layer.plain().next().map_or(Value::Null, |(_, value)| value)))
    }

    pub fn mcp_servers(&self) -> &[ServerConfig] {
        &self.mcp_servers
    }

    /// The default bot, and those with overrides of their own.
    pub fn bots(&self) -> BTreeSet<BotId> {
        self.saved.read().bots.keys().cloned().chain([BotId::default()]).collect()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn retention(&self) -> Retention {
        self.stack(&self.saved.read(), None).group()
    }

    pub fn health(&self) -> Limits {
        self.stack(&self.saved.read(), None).group()
    }

    pub fn models_dir(&self) -> PathBuf {
        self.stack(&self.saved.read(), None).group::<Startup>().models_dir.into()
    }

    pub fn entries(&self, bot: Option<&BotId>) -> Vec<Entry> {
        let saved = self.saved.read();
        let stack = self.stack(&saved, bot);
        REGISTRY.iter().map(|declared| stack.entry(declared)).collect()
    }

    /// What a user should be told at start-up: settings that they gave, and that are not in force.
    pub fn warnings(&self) -> Vec<String> {
        let saved = self.saved.read();
        let stack = self.stack(&saved, None);
        let overridden = self.environment.keys().filter(|key| saved.station.get(key).is_some());
        let overridden = overridden.map(|key| {
            format!("the variable {key} is overridden by the console: PATCH it to null to use it")
        });
        let withheld = REGISTRY.iter().map(|declared| declared.setting.key).filter(|key| {
            matches!(stack.find(key), Some((_, Held::Secret(_)))) && stack.secret(key).is_none()
        });
        let withheld = withheld.map(|key| {
            format!(
                "{key} is not used: give it together with the {} it is for",
                secret::url_key(key)
            )
        });
        overridden.chain(withheld).collect()
    }

    /// Why a mute that is in force has not been saved, if that is so.
    pub fn get_save_error(&self) -> Option<String> {
        self.save_error.lock().clone()
    }

    /// Applies and saves all of the changes, or none. Null resets. A mute is the exception: it
    /// is applied even if it cannot be saved.
    pub(crate) fn change(
        &self,
        bot: Option<&BotId>,
        mut changes: Map<String, Value>,
    ) -> Result<(), SettingsError> {
        let _one_at_a_time = self.saving.lock();
        let (saved, keys) = self.changed(bot, changes.clone())?;
        let Err(error) = saved.write(&self.folder) else {
            self.apply(bot, (saved, keys), None);
            return Ok(());
        };
        changes.retain(|key, _| registry::find(key).is_ok_and(|it| it.setting.key == MUTE_KEY));
        let is_muted = self.stack(&saved, bot).group::<Noticing>().mute;
        let (path, cause) = (saved::get_path(&self.folder), error.to_string());
        if changes.is_empty() || !is_muted {
            return Err(SettingsError::Unsaved { path, cause });
        }
        self.apply(bot, self.changed(bot, changes)?, Some(cause.clone()));
        if keys.len() == 1 { Ok(()) } else { Err(SettingsError::OnlyMuted { path, cause }) }
    }

    /// Tries again to save a mute that is in force.
    pub(crate) fn retry_save(&self) {
        let _one_at_a_time = self.saving.lock();
        let saved = self.saved.read().clone();
        *self.save_error.lock() = saved.write(&self.folder).err().map(|error| error.to_string());
    }

    fn apply(
        &self,
        bot: Option<&BotId>,
        (saved, keys): (Saved, Vec<String>),
        save_error: Option<String>,
    ) {
        *self.saved.write() = saved;
        *self.save_error.lock() = save_error;
        self.changes.send(Change { bot: bot.cloned(), keys }).ok();
    }

    fn changed(
        &self,
        bot: Option<&BotId>,
        changes: Map<String, Value>,
    ) -> Result<(Saved, Vec<String>), SettingsError> {
        self.check_model_files(bot, &changes)?;
        let mut saved = self.saved.read().clone();
        let mut keys = Vec::new();
        for (key, value) in changes {
            let declared = registry::find(&key).map_err(SettingsError::Invalid)?;
            declared.check_scope(bot.is_some()).map_err(SettingsError::Invalid)?;
            saved.layer(bot).set(declared, value).map_err(SettingsError::Invalid)?;
            keys.push(declared.setting.key);
        }
        if bot.is_none()
            && keys.contains(&MUTE_KEY)
            && self.stack(&saved, None).group::<Noticing>().mute
        {
            // Muting all bots includes those that were unmuted one by one.
            let is_unmute = |value: &Held| matches!(value, Held::Plain(Value::Bool(false)));
            for layer in saved.bots.values_mut() {
                layer.0.retain(|key, value| *key != MUTE_KEY || !is_unmute(value));
            }
        }
        for key in &keys {
            let url = self.stack(&saved, bot).text(&secret::url_key(key)).to_string();
            if !saved.layer(bot).bind(key, &url) {
                let needed = secret::url_key(key);
                return Err(SettingsError::Invalid(format!(
                    "set {needed} before {key}, or with it"
                )));
            }
        }
        if keys.iter().any(|key| ["BODY_PROFILE", "BODY_PORT"].contains(key)) {
            self.stack(&saved, bot)
                .group::<BodyOptions>()
                .load()
                .map_err(SettingsError::Invalid)?;
        }
        Ok((saved, keys.into_iter().map(String::from).collect()))
    }

    fn stack<'a>(&'a self, saved: &'a Saved, bot: Option<&BotId>) -> Stack<'a> {
        let mut layers = vec![
            (Source::File, &self.file),
            (Source::Env, &self.environment),
            (Source::Console, &saved.station),
        ];
        layers.extend(bot.and_then(|bot| saved.bots.get(bot)).map(|layer| (Source::Bot, layer)));
        Stack(layers)
    }
}
