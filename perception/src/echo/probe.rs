use realfft::RealFftPlanner;
use vocabulary::samples_in;

use crate::audio::rms;
use crate::frame::{FRAME, frames_in};

/// The longest way from the station to a speaker and back that the canceller can follow.
const LONGEST_DELAY: usize = samples_in(500);
const WINDOW: usize = u64::BITS as usize * FRAME;
/// The bins from 100 Hz to 4 kHz, which even a small speaker plays.
const BAND: std::ops::Range<usize> = 200..8_192;
/// A frame of the voice below this level shows nothing about its echo.
const AUDIBLE_RMS: f32 = 0.005;
/// With less of the voice than this in the window, chance likenesses are as high as real ones.
const ENOUGH_VOICE: usize = frames_in(400);
/// From the voice's first sound to the first finding. Less misses a slow speaker; more delays
/// speech over the very start of the first reply.
const TRIAL: usize = frames_in(750);
const CHECK_EVERY: usize = frames_in(128);
/// Lower, and a person talking passes for an echo; higher, and the echo in a hall is missed.
const ECHO_LIKENESS: f32 = 7.5;
/// Checks in a row that overturn a finding. With fewer, chance finds an echo, and a person who
/// talks over one hides it.
const CHECKS_TO_FIND: usize = 3;
const CHECKS_TO_LOSE: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    /// The voice has made no sound yet.
    Untried,
    Pending,
    Echo,
    NoEcho,
}

/// Looks for the bot's voice in the last second of the microphone.
pub(super) struct Probe {
    voice: Vec<f32>,
    microphone: Vec<f32>,
    /// A bit for each frame of the window, set where the voice is audible.
    audible: u64,
    planner: RealFftPlanner<f32>,
    finding: Finding,
    /// Where the echo is strongest, in samples, and where the last check put it.
    delay: usize,
    last_delay: usize,
    frames_to_check: usize,
    contrary_checks: usize,
}

impl Probe {
    pub fn new() -> Self {
        Self {
            voice: vec![0.0; WINDOW],
            microphone: vec![0.0; WINDOW],
            audible: 0,
            planner: RealFftPlanner::new(),
            finding: Finding::Untried,
            delay: 0,
            last_delay: 0,
            frames_to_check: TRIAL,
            contrary_checks: 0,
        }
    }

    pub fn finding(&self) -> Finding {
        self.finding
    }

    pub fn delay(&self) -> usize {
        self.delay
    }

    /// The echo's level as a share of the voice's, if the microphone holds nothing else.
    pub fn gain(&self) -> f32 {
        rms(&self.microphone) / rms(&self.voice).max(AUDIBLE_RMS)
    }

    /// The voice and the microphone over the last second.
    pub fn frames(&self) -> impl Iterator<Item = (&[f32; FRAME], &[f32; FRAME])> {
        self.voice.as_chunks().0.iter().zip(self.microphone.as_chunks().0)
    }

    pub fn push(&mut self, voice: &[f32; FRAME], microphone: &[f32; FRAME]) {
        for (window, frame) in [(&mut self.voice, voice), (&mut self.microphone, microphone)] {
            window.drain(..FRAME);
            window.extend(frame);
        }
        self.audible = self.audible << 1 | u64::from(rms(voice) >= AUDIBLE_RMS);
        if self.finding == Finding::Untried {
            if self.audible == 0 {
                return;
            }
            self.finding = Finding::Pending;
        }
        self.frames_to_check -= 1;
        if self.frames_to_check == 0 {
            self.frames_to_check = CHECK_EVERY;
            self.check();
        }
    }

    fn check(&mut self) {
        let needed = match self.finding {
            Finding::Untried | Finding::Pending => 1,
            _ if (self.audible.count_ones() as usize) < ENOUGH_VOICE => return,
            Finding::NoEcho => CHECKS_TO_FIND,
            Finding::Echo => CHECKS_TO_LOSE,
        };
        let (delay, likeness) = self.best_delay();
        let found = if likeness >= ECHO_LIKENESS { Finding::Echo } else { Finding::NoEcho };
        // One check can be chance, so a canceller is moved only for a delay that was seen twice.
        let agrees = std::mem::replace(&mut self.last_delay, delay).abs_diff(delay) < FRAME;
        if found == Finding::Echo && (agrees || self.finding != Finding::Echo) {
            self.delay = delay;
        }
        self.contrary_checks = if found == self.finding { 0 } else { self.contrary_checks + 1 };
        if self.contrary_checks >= needed {
            (self.finding, self.contrary_checks) = (found, 0);
        }
    }

    /// The peak of the two signals' whitened cross-correlation, and how far it stands out, in
    /// standard deviations.
    fn best_delay(&mut self) -> (usize, f32) {
        let (forward, inverse) =
            (self.planner.plan_fft_forward(2 * WINDOW), self.planner.plan_fft_inverse(2 * WINDOW));
        let [voice, mut cross] = [&self.voice, &self.microphone].map(|window| {
            let (mut padded, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
            for (index, (to, from)) in padded.iter_mut().zip(window).enumerate() {
                // Abrupt edges would correlate with each other.
                *to = from * (index.min(WINDOW - index) as f32 / FRAME as f32).min(1.0);
            }
            forward.process(&mut padded, &mut spectrum).expect("the plan's own buffers");
            spectrum
        });
        for (bin, (cross, voice)) in cross.iter_mut().zip(voice).enumerate() {
            *cross *= if BAND.contains(&bin) { voice.conj() } else { 0.0.into() };
        }
        // Whitened fully, the bins that hold only noise would count as much as the voice's.
        let mut sizes = Vec::from_iter(cross[BAND].iter().map(|bin| bin.norm()));
        let typical = *sizes.select_nth_unstable_by(BAND.len() / 2, f32::total_cmp).1 + 1e-10;
        cross.iter_mut().for_each(|bin| *bin /= bin.norm() + typical);
        let mut correlation = inverse.make_output_vec();
        inverse.process(&mut cross, &mut correlation).expect("the plan's own buffers");
        let delays = &correlation[..LONGEST_DELAY];
        let strengths = delays.iter().map(|value| value.abs()).enumerate();
        let (delay, peak) = strengths.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        (delay, peak / rms(delays).max(1e-6))
    }
}
