//! Checks the settings that name a local model file, when they are changed.

use std::{fs::File, path::Path};

use serde_json::{Map, Value};
use vocabulary::BotId;

use crate::settings::{Settings, SettingsError};

/// Each setting, the URL setting that makes it a name on a server, and its files' extensions.
const MODEL_SETTINGS: [(&str, &str, &[&str]); 3] = [
    ("TTS_VOICE", "TTS_URL", &[".onnx", ".onnx.json"]),
    ("LLM_MODEL", "LLM_URL", &[".gguf"]),
    ("LLM_FALLBACK_MODEL", "LLM_FALLBACK_URL", &[".gguf"]),
];

impl Settings {
    /// Returns an error if `changes` names a model file that cannot be read. Stored values are not
    /// checked, so a file that is removed later blocks neither start-up nor other changes.
    pub(crate) fn check_model_files(
        &self,
        bot: Option<&BotId>,
        changes: &Map<String, Value>,
    ) -> Result<(), SettingsError> {
        let find_change = |key: &str| changes.iter().find(|(it, _)| it.eq_ignore_ascii_case(key));
        for (key, url_key, extensions) in MODEL_SETTINGS {
            let Some(value) = find_change(key).and_then(|(_, value)| value.as_str()) else {
                continue;
            };
            let url = find_change(url_key).map(|(_, url)| url.clone()).or_else(|| {
                self.entries(bot).into_iter().find(|it| it.key == url_key).map(|it| it.value)
            });
            if url.as_ref().and_then(Value::as_str).is_none_or(|url| url.trim().is_empty()) {
                check_files(value.trim(), extensions).map_err(|cause| {
                    SettingsError::Invalid(format!("{key} names a local file, but {cause}"))
                })?;
            }
        }
        Ok(())
    }
}

/// A `value` that is a model's name, and not a path, is accepted.
fn check_files(value: &str, extensions: &[&str]) -> Result<(), String> {
    let is_path = Path::new(value).has_root() || value.starts_with(['.', '~']);
    let paths = match value.strip_suffix(extensions[0]) {
        Some(stem) => Vec::from_iter(extensions.iter().map(|it| format!("{stem}{it}"))),
        None if is_path && extensions.len() > 1 => {
            return Err(format!("{value} does not end in {}", extensions[0]));
        }
        None => Vec::from_iter(is_path.then(|| value.to_string())),
    };
    paths.iter().try_for_each(|path| {
        let unreadable = |cause| format!("{path} cannot be read: {cause}");
        // Opening a pipe would block, so the type is checked first.
        match Path::new(path).metadata().map_err(unreadable)?.is_file() {
            true => File::open(path).map(drop).map_err(unreadable),
            false => Err(format!("{path} is not a regular file")),
        }
    })
}
