use opus_rs::OpusDecoder;
use symphonia::core::codecs::audio::{
    AudioCodecId, AudioCodecParameters, AudioDecoder, well_known as known,
};
use symphonia::core::errors::Error;
use symphonia::core::packet::Packet;

use super::playable;

/// Opus counts its samples at this rate, whatever was recorded.
const OPUS_RATE: u32 = 48_000;
const LONGEST_OPUS_PACKET: usize = OPUS_RATE as usize * 120 / 1000;
/// Encoders write under a hundredth of this.
const MAX_VORBIS_VALUES: u64 = 16 << 20;

/// One packet's audio, mixed to mono.
pub(super) struct Decoded {
    pub rate: u32,
    /// How many were mixed.
    pub channels: usize,
    pub samples: Vec<f32>,
}

/// Turns one track's packets into mono samples.
pub(super) enum Codec {
    Symphonia(Box<dyn AudioDecoder>),
    Opus { decoder: Box<OpusDecoder>, warm_up: usize },
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self, Error> {
        let header = parameters.extra_data.as_deref().unwrap_or_default();
        if parameters.codec == known::CODEC_ID_VORBIS && vorbis_values(header) > MAX_VORBIS_VALUES {
            return Err(Error::LimitError("its codebooks are too large"));
        }
        if parameters.codec != known::CODEC_ID_OPUS {
            let codecs = symphonia::default::get_codecs();
            return codecs.make_audio_decoder(parameters, &Default::default()).map(Self::Symphonia);
        }
        if parameters.channels.as_ref().is_some_and(|channels| channels.count() > 2) {
            return Err(Error::Unsupported("more than two channels"));
        }
        let pre_skip = header.get(10..).and_then(<[u8]>::first_chunk).copied();
        let decoder = OpusDecoder::new(OPUS_RATE as i32, 1).map_err(Error::Unsupported)?;
        let warm_up = pre_skip.map_or(0, u16::from_le_bytes).into();
        Ok(Self::Opus { decoder: Box::new(decoder), warm_up })
    }

    pub fn decode(&mut self, packet: &Packet) -> Result<Decoded, Error> {
        match self {
            Self::Symphonia(decoder) => {
                let audio = decoder.decode(packet)?;
                let channels = audio.spec().channels().count().max(1);
                let mut interleaved = Vec::<f32>::new();
                audio.copy_to_vec_interleaved(&mut interleaved);
                let mix = |frame: &[f32]| playable(frame.iter().sum::<f32>() / channels as f32);
                let samples = interleaved.chunks(channels).map(mix).collect();
                Ok(Decoded { rate: audio.spec().rate(), channels, samples })
            }
            Self::Opus { decoder, warm_up } => {
                let mut samples = vec![0.0; LONGEST_OPUS_PACKET];
                let length = decoder
                    .decode(&packet.data, LONGEST_OPUS_PACKET, &mut samples)
                    .map_err(Error::DecodeError)?;
                let skipped = length.min(*warm_up);
                *warm_up -= skipped;
                let samples = samples[skipped..length].iter().copied().map(playable).collect();
                Ok(Decoded { rate: OPUS_RATE, channels: 1, samples })
            }
        }
    }
}

/// How many values the decoder would unpack from these headers: a few kilobytes can ask for
/// gigabytes. A codebook starts at any bit, with a mark, its dimensions and its entries.
fn vorbis_values(headers: &[u8]) -> u64 {
    const MARK: u64 = 0x56_43_42;
    let bits = headers.iter().flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
    let windows = bits.scan(0, |window, bit| {
        *window = *window >> 1 | bit << 63;
        Some((*window & 0xFF_FFFF, *window >> 24 & 0xFFFF, *window >> 40))
    });
    // The decoder refuses larger ones, and other bits may look like the mark.
    let books = windows.filter(|&(mark, dimensions, entries)| {
        mark == MARK && dimensions <= 32 && entries <= 1 << 17
    });
    books.map(|(_, dimensions, entries)| dimensions * entries).sum()
}

/// A codec's name, for telling someone that it cannot be read.
pub(super) fn name(codec: AudioCodecId) -> &'static str {
    match codec {
        known::CODEC_ID_AC3 => "ac3",
        known::CODEC_ID_DCA => "dts",
        known::CODEC_ID_EAC3 => "eac3",
        known::CODEC_ID_MP1 => "mp1",
        known::CODEC_ID_MP2 => "mp2",
        known::CODEC_ID_OPUS => "opus",
        known::CODEC_ID_SPEEX => "speex",
        known::CODEC_ID_TRUEHD => "truehd",
        known::CODEC_ID_WAVPACK => "wavpack",
        known::CODEC_ID_WMA => "wma",
        _ => symphonia::default::get_codecs()
            .get_audio_decoder(codec)
            .map_or("unknown", |decoder| decoder.codec.info.short_name),
    }
}
