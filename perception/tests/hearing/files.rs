use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use perception::audio::{DecodeError, PcmReader, decode, rms, to_pcm, to_wav};
use proptest::{prelude::*, test_runner::RngSeed};

fn tone(rate: u32) -> impl Iterator<Item = f32> {
    (0..rate / 4)
        .map(move |at| 0.5 * (std::f32::consts::TAU * 440.0 * at as f32 / rate as f32).sin())
}

/// A WAV file with this format chunk, and with its sizes left at zero, as a stream has them.
fn streamed(format: &[u8], data: &[u8]) -> Vec<u8> {
    let size = (format.len() as u32).to_le_bytes();
    [b"RIFF\0\0\0\0WAVEfmt ", &size[..], format, b"data\0\0\0\0", data].concat()
}

#[test]
fn any_depth_rate_and_channel_count_gives_the_same_sound() {
    for (bits_per_sample, sample_rate, channels) in
        [(8, 8_000, 1), (16, 44_100, 2), (24, 96_000, 6), (32, 22_050, 1), (16, 16_000, 1)]
    {
        let spec =
            WavSpec { channels, sample_rate, bits_per_sample, sample_format: SampleFormat::Int };
        let mut file = Cursor::new(Vec::new());
        let mut writer = WavWriter::new(&mut file, spec).unwrap();
        for sample in tone(sample_rate).flat_map(|sample| vec![sample; channels.into()]) {
            writer
                .write_sample((sample * 2_f32.powi(i32::from(bits_per_sample) - 1)) as i32)
                .unwrap();
        }
        writer.finalize().unwrap();
        let decoded = decode(file.into_inner()).unwrap();
        let error = Vec::from_iter(decoded.iter().zip(tone(16_000)).map(|(a, b)| a - b));
        assert!(decoded.len() == 4000 && rms(&error) < 0.04, "{spec:?}: {}", rms(&error));
    }
}

#[test]
fn a_streamed_mu_law_file_is_read_whatever_the_length_of_its_header() {
    let format = [7, 0, 1, 0, 0x80, 0x3e, 0, 0, 0x80, 0x3e, 0, 0, 1, 0, 8, 0, 0, 0, 0, 0];
    for length in [16, 18, 20] {
        let decoded = decode(streamed(&format[..length], &[0xff, 0x80, 0x00, 0xff])).unwrap();
        assert_eq!(Vec::from_iter(decoded.iter().map(|s| s.round())), [0.0, 1.0, -1.0, 0.0]);
    }
}

#[test]
fn what_is_too_long_or_not_audio_is_refused() {
    let eight_bits_at_1_khz = [1, 0, 1, 0, 0xe8, 3, 0, 0, 0xe8, 3, 0, 0, 1, 0, 8, 0];
    let long = streamed(&eight_bits_at_1_khz, &vec![128; 31 * 60_000]);
    assert_eq!(decode(long), Err(DecodeError::TooLong));
    assert!(matches!(decode(b"hello".into()), Err(DecodeError::Unrecognized(_))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(100) })]

    #[test]
    fn pcm_cut_at_any_bytes_loses_and_shifts_nothing(pcm: Vec<i16>, size in 1..9_usize) {
        let bytes = Vec::from_iter(pcm.iter().flat_map(|sample| sample.to_le_bytes()));
        let mut reader = PcmReader::default();
        let samples = Vec::from_iter(bytes.chunks(size).flat_map(|chunk| reader.read(chunk)));
        prop_assert_eq!(to_pcm(&samples), bytes);
    }

    #[test]
    fn a_damaged_header_gives_an_error_or_playable_sound(
        damage in prop::collection::vec((0..60_usize, prop_oneof![0..9_u8, any::<u8>()]), 1..4),
    ) {
        let mut file = to_wav(&Vec::from_iter(tone(800)));
        damage.into_iter().for_each(|(at, byte)| file[at] = byte);
        prop_assert!(decode(file).unwrap_or_default().iter().all(|sample| sample.abs() <= 1.0));
    }
}
