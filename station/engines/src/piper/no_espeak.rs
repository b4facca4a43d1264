use crate::{EngineError, Models};

/// Stands in for espeak-ng in a build without it.
pub struct Espeak;

impl Espeak {
    pub async fn install(_: &Models) -> Result<Self, EngineError> {
        Ok(Self)
    }

    pub fn of_system(_language: &str) -> Result<Self, EngineError> {
        Err(EngineError::NoPronunciation)
    }

    pub fn pronounce(&self, _text: &str, _language: &str) -> Result<String, EngineError> {
        Err(EngineError::NoPronunciation)
    }
}
