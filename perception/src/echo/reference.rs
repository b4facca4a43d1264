use std::collections::VecDeque;

use vocabulary::{Time, samples_in};

use crate::audio::playable;
use crate::frame::FRAME;

const SAMPLES_PER_MS: i64 = samples_in(1) as i64;
/// The microphone's clock is judged by its promptest chunk over this long. Shorter, and network
/// jitter moves it; longer, and lost audio leaves it wrong for longer.
const CLOCK_MEMORY_MS: u32 = 1_500;
/// How far that clock may stray before the alignment follows. Each move makes the canceller
/// search for the echo again.
const SLACK: i64 = samples_in(30) as i64;
/// Rounded due times must not put gaps into a continuous voice.
const ROUNDING: i64 = samples_in(2) as i64;
/// Bounds the voice that is kept while no microphone audio arrives.
const LONGEST: usize = samples_in(5_000);

/// The bot's voice, lined up with the microphone by counting samples. Positions are station time
/// in samples.
#[derive(Default)]
pub(crate) struct Reference {
    voice: VecDeque<f32>,
    voice_end: i64,
    received: i64,
    consumed: i64,
    /// For recent chunks: when each arrived, and where that puts the microphone's first sample.
    /// Both increase, so the front is the best estimate.
    arrivals: VecDeque<(Time, i64)>,
    origin: i64,
}

impl Reference {
    pub fn add(&mut self, at: Time, samples: &[f32]) {
        let gap = position(at) - self.voice_end;
        if gap.abs() > ROUNDING {
            self.move_end(position(at));
        }
        self.voice.extend(samples.iter().copied().map(playable));
        self.voice_end += samples.len() as i64;
        self.voice.drain(..self.voice.len().saturating_sub(LONGEST));
    }

    pub fn drop_from(&mut self, from: Time) {
        self.move_end(self.voice_end.min(position(from)));
    }

    fn move_end(&mut self, end: i64) {
        let length = self.voice.len() as i64 + end - self.voice_end;
        let kept = !self.voice.is_empty() && (0..=2 * LONGEST as i64).contains(&length);
        self.voice.resize(if kept { length as usize } else { 0 }, 0.0);
        self.voice_end = end;
    }

    pub(super) fn arrived(&mut self, now: Time, samples: usize) {
        self.received += samples as i64;
        let origin = position(now) - self.received;
        self.arrivals.retain(|&(at, other)| other < origin && now.since(at) < CLOCK_MEMORY_MS);
        self.arrivals.push_back((now, origin));
        let (_, promptest) = self.arrivals[0];
        if (promptest - self.origin).abs() > SLACK {
            self.origin = promptest;
        }
    }

    /// What was playing during the microphone's next frame, if anything.
    pub(super) fn next_frame(&mut self) -> Option<[f32; FRAME]> {
        let start = self.origin + self.consumed;
        self.consumed += FRAME as i64;
        let unheard = (self.voice_end - start).clamp(0, self.voice.len() as i64) as usize;
        self.voice.drain(..self.voice.len() - unheard);
        let wait = usize::try_from(self.voice_end - unheard as i64 - start).ok()?;
        (unheard > 0 && wait < FRAME).then(|| {
            let mut frame = [0.0; FRAME];
            frame[wait..].iter_mut().zip(&self.voice).for_each(|(to, &from)| *to = from);
            frame
        })
    }
}

fn position(at: Time) -> i64 {
    at.0 * SAMPLES_PER_MS
}
