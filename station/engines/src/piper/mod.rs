mod ending;
#[cfg_attr(not(feature = "espeak"), path = "no_espeak.rs")]
mod espeak;
mod finish;
mod network;
mod normalization;
mod source;

use std::{path::PathBuf, sync::Arc};

use futures::future::BoxFuture;

pub use self::source::PiperVoice;
use self::{ending::Ending, espeak::Espeak, network::Network, normalization::normalize_text};
use crate::{EngineError, Job, Models, Priority, Voice, Workers, speech::read_model};

/// Planning a phrase cannot be interrupted, and its memory grows with the square of its length.
const MAX_PHRASE_BYTES: usize = 240;

/// Fetches, loads and warms up a voice.
pub async fn load_voice(
    models: &Models,
    workers: &Workers,
    voice: PiperVoice,
) -> Result<Arc<dyn Voice>, EngineError> {
    let ((model, config), espeak) = fetch_voice(models, &voice).await?;
    let network = read_model(move || Network::load(&model, &config)).await?;
    let espeak = if network.is_english() { espeak } else { Espeak::of_system(network.language())? };
    let piper = Piper { speaker: Arc::new(Speaker { espeak, network }), workers: workers.clone() };
    if cfg!(feature = "espeak") {
        piper.speak("Hi".into(), Priority::Speech).await?;
    }
    Ok(Arc::new(piper))
}

pub(crate) async fn fetch_voice(
    models: &Models,
    voice: &PiperVoice,
) -> Result<((PathBuf, PathBuf), Espeak), EngineError> {
    tokio::try_join!(voice.fetch(models), Espeak::install(models))
}

/// Gives another engine's audio for `text` the loudness and the pause that a Piper voice's has.
pub(crate) fn finish_piece(raw: &[f32], text: &str) -> Vec<f32> {
    finish::piece(raw, Ending::of(text))
}

struct Piper {
    speaker: Arc<Speaker>,
    workers: Workers,
}

impl Voice for Piper {
    fn speak(
        &self,
        text: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        let speaker = self.speaker.clone();
        Box::pin(self.workers.run(priority, move |job| speaker.say(&text, job)))
    }
}

struct Speaker {
    espeak: Espeak,
    network: Network,
}

impl Speaker {
    fn say(&self, text: &str, job: &Job) -> Result<Vec<f32>, EngineError> {
        let mut audio = Vec::new();
        let text = if self.network.is_english() { &normalize_text(text)? } else { text };
        for words in phrases(text) {
            // A short text can still be long to say, as numbers are.
            for phonemes in phrases(&self.pronounce(words)?) {
                job.checkpoint()?;
                if phonemes.contains(char::is_alphabetic) {
                    let ending = Ending::of(phonemes);
                    let raw = self.network.synthesize(phonemes, ending, job);
                    audio.extend(finish::piece(&raw.map_err(EngineError::inference)?, ending));
                }
            }
        }
        if audio.is_empty() && text.contains(char::is_alphanumeric) {
            return Err(EngineError::Unpronounceable(self.network.language().into()));
        }
        Ok(audio)
    }

    fn pronounce(&self, text: &str) -> Result<String, EngineError> {
        let language = self.network.language();
        if Ending::of(text) != Ending::Open || !self.network.is_english() {
            return self.espeak.pronounce(text, language);
        }
        // Last words are stressed ("a" becomes "ay"), so another is added and then taken away.
        let mut phonemes = self.espeak.pronounce(&format!("{text} things"), language)?;
        phonemes.truncate(phonemes.rfind('θ').unwrap_or(phonemes.len()));
        Ok(phonemes)
    }
}

/// Cuts long text at the last sentence, clause or word that fits.
fn phrases(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim();
        let head = &text[..text.floor_char_boundary(MAX_PHRASE_BYTES)];
        let after = |marks: &[&str]| marks.iter().filter_map(|mark| head.rfind(mark)).max();
        let cut = after(&[". ", "! ", "? "]).or(after(&[", ", "; "])).or(after(&[" "]));
        let end = cut.filter(|_| head != text).map_or(head.len(), |at| at + 1);
        let phrase;
        (phrase, text) = text.split_at(end);
        (end > 0).then(|| phrase.trim_end())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_where_a_speaker_would_breathe() {
        let clause = format!("{}end,", "word ".repeat(30));
        let text = format!("One. {clause} {clause} {}", "ə".repeat(130));
        let expected = ["One.", &clause, &clause, &"ə".repeat(120), &"ə".repeat(10)];
        assert_eq!(Vec::from_iter(phrases(&text)), expected);
    }
}
