use crate::detector::Stream;
use crate::frame::{Frame, frames_in};
use crate::noise_floor::NoiseFloor;
use crate::{Detector, Hearing};

/// The detector's scores at which a voice begins and carries on. With no gap, words flicker.
const BEGINS: f32 = 0.5;
const CARRIES_ON: f32 = 0.35;
/// How far a voice must stand above the noise floor. Less, and the noise's own swells count.
const ABOVE_FLOOR: f32 = 2.0;
/// Sound this far below the recent voice is its reverberation, or a breath. More, and soft
/// syllables become pauses.
const BELOW_VOICE: f32 = 0.03;
/// Halves the remembered voice level in half a second, so that a quiet talker can follow a loud one.
const VOICE_DECAY: f32 = 0.978;
/// Silero takes an opening "s" for noise, and "stop" has one. So over the bot's voice a hiss counts
/// as speech for this long. Longer, and a kettle would silence a reply.
const LONGEST_HISS: usize = frames_in(200);
/// The detector rests after this much silence or steady noise. Sooner, and it wakes still believing
/// in a voice.
const REST_AFTER: usize = frames_in(500);

/// What one frame holds, from least to most like speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sound {
    Quiet,
    /// Stands out from the noise floor, as the start of a word does before the detector is sure.
    Other,
    /// Enough for speech to carry on.
    FaintVoice,
    /// Enough for speech to begin.
    Voice,
}

/// Weighs the detector's opinion of each frame with its level.
pub(crate) struct Voicing {
    detector: Stream,
    floor: NoiseFloor,
    voice_level: f32,
    silent_frames: usize,
    /// Frames since the last quiet one.
    sounding_frames: usize,
}

impl Voicing {
    pub fn new(detector: &Detector) -> Self {
        let floor = NoiseFloor::new();
        Self {
            detector: detector.stream(),
            floor,
            voice_level: 0.0,
            silent_frames: 0,
            sounding_frames: 0,
        }
    }

    pub fn classify(&mut self, frame: &Frame, hearing: &Hearing) -> Sound {
        let level = self.floor.measure(&frame.samples);
        let sounding_frames = std::mem::take(&mut self.sounding_frames);
        let silent =
            f64::from(level) <= hearing.silence_rms || level < self.floor.level() * ABOVE_FLOOR;
        self.silent_frames = if silent { self.silent_frames.saturating_add(1) } else { 0 };
        if self.silent_frames > REST_AFTER {
            self.voice_level = 0.0;
            return Sound::Quiet;
        }
        let score = self.detector.score(&frame.samples);
        self.voice_level *= VOICE_DECAY;
        if silent || level < self.voice_level * BELOW_VOICE {
            return Sound::Quiet;
        }
        self.sounding_frames = sounding_frames.saturating_add(1);
        let loud_enough = !frame.over_voice || f64::from(level) >= hearing.onset_rms;
        if frame.over_voice && loud_enough && sounding_frames < LONGEST_HISS && is_hiss(frame) {
            return Sound::Voice;
        } else if score < CARRIES_ON {
            return Sound::Other;
        }
        self.voice_level = self.voice_level.max(level);
        if score >= BEGINS && loud_enough { Sound::Voice } else { Sound::FaintVoice }
    }
}

/// Whether most of the sound is above 2.5 kHz, where samples change sign a third of the time.
fn is_hiss(frame: &Frame) -> bool {
    let crossings = frame.samples.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
    3 * crossings > frame.samples.len()
}
