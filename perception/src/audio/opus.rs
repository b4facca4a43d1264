//! Opus packets over a network that loses and reorders them.

use std::collections::BTreeMap;

use opus_rs::{Application, OpusDecoder, OpusEncoder};
use vocabulary::{SAMPLE_RATE, samples_in};

use super::playable;

pub const OPUS_FRAME_MS: u32 = 20;
/// RTP counts Opus in these, whatever the audio's rate.
pub const OPUS_TICKS_A_SECOND: u32 = 48_000;
const TICKS_A_SAMPLE: i64 = (OPUS_TICKS_A_SECOND / SAMPLE_RATE) as i64;
const LONGEST_PACKET: usize = samples_in(120);
const LARGEST_PACKET_BYTES: usize = 1275;
/// A missing packet is given up on once this many later ones have come. Nothing waits otherwise.
const PATIENCE_PACKETS: usize = 3;
/// Timestamps further apart than this belong to different streams, or span a pause in sending.
const LONGEST_GAP: i64 = OPUS_TICKS_A_SECOND as i64;

pub struct OpusReader {
    decoder: Box<OpusDecoder>,
    /// The timestamp of the next sample, which does not wrap.
    next: Option<i64>,
    early: BTreeMap<i64, Vec<u8>>,
}

impl Default for OpusReader {
    fn default() -> Self {
        let decoder = OpusDecoder::new(SAMPLE_RATE as i32, 1).expect("Opus has this rate");
        Self { decoder: Box::new(decoder), next: None, early: BTreeMap::new() }
    }
}

impl OpusReader {
    /// Takes a packet, and returns the audio that is now in order, with any losses filled in.
    pub fn read(&mut self, timestamp: u32, packet: &[u8]) -> Vec<f32> {
        let mut next = *self.next.get_or_insert(timestamp.into());
        let ahead = i64::from(timestamp.wrapping_sub(next as u32) as i32);
        if ahead.abs() > LONGEST_GAP {
            self.early.clear();
            next = timestamp.into();
            self.early.insert(next, packet.into());
        } else if ahead >= 0 {
            self.early.insert(next + ahead, packet.into());
        }

        let mut audio = Vec::new();
        while let Some(&at) = self.early.keys().next()
            && (at <= next || self.early.len() >= PATIENCE_PACKETS)
        {
            let lost = ((at - next).max(0) / TICKS_A_SAMPLE) as usize;
            let end = audio.len() + lost;
            audio.extend(self.decode(&[], samples_in(OPUS_FRAME_MS).min(lost)));
            audio.resize(end, 0.0);
            let packet = self.early.remove(&at).unwrap_or_default();
            let samples = self.read_next(&packet);
            next = at + samples.len() as i64 * TICKS_A_SAMPLE;
            audio.extend(samples);
        }
        self.next = Some(next);
        audio
    }

    /// Takes a packet from a stream that loses and reorders nothing.
    pub fn read_next(&mut self, packet: &[u8]) -> Vec<f32> {
        self.decode(packet, if packet.is_empty() { 0 } else { LONGEST_PACKET })
    }

    /// An empty packet makes up what was lost. A bad one gives nothing, and so counts as lost.
    fn decode(&mut self, packet: &[u8], most: usize) -> Vec<f32> {
        let mut samples = vec![0.0; most];
        let length =
            if most > 0 { self.decoder.decode(packet, most, &mut samples).unwrap_or(0) } else { 0 };
        samples.into_iter().take(length).map(playable).collect()
    }
}

pub struct OpusWriter(Box<OpusEncoder>);

impl Default for OpusWriter {
    fn default() -> Self {
        let encoder = OpusEncoder::new(SAMPLE_RATE as i32, 1, Application::Voip);
        let mut encoder = Box::new(encoder.expect("Opus has this rate"));
        encoder.bitrate_bps = 32_000;
        Self(encoder)
    }
}

impl OpusWriter {
    /// Takes 10, 20, 40 or 60 ms.
    pub fn write(&mut self, frame: &[f32]) -> Vec<u8> {
        let mut packet = vec![0; LARGEST_PACKET_BYTES];
        let length = self.0.encode(frame, frame.len(), &mut packet).unwrap_or(0);
        packet.truncate(length);
        packet
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::audio::rms;

    const PACKETS: usize = 30;

    fn heard(order: impl IntoIterator<Item = usize>) -> Vec<f32> {
        let (mut writer, mut reader) = (OpusWriter::default(), OpusReader::default());
        let tone = |index: usize| {
            std::array::from_fn::<_, 320, _>(|at| 0.3 * ((320 * index + at) as f32 * 0.1).sin())
        };
        let packets = Vec::from_iter((0..PACKETS).map(|index| writer.write(&tone(index))));
        let timestamp = |index: usize| (u32::MAX - 5000).wrapping_add(960 * index as u32);
        order.into_iter().flat_map(|index| reader.read(timestamp(index), &packets[index])).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(16) })]

        #[test]
        fn a_swap_or_a_repeat_changes_nothing_and_a_loss_keeps_the_time(at in 1..20_usize, lost in 1..6_usize) {
            let clean = heard(0..PACKETS);
            prop_assert!(clean.len() == 320 * PACKETS && rms(&clean) > 0.15);
            prop_assert_eq!(&heard((0..at).chain([at + 1, at, at, at + 1]).chain(at + 2..PACKETS)), &clean);
            prop_assert_eq!(heard((0..at).chain(at + lost..PACKETS)).len(), clean.len());
        }
    }
}
