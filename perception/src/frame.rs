use vocabulary::{Time, millis_of};

pub(crate) const FRAME: usize = 256;
pub(crate) const FRAME_MS: u32 = millis_of(FRAME);

/// The unit in which a microphone is processed: one earshot window, half a Silero window, and four
/// of the echo canceller's blocks.
#[derive(Clone)]
pub(crate) struct Frame {
    pub start: Time,
    pub samples: [f32; FRAME],
    /// The bot's voice was playing, or had only just stopped.
    pub over_voice: bool,
}

impl Frame {
    pub fn to_silence(&self) -> Self {
        Self { samples: [0.0; FRAME], ..*self }
    }
}

pub(crate) const fn frames_in(ms: u32) -> usize {
    ms.div_ceil(FRAME_MS) as usize
}
