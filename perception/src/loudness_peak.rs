//! Finds the loudest syllables in a stream, whether or not the speech around them ever pauses.

use std::collections::VecDeque;

use vocabulary::{Span, Time};

use crate::audio::rms;
use crate::frame::{FRAME_MS, Frame, frames_in};
use crate::voicing::Sound;

/// The frames of a clip before its peak, and from its peak on.
pub(crate) const FRAMES_BEFORE_PEAK: usize = frames_in(300);
const FRAMES_AFTER_PEAK: usize = frames_in(320);
const CLIP_FRAMES: usize = FRAMES_BEFORE_PEAK + FRAMES_AFTER_PEAK;
/// Energy is averaged over about one vowel, so that a click is no peak.
const SMOOTHING_FRAMES: usize = frames_in(96);
/// A peak is the maximum within this distance. Less gives more clips to score; more hides a word
/// behind a louder neighbour.
const NEIGHBOURHOOD_FRAMES: usize = frames_in(192);
/// How long a peak counts as the background of later ones.
const BACKGROUND_MS: u32 = 2000;

/// The audio around a local maximum of a voice's loudness.
#[derive(Clone, Debug)]
pub struct LoudnessPeak {
    pub span: Span,
    /// The RMS level at the peak.
    pub level: f32,
    /// The level of the loudest peak in the `BACKGROUND_MS` before, if there was one.
    pub background_level: Option<f32>,
    pub samples: Vec<f32>,
}

/// Give it every frame in order, and take what it finds from `peaks`.
#[derive(Default)]
pub(crate) struct PeakDetector {
    /// The latest `CLIP_FRAMES` frames, each with its class and its energy.
    window: VecDeque<(Frame, Sound, f32)>,
    /// When each recent peak's clip ended, and its level.
    recent_levels: Vec<(Time, f32)>,
    pub peaks: Vec<LoudnessPeak>,
}

impl PeakDetector {
    pub fn push_frame(&mut self, frame: &Frame, sound: Sound) {
        if self.window.is_empty() {
            let silence = (frame.to_silence(), Sound::Quiet, 0.0);
            self.window.resize(CLIP_FRAMES, silence);
        }
        self.window.pop_front();
        self.window.push_back((frame.clone(), sound, rms(&frame.samples).powi(2)));
        self.recent_levels.retain(|&(end, _)| frame.start.since(end) < BACKGROUND_MS);
        if let Some(peak) = self.find_peak() {
            self.recent_levels.push((peak.span.end, peak.level));
            self.peaks.push(peak);
        }
    }

    /// Reports a peak in the last frames of a stream that has stalled or ended.
    pub fn flush(&mut self) {
        if let Some(silence) = self.window.back().map(|(frame, ..)| frame.to_silence()) {
            (0..FRAMES_AFTER_PEAK).for_each(|_| self.push_frame(&silence, Sound::Quiet));
        }
    }

    fn find_peak(&self) -> Option<LoudnessPeak> {
        let compute_energy = |index: usize| {
            let frames = self.window.range(index - SMOOTHING_FRAMES / 2..).take(SMOOTHING_FRAMES);
            frames.map(|(.., energy)| energy).sum::<f32>() / SMOOTHING_FRAMES as f32
        };
        let energy = compute_energy(FRAMES_BEFORE_PEAK);
        let is_maximum = (1..=NEIGHBOURHOOD_FRAMES).all(|distance| {
            energy > compute_energy(FRAMES_BEFORE_PEAK - distance)
                && energy >= compute_energy(FRAMES_BEFORE_PEAK + distance)
        });
        let has_voice = self.window.iter().any(|&(_, sound, _)| sound >= Sound::FaintVoice);
        let (first, last) = (&self.window.front()?.0, &self.window.back()?.0);
        (is_maximum && has_voice).then(|| LoudnessPeak {
            span: Span { start: first.start, end: last.start.after(FRAME_MS) },
            level: energy.sqrt(),
            background_level: self.recent_levels.iter().map(|&(_, level)| level).reduce(f32::max),
            samples: self.window.iter().flat_map(|(frame, ..)| frame.samples).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::FRAME;

    fn detect_peaks(levels: &[f32], sound: Sound) -> Vec<LoudnessPeak> {
        let mut detector = PeakDetector::default();
        for (index, &level) in levels.iter().enumerate() {
            let start = Time(index as i64 * i64::from(FRAME_MS));
            detector
                .push_frame(&Frame { start, samples: [level; FRAME], over_voice: false }, sound);
        }
        detector.flush();
        detector.peaks
    }

    #[test]
    fn a_loud_syllable_is_centred_in_one_clip_wherever_it_falls_in_unbroken_speech() {
        let background = (0..120).map(|index| 0.02 + 0.01 * (index as f32 * 0.7).sin());
        for start in 0..=114 {
            let mut levels = Vec::from_iter(background.clone());
            levels[start..start + 6].fill(0.125);
            let peaks = detect_peaks(&levels, Sound::Voice);
            let loud = Vec::from_iter(peaks.iter().filter(|peak| peak.level > 0.05));
            assert_eq!(loud.len(), 1, "{start}");
            assert!(loud[0].background_level.is_none_or(|level| level < 0.05));
            assert_eq!(
                loud[0].samples[(FRAMES_BEFORE_PEAK - 3) * FRAME..][..6 * FRAME],
                [0.125; 6 * FRAME]
            );
            assert!(peaks.len() <= levels.len() / NEIGHBOURHOOD_FRAMES);
            assert!(detect_peaks(&levels, Sound::Other).is_empty());
        }
    }
}
