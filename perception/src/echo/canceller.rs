use std::collections::VecDeque;

use realfft::num_complex::Complex32;

use super::fourier::{BINS, Fourier, Powers, Spectrum};
use crate::audio::playable;
use crate::frame::{FRAME, frames_in};

/// How far the filter reaches before the strongest echo, which is not always the first, and after
/// it. What rings on beyond that is not removed; a longer filter costs more and learns slower.
const BEFORE: usize = frames_in(80);
const AFTER: usize = frames_in(800);
/// The share of the echo's power that the strongest partition is taken to hold, and how that falls
/// from one partition to the next.
const FIRST_DOUBT: f32 = 0.3;
const DOUBT_FALL: f32 = 0.88;
/// How fast doubt shrinks with what is heard, and grows back because things in the room move.
const CONVICTION: f32 = 0.4;
const DRIFT: f32 = 0.001;
/// With each frame it also learns from this many past ones. With none, a person who speaks two
/// seconds into a reply has 4 to 10 dB more echo to be heard over.
const REHEARSALS: usize = 6;
const REHEARSAL_STEP: f32 = 0.5;
const MEMORY: usize = frames_in(3_000);

/// Learns the room's response to the voice and subtracts the echo that it predicts: a Kalman filter
/// in the frequency domain, with a partition for each frame of delay. It slows its own learning
/// while a person talks, and knows how much echo it is likely to have missed.
pub(super) struct Canceller {
    fourier: Fourier,
    last_voice: [f32; FRAME],
    /// The voice's spectra and the microphone's frames, newest first.
    voice: VecDeque<Spectrum>,
    microphone: VecDeque<[f32; FRAME]>,
    /// How many frames of delay come before the first partition.
    lag: usize,
    partitions: Vec<Partition>,
    /// The recent power of what is left after subtracting.
    error_power: Powers,
    random: fastrand::Rng,
}

struct Partition {
    response: Spectrum,
    /// The variance of the error in `response`.
    doubt: Powers,
    first_doubt: f32,
}

pub(super) struct Cancelled {
    pub samples: [f32; FRAME],
    /// The power of the echo that is likely to be left in them, up to a factor.
    pub missed: Powers,
}

impl Canceller {
    /// For an echo that is strongest after `delay` samples, and about `gain` times the voice.
    pub fn new(delay: usize, gain: f32) -> Self {
        let peak = delay / FRAME;
        let lag = peak.saturating_sub(BEFORE);
        let partition = |index: usize| {
            let doubt = FIRST_DOUBT * gain * gain * DOUBT_FALL.powi(index.abs_diff(peak) as i32);
            Partition {
                response: [Complex32::ZERO; BINS],
                doubt: [doubt; BINS],
                first_doubt: doubt,
            }
        };
        Self {
            fourier: Fourier::new(),
            last_voice: [0.0; FRAME],
            voice: vec![[Complex32::ZERO; BINS]; peak + AFTER + MEMORY].into(),
            microphone: VecDeque::new(),
            lag,
            partitions: (lag..peak + AFTER).map(partition).collect(),
            error_power: [0.0; BINS],
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Whether an echo with this delay is well within the filter's reach.
    pub fn reaches(&self, delay: usize) -> bool {
        (self.lag..self.lag + 3 * BEFORE).contains(&(delay / FRAME))
    }

    /// Stops trusting what it has learnt.
    pub fn doubt(&mut self) {
        self.microphone.clear();
        for Partition { response, doubt, first_doubt } in &mut self.partitions {
            *doubt = response.map(|response| response.norm_sqr() + *first_doubt);
        }
    }

    pub fn cancel(&mut self, voice: &[f32; FRAME], microphone: &[f32; FRAME]) -> Cancelled {
        self.voice.pop_back();
        self.voice.push_front(self.fourier.forward([self.last_voice, *voice]));
        self.last_voice = *voice;
        self.microphone.push_front(*microphone);
        self.microphone.truncate(MEMORY);

        let (cancelled, error) = self.subtract(0);
        for (power, error) in self.error_power.iter_mut().zip(error) {
            *power = power.midpoint(error.norm_sqr());
        }
        let trust = trust(&cancelled.missed, &self.error_power);
        self.correct(0, &error, &trust);
        self.update_doubt(&trust);
        for _ in 0..REHEARSALS {
            let age = self.random.usize(..self.microphone.len());
            self.rehearse(age);
        }
        for Partition { response, .. } in &mut self.partitions {
            // A response longer than its frame would wrap around.
            let [taps, _] = self.fourier.inverse(*response);
            *response = self.fourier.forward([taps, [0.0; FRAME]]);
        }
        cancelled
    }

    /// The frame of so many frames ago without its echo, and the spectrum of that.
    fn subtract(&self, age: usize) -> (Cancelled, Spectrum) {
        let (mut echo, mut missed) = ([Complex32::ZERO; BINS], [0.0; BINS]);
        for (partition, voice) in self.partitions.iter().zip(self.voice.range(self.lag + age..)) {
            for bin in 0..BINS {
                echo[bin] += partition.response[bin] * voice[bin];
                missed[bin] += partition.doubt[bin] * voice[bin].norm_sqr();
            }
        }
        let [_, echo] = self.fourier.inverse(echo);
        let samples = std::array::from_fn(|at| playable(self.microphone[age][at] - echo[at]));
        (Cancelled { samples, missed }, self.fourier.forward([[0.0; FRAME], samples]))
    }

    fn rehearse(&mut self, age: usize) {
        let (cancelled, error) = self.subtract(age);
        let trust = trust(&cancelled.missed, &error.map(|error| error.norm_sqr()));
        self.correct(age, &error, &trust.map(|trust| REHEARSAL_STEP * trust));
    }

    fn correct(&mut self, age: usize, error: &Spectrum, trust: &Powers) {
        let voice = self.voice.range(self.lag + age..);
        for (Partition { response, doubt, .. }, voice) in self.partitions.iter_mut().zip(voice) {
            for bin in 0..BINS {
                response[bin] += doubt[bin] * trust[bin] * voice[bin].conj() * error[bin];
            }
        }
    }

    fn update_doubt(&mut self, trust: &Powers) {
        let voice = self.voice.range(self.lag..);
        for (Partition { response, doubt, .. }, voice) in self.partitions.iter_mut().zip(voice) {
            for bin in 0..BINS {
                doubt[bin] *= 1.0 - CONVICTION * doubt[bin] * trust[bin] * voice[bin].norm_sqr();
                doubt[bin] += DRIFT * (response[bin].norm_sqr() - doubt[bin]).max(0.0);
            }
        }
    }
}

/// How much weight an error gets: little when it is far more than missed echo could explain.
fn trust(missed: &Powers, error_power: &Powers) -> Powers {
    std::array::from_fn(|bin| (0.5 * missed[bin] + error_power[bin] + 1e-9).recip())
}
