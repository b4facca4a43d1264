use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::Deserialize;

use crate::{
    EngineError, Models,
    models::pins::{self, Pin},
};

const MODEL_ENDING: &str = ".onnx";

/// Where a voice comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PiperVoice {
    #[default]
    LjSpeech,
    John,
    /// Any other that Piper publishes, or that is in the models folder.
    Named(String),
    /// A model, with its `.onnx.json` beside it.
    File(PathBuf),
}

#[derive(Deserialize)]
struct Listing {
    files: BTreeMap<String, ListedFile>,
}

#[derive(Deserialize)]
struct ListedFile {
    size_bytes: u64,
}

impl PiperVoice {
    /// A name such as `en_GB-cori-high`, or a path that ends in `.onnx`. Empty means the default.
    pub fn named(name: &str) -> Self {
        let pinned = |voice: &Self| voice.to_string().eq_ignore_ascii_case(name);
        [Self::LjSpeech, Self::John].into_iter().find(pinned).unwrap_or_else(|| match name {
            "" => Self::default(),
            _ if name.ends_with(MODEL_ENDING) => Self::File(name.into()),
            _ => Self::Named(name.into()),
        })
    }

    /// The model's file and its configuration's.
    pub(super) async fn fetch(&self, models: &Models) -> Result<(PathBuf, PathBuf), EngineError> {
        let (model, config) = match self {
            Self::LjSpeech => (pins::LJSPEECH_MODEL, pins::LJSPEECH_CONFIG),
            Self::John => (pins::JOHN_MODEL, pins::JOHN_CONFIG),
            Self::Named(name) => return fetch_named(models, name).await,
            Self::File(path) => return Ok(with_config(path.clone())),
        };
        tokio::try_join!(models.fetch(model), models.fetch(config))
    }
}

impl fmt::Display for PiperVoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LjSpeech => f.write_str("en_US-ljspeech-medium"),
            Self::John => f.write_str("en_US-john-medium"),
            Self::Named(name) => f.write_str(name),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

fn with_config(model: PathBuf) -> (PathBuf, PathBuf) {
    let config = model.with_added_extension("json");
    (model, config)
}

async fn fetch_named(models: &Models, name: &str) -> Result<(PathBuf, PathBuf), EngineError> {
    let here = |name: &str| with_config(models.dir().join(format!("{name}{MODEL_ENDING}")));
    if let (model, config) = here(name)
        && model.exists()
        && config.exists()
    {
        return Ok((model, config));
    }
    let path = models.fetch(pins::PIPER_INDEX).await?;
    let json = tokio::fs::read(&path).await.map_err(EngineError::load(&path))?;
    let index: BTreeMap<String, Listing> =
        serde_json::from_slice(&json).map_err(EngineError::load(&path))?;
    let found = index.iter().find(|(listed, _)| listed.eq_ignore_ascii_case(name));
    let (name, listing) = found.ok_or_else(|| unknown(name, index.keys()))?;
    for (path, file) in listing.files.iter().filter(|(path, _)| path.contains(MODEL_ENDING)) {
        let (name, bytes) = (path.rsplit('/').next().unwrap_or(path), file.size_bytes);
        models.fetch(Pin { name, repository: pins::PIPER, path, bytes, sha256: "" }).await?;
    }
    Ok(here(name))
}

fn unknown<'a>(name: &str, published: impl Iterator<Item = &'a String>) -> EngineError {
    let shared = |other: &&String| {
        other.chars().zip(name.chars()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    let nearest = published.max_by_key(shared).map_or("", String::as_str);
    EngineError::UnknownModel(format!(
        "Piper has no voice named {name:?}; set TTS_VOICE to a name such as {nearest}, or to the \
         path of an .onnx file"
    ))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;
    use tempfile::TempDir;

    use super::*;

    #[tokio::test]
    async fn a_name_is_found_in_the_folder_or_the_index() {
        let dir = TempDir::new().unwrap();
        let models = Models::new(dir.path().into()).read_only();
        let fetch = async |name| match PiperVoice::named(name).fetch(&models).await {
            Ok((_, config)) => config.display().to_string(),
            Err(error) => error.to_string(),
        };
        let index = json!({
            "de_DE-a-low": {"files": {"de/de_DE-a-low.onnx": {"size_bytes": 1}}},
            "fr_FR-b-low": {"files": {}},
        });
        for name in ["mine.onnx", "mine.onnx.json", pins::PIPER_INDEX.name] {
            fs::write(dir.path().join(name), index.to_string()).unwrap();
        }
        for (name, expected) in [
            ("mine", "mine.onnx.json"),
            ("some/v1.2.onnx", "some/v1.2.onnx.json"),
            ("DE_de-a-low", "de_DE-a-low.onnx has not been downloaded"),
            ("de_DE-z", "a name such as de_DE-a-low"),
        ] {
            let outcome = fetch(name).await;
            assert!(outcome.contains(expected), "{outcome}");
        }
    }
}
