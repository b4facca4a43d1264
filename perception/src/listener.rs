use vocabulary::{Activity, Time, UtteranceId, millis_of};

use crate::audio::playable;
use crate::echo::Echo;
use crate::frame::{FRAME, Frame};
use crate::loudness_peak::PeakDetector;
use crate::segmenter::{Report, Segmenter};
use crate::voicing::Voicing;
use crate::{Detector, Hearing, LoudnessPeak};

/// Finds the utterances in one microphone's stream.
///
/// Give it the microphone through [`hear`](Self::hear) and the bot's voice through
/// [`played`](Self::played). An utterance stays open across pauses until it is
/// [closed](Self::close), or ends by itself after a long pause or at about 28 s.
pub struct Listener {
    hearing: Hearing,
    /// Samples short of a whole frame.
    partial: Vec<f32>,
    echo: Echo,
    voicing: Voicing,
    segmenter: Segmenter,
    peak_detector: Option<PeakDetector>,
}

impl Listener {
    pub fn new(detector: &Detector, hearing: Hearing) -> Self {
        Self {
            hearing,
            partial: Vec::new(),
            echo: Echo::default(),
            voicing: Voicing::new(detector),
            segmenter: Segmenter::new(),
            peak_detector: None,
        }
    }

    /// Names each utterance, given its onset. Otherwise they are a microphone's.
    pub fn naming(mut self, name: impl Fn(Time) -> UtteranceId + Send + Sync + 'static) -> Self {
        self.segmenter.name = Box::new(name);
        self
    }

    pub fn configure(&mut self, hearing: Hearing) {
        self.hearing = hearing;
    }

    /// Sets how much silent audio ends an utterance: 1,300 ms at first.
    pub fn set_longest_pause(&mut self, ms: u32) {
        self.segmenter.longest_pause_ms = ms;
    }

    /// Starts or ends the search for loudness peaks. They hold no audio from before its start.
    pub fn set_peak_detection(&mut self, enabled: bool) {
        self.peak_detector = enabled.then(|| self.peak_detector.take().unwrap_or_default());
    }

    /// Returns the loudness peaks found since the last call.
    pub fn take_peaks(&mut self) -> Vec<LoudnessPeak> {
        self.peak_detector.iter_mut().flat_map(|detector| detector.peaks.drain(..)).collect()
    }

    /// Takes a chunk of any size, whose last sample arrived at `now`. The times reported are dated
    /// back from that, and never decrease.
    pub fn hear(&mut self, now: Time, samples: &[f32]) -> Vec<(UtteranceId, Activity)> {
        let mut audio = std::mem::take(&mut self.partial);
        audio.extend(samples.iter().copied().map(playable));
        let (whole, partial) = audio.as_chunks::<FRAME>();
        self.partial = partial.to_vec();
        self.echo.arrived(now, samples.len());

        let mut reports = Vec::new();
        for (index, &samples) in whole.iter().enumerate() {
            let start = now.before(millis_of(audio.len() - index * FRAME));
            let frames = self.echo.remove(start, samples, &self.hearing);
            reports.extend(self.segment(frames));
        }
        reports
    }

    /// Says that the stream has stalled or ended, which pauses a voice that was going on.
    pub fn flush(&mut self, now: Time) -> Vec<(UtteranceId, Activity)> {
        let held = self.echo.release();
        let mut reports = self.segment(held);
        reports.extend(self.segmenter.pause(now));
        if let Some(detector) = &mut self.peak_detector {
            detector.flush();
        }
        reports
    }

    fn segment(&mut self, frames: Vec<Frame>) -> Vec<Report> {
        let push = |mut frame: Frame| {
            // Cancelling an echo that is not there adds to the sound.
            frame.samples = frame.samples.map(playable);
            let sound = self.voicing.classify(&frame, &self.hearing);
            if let Some(detector) = &mut self.peak_detector {
                detector.push_frame(&frame, sound);
            }
            self.segmenter.push(frame, sound, &self.hearing)
        };
        frames.into_iter().filter_map(push).collect()
    }

    /// An utterance's audio so far, ready for the recogniser.
    pub fn clip(&self, id: &UtteranceId) -> Option<Vec<f32>> {
        self.segmenter.clip(id)
    }

    /// Returns an utterance's clip and forgets it. Any voice after this is a new utterance.
    pub fn close(&mut self, id: &UtteranceId) -> Option<Vec<f32>> {
        let clip = self.clip(id);
        self.segmenter.forget(id);
        clip
    }

    /// Takes the bot's voice as it is sent to the speaker, ahead of `at`, when it is due to play.
    pub fn played(&mut self, at: Time, samples: &[f32]) {
        self.echo.reference.add(at, samples);
    }

    /// Takes back the voice that was due to play from `from` onwards.
    pub fn unplayed(&mut self, from: Time) {
        self.echo.reference.drop_from(from);
    }
}
