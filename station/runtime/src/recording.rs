//! A recording goes through the same listener and endpointer as a microphone, on its own time.

use std::sync::Arc;

use brain::{Clock, Endpoint, Endpointer, Origin, Rules, Utterance};
use engines::{EngineError, Priority, Recognizer, Speech};
use perception::{Detector, Hearing, Listener};
use vocabulary::{Activity, Recognition, Time, UtteranceId, millis_of, samples_in};

use crate::{Error, settings::BotSettings};

const STEP_MS: u32 = 32;
/// Nobody is waiting for a draft, so a pause is transcribed only once it has lasted this long.
/// Otherwise every gap between words would cost a transcript of everything before it.
const PAUSE_PATIENCE_MS: u32 = 160;
/// Unbroken sound is transcribed after this long, to find out whether it is speech at all.
const SOUND_PATIENCE_MS: u32 = 8000;
/// A longer recording gives way to live conversations.
const URGENT_MS: u32 = 30_000;

pub(crate) struct Cut {
    pub utterance: Utterance,
    pub clip: Vec<f32>,
}

/// A transcript that the endpointer has asked for.
struct Wanted {
    utterance: UtteranceId,
    revision: u32,
    clip: Vec<f32>,
    asked_at: Time,
}

/// Finds and transcribes the utterances in recordings. No bot hears them.
#[derive(Clone)]
pub struct Transcriber {
    pub detector: Detector,
    pub recognizer: Arc<dyn Recognizer>,
    pub hearing: Hearing,
    pub rules: Rules,
}

impl Transcriber {
    pub(crate) fn new(speech: &Speech, settings: &BotSettings) -> Self {
        let (detector, recognizer) = (speech.detector.clone(), speech.recognizer.clone());
        Self {
            detector,
            recognizer,
            hearing: settings.hearing.clone(),
            rules: settings.rules.clone(),
        }
    }

    /// All of the words, with their mean confidence.
    pub async fn transcribe(&self, samples: &[f32]) -> Result<Recognition, Error> {
        let cuts =
            self.cut(samples, Time(millis_of(samples.len()).into()), Origin::default()).await?;
        let spoken = cuts.iter().map(|cut| &cut.utterance.heard);
        let spoken = Vec::from_iter(spoken.filter(|heard| !heard.text.is_empty()));
        let letters: usize = spoken.iter().map(|heard| heard.text.len()).sum();
        let weigh = |heard: &&Recognition| heard.confidence * heard.text.len() as f32;
        Ok(Recognition {
            text: Vec::from_iter(spoken.iter().map(|heard| heard.text.as_str())).join(" "),
            confidence: spoken.iter().map(weigh).fold(0.0, |a, b| a + b) / letters.max(1) as f32,
            ..Recognition::default()
        })
    }

    /// Dated so that the recording ends at `end`.
    pub(crate) async fn cut(
        &self,
        samples: &[f32],
        end: Time,
        origin: Origin,
    ) -> Result<Vec<Cut>, EngineError> {
        let Self { detector, recognizer, hearing, rules } = self;
        let rules = &Rules { recheck_ms: 0, ..rules.clone() };
        let length_ms = millis_of(samples.len());
        let priority =
            if length_ms <= URGENT_MS { Priority::Transcript } else { Priority::Background };
        let mut listener = Listener::new(detector, hearing.clone());
        listener.set_longest_pause(rules.endpoint_ms);
        let (mut endpointer, mut cuts) = (Endpointer::default(), Vec::new());
        let (mut wanted, mut sounding) = (Vec::<Wanted>::new(), None);
        let mut chunks = samples.chunks(samples_in(STEP_MS));
        let mut now = end.before(length_ms);

        while chunks.len() > 0 || !endpointer.is_empty() {
            let chunk = chunks.next().unwrap_or(&[0.0; samples_in(STEP_MS)]);
            now = now.after(millis_of(chunk.len()));
            for (id, activity) in listener.hear(now, chunk) {
                sounding = (!matches!(activity, Activity::Pause { .. })).then(|| id.clone());
                endpointer.observe(id, activity, origin, false);
            }
            for due in wanted.extract_if(.., |wanted| wanted.is_due(now, sounding.as_ref())) {
                // After a pause, the clip has by now got the quiet end of its last word too.
                let whole = listener.clip(&due.utterance).filter(|_| sounding.is_none());
                let (clip, earlier) = (whole.unwrap_or(due.clip), endpointer.heard(&due.utterance));
                let heard = recognizer.recognize(clip, earlier.into(), priority).await?;
                endpointer.transcribed(now, &due.utterance, due.revision, heard);
            }
            while let Some(step) = endpointer.poll(&mut Clock::at(now), rules, false, None) {
                match step {
                    Endpoint::Transcribe { utterance, revision } => {
                        wanted.retain(|older| older.utterance != utterance);
                        let clip = listener.clip(&utterance).unwrap_or_default();
                        wanted.push(Wanted { utterance, revision, clip, asked_at: now });
                    }
                    Endpoint::Ended(mut utterance) | Endpoint::TimedOut(mut utterance) => {
                        let clip = listener.close(&utterance.id).unwrap_or_default();
                        utterance.span.end = utterance.span.end.min(end);
                        cuts.push(Cut { utterance, clip });
                    }
                }
            }
            tokio::task::yield_now().await;
        }
        Ok(cuts)
    }
}

impl Wanted {
    fn is_due(&self, now: Time, sounding: Option<&UtteranceId>) -> bool {
        let paused = sounding != Some(&self.utterance);
        now.since(self.asked_at) >= if paused { PAUSE_PATIENCE_MS } else { SOUND_PATIENCE_MS }
    }
}
