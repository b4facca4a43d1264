//! Speech with no models: a voice that hums, and a recogniser that is told the words.

use std::sync::{Arc, LazyLock};

use engines::{EngineError, Priority, Recognizer, Speech, Voice};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use perception::Detector;
use tokio::time::{Duration, Instant, sleep};
use vocabulary::{Recognition, SAMPLE_RATE, samples_in};

const LEVEL: f32 = 0.5;
/// A vowel repeats after this long. Its pitch and its vibrato both fit a whole number of times.
const CYCLE_MS: u32 = 1000;
/// Too short to be a pause.
const DIP_MS: u32 = 64;

#[derive(Clone)]
pub(crate) struct StandIn {
    ms_per_letter: u32,
    /// The words of the latest sound, when it began, and how long it lasts.
    told: Arc<Mutex<Option<(Recognition, Instant, u32)>>>,
}

impl StandIn {
    pub fn new(ms_per_letter: u32) -> Self {
        Self { ms_per_letter, told: Arc::default() }
    }

    pub fn speech(&self) -> Speech {
        let engine = Arc::new(self.clone());
        Speech { detector: Detector::earshot(), recognizer: engine.clone(), voice: engine }
    }

    /// The sound that begins now has these words, spread evenly over its length.
    pub fn will_hear(&self, heard: Recognition, ms: u32) {
        *self.told.lock() = Some((heard, Instant::now(), ms));
    }
}

impl Voice for StandIn {
    fn speak(
        &self,
        text: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        let samples = text.len() * samples_in(self.ms_per_letter);
        after(world::TTS_MS, vec![LEVEL; samples])
    }
}

impl Recognizer for StandIn {
    fn recognize(
        &self,
        _: Vec<f32>,
        _: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let so_far = |(heard, began, ms): (Recognition, Instant, u32)| {
            world::heard_by(heard, began.elapsed().as_millis() as u32, ms)
        };
        after(world::STT_MS, self.told.lock().clone().map(so_far).unwrap_or_default())
    }
}

fn after<T: Send + 'static>(ms: u32, result: T) -> BoxFuture<'static, Result<T, EngineError>> {
    Box::pin(async move {
        sleep(Duration::from_millis(ms.into())).await;
        Ok(result)
    })
}

/// Enough like a vowel for the voice detector.
pub fn vowel(ms: u32) -> Vec<f32> {
    static CYCLE: LazyLock<Vec<f32>> =
        LazyLock::new(|| (0..samples_in(CYCLE_MS)).map(vowel_at).collect());
    CYCLE.iter().copied().cycle().take(samples_in(ms)).collect()
}

/// A vowel that dips each second, as speech does. A steady one would become the noise floor.
pub(crate) fn babble(ms: u32) -> Vec<f32> {
    let mut sound = vowel(ms);
    let clear_of_the_end = sound.len().saturating_sub(samples_in(DIP_MS));
    for second in sound[..clear_of_the_end].as_chunks_mut::<{ samples_in(1000) }>().0 {
        second[samples_in(1000 - DIP_MS)..].fill(0.0);
    }
    sound
}

fn vowel_at(sample: usize) -> f32 {
    let turns = std::f32::consts::TAU * sample as f32 / SAMPLE_RATE as f32;
    let phase = 130.0 * turns + 5.0 * (3.0 * turns).sin();
    let formants =
        |hz: f32| [700.0, 1200.0, 2600.0].map(|peak| 1.0 / (1.0 + ((hz - peak) / 120.0).powi(2)));
    let harmonic = |n: f32| (n * phase).sin() * (formants(130.0 * n).iter().sum::<f32>() + 0.5 / n);
    0.06 * (1..28).map(|n| harmonic(n as f32)).sum::<f32>()
}
