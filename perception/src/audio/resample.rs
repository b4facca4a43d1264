use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};
use vocabulary::SAMPLE_RATE;

/// Converts audio to the station's rate, keeping its timing. A rate of zero gives no samples.
pub fn resample(samples: &[f32], from_rate: u32) -> Vec<f32> {
    if from_rate == 0 {
        return Vec::new();
    }
    let mut resampler = Resampler::new(from_rate);
    resampler.push(samples);
    resampler.finish()
}

/// Resamples piece by piece, so that only the result is ever held whole.
pub(super) struct Resampler {
    from_rate: u32,
    filter: Fft<f32>,
    taken: u64,
    pending: Vec<f32>,
    output: Vec<f32>,
}

impl Resampler {
    pub fn new(from_rate: u32) -> Self {
        // Shorter chunks make a shorter filter, which dulls the top of the band.
        let chunk = from_rate.div_ceil(25) as usize;
        let filter = Fft::new(from_rate as usize, SAMPLE_RATE as usize, chunk, 1, FixedSync::Both)
            .expect("both rates are positive");
        Self { from_rate, filter, taken: 0, pending: Vec::new(), output: Vec::new() }
    }

    pub fn push(&mut self, samples: &[f32]) {
        self.taken += samples.len() as u64;
        if self.from_rate == SAMPLE_RATE {
            return self.output.extend(samples);
        }
        self.pending.extend(samples);
        let chunks = self.pending.chunks_exact(self.filter.input_frames_next());
        let used = self.pending.len() - chunks.remainder().len();
        for chunk in chunks {
            let chunk = InterleavedSlice::new(chunk, 1, chunk.len()).expect("one whole channel");
            let converted = self.filter.process(&chunk, None).expect("the size that it asked for");
            self.output.extend(converted.take_data());
        }
        self.pending.drain(..used);
    }

    pub fn finish(mut self) -> Vec<f32> {
        let length = (self.taken * u64::from(SAMPLE_RATE)).div_ceil(self.from_rate.into()) as usize;
        let delay = if self.from_rate == SAMPLE_RATE { 0 } else { self.filter.output_delay() };
        while self.output.len() < delay + length {
            self.push(&vec![0.0; self.filter.input_frames_next()]);
        }
        self.output.truncate(delay + length);
        self.output.drain(..delay);
        self.output
    }
}
