const FULL_SCALE: f32 = 32_768.0;

/// Reads a stream of signed 16-bit little-endian samples, cut into chunks at any byte.
#[derive(Debug, Default)]
pub struct PcmReader {
    odd_byte: Option<u8>,
}

impl PcmReader {
    pub fn read(&mut self, bytes: &[u8]) -> Vec<f32> {
        let bytes = [self.odd_byte.as_slice(), bytes].concat();
        let (pairs, rest) = bytes.as_chunks();
        self.odd_byte = rest.first().copied();
        pairs.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)) / FULL_SCALE).collect()
    }
}

/// Signed 16-bit little-endian samples, clipped at full scale.
pub fn to_pcm(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|&sample| quantize(sample).to_le_bytes()).collect()
}

pub(super) fn quantize(sample: f32) -> i16 {
    (sample * FULL_SCALE).round() as i16
}
