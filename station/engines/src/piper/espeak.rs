use std::{
    fs, io,
    path::{Path, PathBuf},
};

use espeak_ng::{EspeakNg, translate::default_data_dir};

use crate::{EngineError, Models};

const DATA_FOLDER: &str = "espeak-ng-0.2-data";
/// West Germanic.
const ENGLISH_FAMILY: &str = "gmw";

/// Turns text into IPA.
pub struct Espeak {
    data: PathBuf,
}

impl Espeak {
    /// The English dictionary is built in, but espeak-ng reads it only from files.
    pub async fn install(models: &Models) -> Result<Self, EngineError> {
        let data = models.dir().join(DATA_FOLDER);
        if let Some(claim) = models.claim(DATA_FOLDER).await? {
            espeak_ng::install_bundled_language(&claim.draft, "en")
                .and_then(|()| keep_only_english(&claim.draft))
                .map_err(EngineError::store(&data))?;
            claim.publish()?;
        }
        Ok(Self { data })
    }

    /// Other languages need the data of an installed espeak-ng.
    pub fn of_system(language: &str) -> Result<Self, EngineError> {
        // This port of espeak-ng turns it into nonsense, with no error.
        if language == "cmn" {
            let why = "Piper cannot speak Mandarin here; set TTS_URL to a server that can";
            return Err(EngineError::UnknownModel(why.into()));
        }
        let debian = format!("/usr/lib/{}-linux-gnu/espeak-ng-data", std::env::consts::ARCH);
        let knows = |espeak: &Self| espeak.pronounce("a", language).is_ok_and(|a| !a.is_empty());
        let installed = [default_data_dir(), debian].map(|data| Self { data: data.into() });
        installed.into_iter().find(knows).ok_or_else(|| {
            EngineError::UnknownModel(format!(
                "the voice needs espeak-ng's data for the language {language:?}; install \
                 espeak-ng, or set ESPEAK_DATA_PATH to its espeak-ng-data folder"
            ))
        })
    }

    pub fn pronounce(&self, text: &str, language: &str) -> Result<String, EngineError> {
        EspeakNg::with_data_dir(language, &self.data)
            .and_then(|espeak| espeak.text_to_phonemes_phonemizer(text))
            .map_err(EngineError::load(&self.data))
    }
}

/// espeak-ng reads the file of every language several times for each text, which takes 10 ms.
fn keep_only_english(data: &Path) -> io::Result<()> {
    for entry in fs::read_dir(data.join("lang"))? {
        let family = entry?.path();
        if family.is_dir() && !family.ends_with(ENGLISH_FAMILY) {
            fs::remove_dir_all(family)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{RngSeed, TestRunner},
    };
    use tempfile::TempDir;

    use super::*;
    use crate::piper::normalization::normalize_text;

    #[tokio::test]
    async fn any_text_can_be_pronounced() {
        let dir = TempDir::new().unwrap();
        let espeak = Espeak::install(&Models::new(dir.path().into())).await.unwrap();
        let pronounce =
            |text: &str| espeak.pronounce(&normalize_text(text).unwrap_or_default(), "en").unwrap();
        assert_eq!(pronounce("It’s -3.5, no?"), "ɪts mˈaɪnəs θɹˈiː pɔɪnt fˈaɪv, nˈəʊ?");

        let config = ProptestConfig {
            cases: 48,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };
        let texts = r"([0-9]{1,22}|[ -~]|[-.,:/$' ]|[a-zA-Z]{1,30}|May |\PC){0,24}";
        let outcome = TestRunner::new(config).run(&texts, |text| {
            let phonemes = pronounce(&text);
            prop_assert!(!phonemes.contains(char::is_numeric), "{phonemes}");
            Ok(())
        });
        outcome.unwrap();
    }
}
