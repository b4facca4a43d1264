use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::frame::FRAME;

pub(super) const BINS: usize = FRAME + 1;

pub(super) type Spectrum = [Complex32; BINS];
pub(super) type Powers = [f32; BINS];

/// Transforms of two frames at a time.
pub(super) struct Fourier {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl Fourier {
    pub fn new() -> Self {
        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(2 * FRAME);
        Self { forward, inverse: planner.plan_fft_inverse(2 * FRAME) }
    }

    pub fn forward(&self, mut frames: [[f32; FRAME]; 2]) -> Spectrum {
        let mut spectrum = [Complex32::ZERO; BINS];
        self.forward.process(frames.as_flattened_mut(), &mut spectrum).expect("the planned sizes");
        spectrum
    }

    pub fn inverse(&self, mut spectrum: Spectrum) -> [[f32; FRAME]; 2] {
        (spectrum[0].im, spectrum[FRAME].im) = (0.0, 0.0);
        let mut frames = [[0.0; FRAME]; 2];
        self.inverse.process(&mut spectrum, frames.as_flattened_mut()).expect("the planned sizes");
        frames.map(|frame| frame.map(|sample| sample / (2 * FRAME) as f32))
    }
}
