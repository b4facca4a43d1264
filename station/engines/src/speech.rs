//! The built-in engines for hearing, and loading them together with the voice.

use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};
use perception::{Detector, LoudnessPeak, Moonshine};
use vocabulary::{Recognition, samples_in};

use crate::{
    EngineError, Models, PiperVoice, Priority, Recognizer, Voice, Workers, load_voice, models::pins,
};

/// Everything that a bot needs to hear and to speak.
#[derive(Clone)]
pub struct Speech {
    pub detector: Detector,
    pub recognizer: Arc<dyn Recognizer>,
    pub voice: Arc<dyn Voice>,
}

/// Fetches what is missing, then loads and warms up the engines.
pub async fn load_speech(models: &Models, workers: &Workers) -> Result<Speech, EngineError> {
    let (detector, recognizer, voice) = tokio::try_join!(
        load_detector(models).map(Ok),
        load_recognizer(models, workers),
        load_voice(models, workers, PiperVoice::default()),
    )?;
    Ok(Speech { detector, recognizer, voice })
}

/// Silero if it can be had, and otherwise earshot. Only the first download is waited for: later
/// ones run in the background, for the next start.
pub async fn load_detector(models: &Models) -> Detector {
    load_silero(models).await.unwrap_or_else(|error| {
        tracing::warn!(
            "detecting voices with earshot, which takes more noises for speech: {error}"
        );
        Detector::earshot()
    })
}

pub async fn load_silero(models: &Models) -> Result<Detector, EngineError> {
    if models.failed_before(pins::SILERO) {
        let background = models.clone();
        tokio::spawn(async move { background.fetch(pins::SILERO).await });
        return Err(models.download_error(pins::SILERO, "it failed at an earlier start".into()));
    }
    let path = models.fetch(pins::SILERO).await?;
    read_model(move || Detector::silero(&path).map_err(EngineError::load(&path))).await
}

pub async fn load_recognizer(
    models: &Models,
    workers: &Workers,
) -> Result<Arc<dyn Recognizer>, EngineError> {
    let (encoder, decoder, tokenizer) = tokio::try_join!(
        models.fetch(pins::MOONSHINE_ENCODER),
        models.fetch(pins::MOONSHINE_DECODER),
        models.fetch(pins::MOONSHINE_TOKENIZER),
    )?;
    let files = models.dir().join("moonshine-base-*");
    let load =
        move || Moonshine::load(&encoder, &decoder, &tokenizer).map_err(EngineError::load(&files));
    let recognizer =
        LocalRecognizer { model: Arc::new(read_model(load).await?), workers: workers.clone() };
    recognizer.recognize(vec![0.0; samples_in(300)], String::new(), Priority::Transcript).await?;
    Ok(Arc::new(recognizer))
}

/// Reading a model keeps one core busy, so these run side by side instead of queueing as jobs.
pub(crate) async fn read_model<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
) -> Result<T, EngineError> {
    tokio::task::spawn_blocking(read).await.map_err(EngineError::inference)?
}

struct LocalRecognizer {
    model: Arc<Moonshine>,
    workers: Workers,
}

impl Recognizer for LocalRecognizer {
    fn recognize(
        &self,
        samples: Vec<f32>,
        earlier: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let model = self.model.clone();
        Box::pin(self.workers.run(priority, move |job| {
            let cancelled = || job.checkpoint().is_err();
            model.recognize(&samples, &earlier, &cancelled).map_err(EngineError::inference)
        }))
    }

    fn score_stop_keyword(
        &self,
        peak: LoudnessPeak,
        sufficient_score: f32,
    ) -> BoxFuture<'static, Result<f32, EngineError>> {
        let model = self.model.clone();
        Box::pin(self.workers.run(Priority::StopKeyword, move |job| {
            let cancelled = || job.checkpoint().is_err();
            let score = model.score_stop_keyword(&peak, sufficient_score, &cancelled);
            score.map_err(EngineError::inference)
        }))
    }
}
