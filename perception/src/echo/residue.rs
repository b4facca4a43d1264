use std::f32::consts::PI;
use std::ops::Range;

use super::canceller::Cancelled;
use super::fourier::{Fourier, Spectrum};
use crate::frame::{FRAME, frames_in};

/// Bins at which the bands begin, from 90 Hz. Echo and a person seldom fill the same bands, so a
/// person shows in some of them even when they are the quieter.
const EDGES: [usize; 17] = [3, 7, 11, 15, 19, 24, 29, 35, 42, 51, 62, 76, 95, 120, 150, 195, 257];
/// The power of -54 dB of noise in one bin. Echo below it is not worth accounting for.
const FLOOR: f32 = 0.001;
/// How fast the expected echo may fall from frame to frame.
const RING: f32 = 0.9;
/// How far the bands must exceed the expected echo, as a geometric mean, for a person to be there.
/// Echo alone reaches about 1.8.
const EXCESS: f32 = 2.2;
/// Keeps the gate open through the closure of a "t" or a "p".
const HANGOVER: usize = frames_in(130);
/// How much of the expected echo is taken out of a person's speech, and the least gain left.
const SUBTRACTED: f32 = 1.0;
const LEAST_GAIN: f32 = 0.2;

/// Silences what the canceller leaves, unless there is more of it than echo explains. It delays
/// the sound by one frame.
pub(super) struct Residue {
    fourier: Fourier,
    window: [[f32; FRAME]; 2],
    last_input: [f32; FRAME],
    overlap: [f32; FRAME],
    bands: Vec<Band>,
    open_frames: usize,
}

struct Band {
    bins: Range<usize>,
    power: f32,
    missed: f32,
    /// Corrects the canceller's own estimate, for a speaker that distorts or a room that rings on.
    correction: f32,
}

impl Residue {
    pub fn new() -> Self {
        let sine = |at: usize| (PI * at as f32 / (2 * FRAME) as f32).sin();
        let band = |edges: &[usize]| Band {
            bins: edges[0]..edges[1],
            power: 0.0,
            missed: 0.0,
            correction: 1.0,
        };
        Self {
            fourier: Fourier::new(),
            window: [0, FRAME].map(|start| std::array::from_fn(|at| sine(start + at))),
            last_input: [0.0; FRAME],
            overlap: [0.0; FRAME],
            bands: EDGES.windows(2).map(band).collect(),
            open_frames: 0,
        }
    }

    /// Follows [`Canceller::doubt`](super::canceller::Canceller::doubt).
    pub fn doubt(&mut self) {
        self.bands.iter_mut().for_each(|band| band.correction = band.correction.max(1.0));
    }

    pub fn gate(&mut self, Cancelled { samples, missed }: Cancelled) -> [f32; FRAME] {
        let mut spectrum = self.fourier.forward(self.windowed([self.last_input, samples]));
        self.last_input = samples;
        let was_open = self.open_frames > 0;
        let ratios = self.bands.iter_mut().map(|band| band.measure(&spectrum, &missed, was_open));
        let ratios = Vec::from_iter(ratios);
        let excess =
            ratios.iter().map(|ratio| ratio.max(1.0).ln()).sum::<f32>() / ratios.len() as f32;
        self.open_frames =
            if excess > EXCESS.ln() { HANGOVER } else { self.open_frames.saturating_sub(1) };

        spectrum[..EDGES[0]].fill(0.0.into());
        for (band, ratio) in self.bands.iter().zip(ratios) {
            let open = self.open_frames > 0;
            let gain = if open { (1.0 - SUBTRACTED / ratio).max(LEAST_GAIN) } else { 0.0 };
            spectrum[band.bins.clone()].iter_mut().for_each(|bin| *bin *= gain);
        }
        let [first, second] = self.windowed(self.fourier.inverse(spectrum));
        let overlap = std::mem::replace(&mut self.overlap, second);
        std::array::from_fn(|at| first[at] + overlap[at])
    }

    fn windowed(&self, frames: [[f32; FRAME]; 2]) -> [[f32; FRAME]; 2] {
        [0, 1].map(|half| std::array::from_fn(|at| frames[half][at] * self.window[half][at]))
    }
}

impl Band {
    /// The band's power, as a multiple of what echo would explain.
    fn measure(&mut self, spectrum: &Spectrum, missed: &[f32], person: bool) -> f32 {
        let power = spectrum[self.bins.clone()].iter().map(|bin| bin.norm_sqr()).sum();
        self.power = self.power.midpoint(power);
        self.missed = (0.5 * missed[self.bins.clone()].iter().sum::<f32>()).max(RING * self.missed);
        let floor = FLOOR * self.bins.len() as f32;
        let ratio = self.power / (self.correction * self.missed + floor);
        if self.missed > floor {
            // It settles where about a quarter of frames exceed it, and hardly learns from a person.
            let step = match (ratio > 1.0, person) {
                (true, false) => 1.04,
                (true, true) => 1.01,
                (false, _) => 0.985,
            };
            self.correction = (self.correction * step).clamp(0.1, 100.0);
        }
        ratio
    }
}
