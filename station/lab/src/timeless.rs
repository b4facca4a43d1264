//! Real models on virtual time. The clock stands still while they work, and they are then charged
//! 100 ms, and for the voice 1 ms a letter, so that results do not depend on the machine.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    sync::Arc,
};

use engines::{EngineError, Priority, Recognizer, Speech, Voice};
use futures::{executor::block_on, future::BoxFuture};
use parking_lot::Mutex;
use perception::LoudnessPeak;
use tokio::time::{Duration, sleep};
use vocabulary::Recognition;

const DELAY: Duration = Duration::from_millis(100);

pub fn timeless(speech: &Speech) -> Speech {
    let engines = Arc::new(Timeless {
        real: speech.clone(),
        spoken: Mutex::default(),
        heard: Arc::default(),
    });
    Speech { detector: speech.detector.clone(), recognizer: engines.clone(), voice: engines }
}

struct Timeless {
    real: Speech,
    spoken: Mutex<HashMap<String, Vec<f32>>>,
    /// By a hash of the request. Most settings that a sweep tries leave most clips as they were.
    heard: Arc<Mutex<HashMap<u64, Recognition>>>,
}

impl Recognizer for Timeless {
    fn recognize(
        &self,
        samples: Vec<f32>,
        earlier: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let (recognizer, heard) = (self.real.recognizer.clone(), self.heard.clone());
        let mut hash = DefaultHasher::new();
        hash.write(earlier.as_bytes());
        samples.iter().for_each(|sample| hash.write_u32(sample.to_bits()));
        Box::pin(async move {
            sleep(DELAY).await;
            let known = heard.lock().get(&hash.finish()).cloned().map(Ok);
            let words =
                known.unwrap_or_else(|| wait(recognizer.recognize(samples, earlier, priority)))?;
            heard.lock().insert(hash.finish(), words.clone());
            Ok(words)
        })
    }

    fn score_stop_keyword(
        &self,
        peak: LoudnessPeak,
        sufficient_score: f32,
    ) -> BoxFuture<'static, Result<f32, EngineError>> {
        let recognizer = self.real.recognizer.clone();
        Box::pin(async move {
            sleep(DELAY).await;
            wait(recognizer.score_stop_keyword(peak, sufficient_score))
        })
    }
}

impl Voice for Timeless {
    fn speak(
        &self,
        text: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        let mut spoken = self.spoken.lock();
        let known = spoken.get(&text).cloned().map(Ok);
        let audio = known.unwrap_or_else(|| wait(self.real.voice.speak(text.clone(), priority)));
        let delay = DELAY + Duration::from_millis(text.len() as u64);
        spoken.extend(audio.as_ref().ok().map(|audio| (text, audio.clone())));
        Box::pin(async move {
            sleep(delay).await;
            audio
        })
    }
}

/// Blocks the runtime's thread, which is what stops its clock.
fn wait<T>(work: impl Future<Output = T>) -> T {
    block_on(tokio::task::coop::unconstrained(work))
}
