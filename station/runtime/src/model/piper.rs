use std::sync::Arc;

use engines::{EngineError, Loading, Models, PiperVoice, Priority, Voice, Workers, load_voice};
use futures::future::BoxFuture;

/// A Piper voice other than the built-in one. It loads in the background, and speech waits for it.
pub(super) struct ChosenVoice(Loading<Arc<dyn Voice>>);

impl ChosenVoice {
    pub fn load(models: Models, workers: Workers, voice: PiperVoice) -> Self {
        Self(Loading::start("TTS_VOICE cannot be used", move || {
            let (models, workers, voice) = (models.clone(), workers.clone(), voice.clone());
            async move { load_voice(&models, &workers, voice).await }
        }))
    }
}

impl Voice for ChosenVoice {
    fn speak(
        &self,
        text: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        let voice = self.0.get();
        Box::pin(async move {
            voice.await.map_err(EngineError::UnknownModel)?.speak(text, priority).await
        })
    }
}
