use std::panic;

use perception::audio::{OpusReader, PcmReader, decode};

/// As a file, as raw samples, and as Opus packets, each after a length and a time.
pub fn audio(bytes: &[u8]) {
    // libFuzzer's hook would abort at a panic that the decoder catches. One that escapes still does.
    let hook = panic::take_hook();
    let mut samples = decode(bytes.into()).unwrap_or_default();
    samples.extend(PcmReader::default().read(bytes));
    let (mut reader, mut rest) = (OpusReader::default(), &bytes[..bytes.len().min(512)]);
    while let [length, time, after @ ..] = rest {
        let packet;
        (packet, rest) = after.split_at(after.len().min((*length).into()));
        samples.extend(reader.read((*time as i8 as u32).wrapping_mul(480), packet));
    }
    panic::set_hook(hook);
    assert!(samples.iter().all(|sample| sample.abs() <= 1.0));
}
