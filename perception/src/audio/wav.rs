use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use vocabulary::SAMPLE_RATE;

use super::pcm::quantize;

/// A 16-bit WAV file.
pub fn to_wav(samples: &[f32]) -> Vec<u8> {
    let spec = WavSpec {
        channels: 1,
        sample_rate: SAMPLE_RATE,
        bits_per_sample: 16,
        sample_format: SampleFormat::Int,
    };
    let mut file = Cursor::new(Vec::new());
    WavWriter::new(&mut file, spec)
        .and_then(|mut writer| {
            samples.iter().try_for_each(|&sample| writer.write_sample(quantize(sample)))?;
            writer.finalize()
        })
        .expect("writing to memory cannot fail");
    file.into_inner()
}

/// Rewrites a WAV header into the plain form that the demuxer reads. Streaming writers and RF64
/// leave placeholders for sizes, depths such as 12 or 20 bits are padded to whole bytes, and
/// telephone codecs come with headers of any length. Returns `None` if there is no such header.
pub(super) fn normalize_header(file: &mut Vec<u8>) -> Option<()> {
    const TELEPHONE_FORMAT: usize = 18;
    let riff = file.first_chunk_mut::<12>()?;
    if !matches!((&riff[..4], &riff[8..]), (b"RIFF" | b"RF64", b"WAVE")) {
        return None;
    }
    riff[..8].copy_from_slice(b"RIFF\xff\xff\xff\xff");
    let mut at = riff.len();
    loop {
        let (header, body) = file.get_mut(at..)?.split_first_chunk_mut::<8>()?;
        let size = u32::from_le_bytes(*header.last_chunk()?) as usize;
        let end = (at + 8).checked_add(size.checked_next_multiple_of(2)?)?;
        match (&header[..4], &*body) {
            (b"fmt ", [6 | 7, 0, ..]) if (16..=body.len() - 1).contains(&size) => {
                header[4..].copy_from_slice(&(TELEPHONE_FORMAT as u32).to_le_bytes());
                file.splice(at + 8 + 16..end, [0; 2]);
                at += 8 + TELEPHONE_FORMAT;
                continue;
            }
            (b"fmt ", _) => round_depth_up(body.first_chunk_mut()?),
            (b"data", _) => {
                let size = if size == 0 { body.len() } else { size.min(body.len()) };
                header[4..].copy_from_slice(&u32::try_from(size).ok()?.to_le_bytes());
                return Some(());
            }
            _ => {}
        }
        at = end;
    }
}

fn round_depth_up(format: &mut [u8; 16]) {
    const INTEGER_PCM: u16 = 1;
    let field = |at: usize| u16::from_le_bytes([format[at], format[at + 1]]);
    let (encoding, channels, frame_bytes) = (field(0), field(2), field(12));
    if let (INTEGER_PCM, Some(bytes @ 1..=4)) = (encoding, frame_bytes.checked_div(channels)) {
        format[14..].copy_from_slice(&(bytes * 8).to_le_bytes());
    }
}
