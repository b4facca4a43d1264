use crate::frame::{FRAME, frames_in};

/// Sound that holds for this long is the floor. Shorter, and a fluent talker becomes it.
const MEMORY: usize = frames_in(1_500);
/// The share of each frame in the smoothed level. Higher, and the floor is only the noise's dips.
const SMOOTHING: f32 = 0.3;
/// Puts the high-pass filter's corner near 130 Hz, above offsets, mains hum and rumble.
const POLE: f32 = 0.95;

/// Measures the level of each frame, and of the steady noise beneath it. It starts from silence, so
/// that speech can be the very first sound.
pub(crate) struct NoiseFloor {
    last_sample: f32,
    filtered: f32,
    smoothed: [f32; MEMORY],
}

impl NoiseFloor {
    pub fn new() -> Self {
        Self { last_sample: 0.0, filtered: 0.0, smoothed: [0.0; MEMORY] }
    }

    /// Takes in a frame and returns its RMS level.
    pub fn measure(&mut self, frame: &[f32; FRAME]) -> f32 {
        let mut energy = 0.0;
        for &sample in frame {
            self.filtered = POLE * (self.filtered + sample - self.last_sample);
            self.last_sample = sample;
            energy += self.filtered * self.filtered;
        }
        let level = (energy / FRAME as f32).sqrt();
        if level < f32::EPSILON {
            // Left to decay, it would reach subnormal numbers, which are slow.
            self.filtered = 0.0;
        }
        self.smoothed.rotate_right(1);
        self.smoothed[0] = self.smoothed[1] + SMOOTHING * (level - self.smoothed[1]);
        level
    }

    pub fn level(&self) -> f32 {
        self.smoothed.into_iter().fold(f32::MAX, f32::min)
    }
}
