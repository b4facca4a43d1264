//! What the console has set, in `settings.json`. It holds API keys, so it is apart from the journal.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use vocabulary::BotId;

use super::{
    SettingsError,
    layer::{Held, Layer},
    registry,
};
use crate::{decode_text, read_file, write_file_durably};

#[derive(Clone, Default)]
pub(super) struct Saved {
    pub station: Layer,
    pub bots: BTreeMap<BotId, Layer>,
}

/// A secret is stored as `{"secret": …, "origin": …}`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    station: Map<String, Value>,
    bots: BTreeMap<BotId, Map<String, Value>>,
}

impl Saved {
    pub fn read(folder: &Path) -> Result<Self, SettingsError> {
        let path = get_path(folder);
        let unreadable = |cause| SettingsError::Unreadable { path: path.clone(), cause };
        let text = match read_file(&path).and_then(|bytes| decode_text(&bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            text => text.map_err(|error| unreadable(error.to_string()))?,
        };
        let stored: Stored = serde_json::from_str(&text).map_err(|e| unreadable(e.to_string()))?;
        let bots = stored.bots.into_iter().map(|(bot, values)| Ok((bot, restore(values)?)));
        let bots = bots.collect::<Result<_, String>>().map_err(unreadable)?;
        Ok(Self { station: restore(stored.station).map_err(unreadable)?, bots })
    }

    /// Replaces the file whole, or not at all. Only its owner can read it.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let bots = self.bots.iter().filter(|(_, layer)| !layer.0.is_empty());
        let bots = bots.map(|(bot, layer)| (bot.clone(), store(layer))).collect();
        let stored = Stored { station: store(&self.station), bots };
        write_file_durably(&get_path(folder), &serde_json::to_vec_pretty(&stored)?)
    }

    pub fn layer(&mut self, bot: Option<&BotId>) -> &mut Layer {
        match bot {
            Some(bot) => self.bots.entry(bot.clone()).or_default(),
            None => &mut self.station,
        }
    }
}

pub(super) fn get_path(data_directory: &Path) -> PathBuf {
    data_directory.join("settings.json")
}

fn store(layer: &Layer) -> Map<String, Value> {
    let value = |held: &Held| match held {
        Held::Plain(value) => value.clone(),
        Held::Secret(secret) => json!({"secret": secret.reveal(), "origin": secret.origin}),
    };
    layer.0.iter().map(|(key, held)| (key.to_string(), value(held))).collect()
}

fn restore(values: Map<String, Value>) -> Result<Layer, String> {
    let mut layer = Layer::default();
    for (key, value) in values {
        let declared = registry::find(&key)?;
        layer.set(declared, value.get("secret").unwrap_or(&value).clone())?;
        layer.bind(declared.setting.key, value["origin"].as_str().unwrap_or_default());
    }
    Ok(layer)
}
