use std::io::{Cursor, ErrorKind};
use std::ops::RangeInclusive;
use std::panic;

use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::codec::{self, Codec, Decoded};
use super::resample::Resampler;
use super::{playable, wav};

const LONGEST_MINUTES: u32 = 30;
const LONGEST_SECONDS: f64 = LONGEST_MINUTES as f64 * 60.0;
/// Half an hour of eight channels at 48 kHz. Silence at a far higher rate packs into a small file.
const MAX_MILLION_SAMPLES: f64 = 700.0;
/// Each can cost as much work as a good one, and adds nothing to the length.
const MAX_BAD_PACKETS: usize = 1000;
/// The resampler's memory grows with the rate, and a tiny rate inflates a tiny file.
const RATES: RangeInclusive<u32> = 1_000..=768_000;
const FORMATS: &str = "use WAV, FLAC, MP3, M4A, Ogg (Vorbis or Opus) or WebM";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("cannot read this file as audio ({0}): {FORMATS}")]
    Unrecognized(String),
    #[error("the {0} file has no audio track in a known codec: {FORMATS}")]
    NoAudio(&'static str),
    #[error("cannot read {codec} audio in this {container} file ({reason}): {FORMATS}")]
    Unsupported { container: &'static str, codec: &'static str, reason: String },
    #[error("the audio is damaged ({0}): export it again")]
    Damaged(String),
    #[error("the sample rate is {0} Hz: use {min} to {max} Hz", min = RATES.start(), max = RATES.end())]
    SampleRate(u32),
    #[error("the audio is longer than {LONGEST_MINUTES} minutes: send it in parts")]
    TooLong,
    #[error(
        "the audio has over {MAX_MILLION_SAMPLES} million samples: mix it down, or lower its rate"
    )]
    TooDense,
}

/// Reads an audio file of any depth, rate and channel count. One that is cut short, or has a few
/// bad packets, gives the audio that is there.
pub fn decode(mut bytes: Vec<u8>) -> Result<Vec<f32>, DecodeError> {
    wav::normalize_header(&mut bytes);
    // The demuxers and decoders assert on some malformed files.
    panic::catch_unwind(|| {
        Container::open(&bytes)?.check_length()?;
        Container::open(&bytes)?.decode()
    })
    .unwrap_or_else(|_| Err(damaged("its decoder gave up")))
}

struct Container<'a> {
    reader: Box<dyn FormatReader + 'a>,
    track: Track,
    /// Any number of tracks can list the same bytes.
    bytes_left: usize,
}

impl<'a> Container<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), source, Default::default(), Default::default())
            .map_err(|error| DecodeError::Unrecognized(error.to_string()))?;
        let track = reader.default_track(TrackType::Audio).cloned();
        let track = track.ok_or(DecodeError::NoAudio(reader.format_info().short_name))?;
        Ok(Self { reader, track, bytes_left: 2 * bytes.len() })
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, DecodeError> {
        loop {
            let next = self.reader.next_packet();
            if let Ok(Some(packet)) = &next {
                let left = self.bytes_left.checked_sub(packet.data.len() + 1);
                self.bytes_left = left.ok_or_else(|| damaged("its packets overlap"))?;
            }
            return match next {
                Ok(Some(packet)) if packet.track_id != self.track.id => continue,
                Ok(packet) => Ok(packet),
                // Live recordings have no end marker.
                Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
                Err(error) => Err(damaged(error)),
            };
        }
    }

    /// Goes by the packets' timestamps, which is far quicker than decoding them.
    fn check_length(mut self) -> Result<(), DecodeError> {
        let Some(tick) = self.track.time_base else { return Ok(()) };
        let tick_seconds = f64::from(tick.numer.get()) / f64::from(tick.denom.get());
        let parameters = self.track.codec_params.as_ref().and_then(|any| any.audio());
        let rate = parameters.and_then(|it| it.sample_rate).unwrap_or(0);
        let channels = parameters.and_then(|it| it.channels.as_ref()).map_or(1, |it| it.count());
        let mut start = None;
        while let Some(packet) = self.next_packet()? {
            let seconds = packet.pts.get() as f64 * tick_seconds;
            check_size(seconds - *start.get_or_insert(seconds), rate, channels)?;
        }
        Ok(())
    }

    fn codec(&self) -> Result<Codec, DecodeError> {
        let container = self.reader.format_info().short_name;
        let parameters = self.track.codec_params.as_ref().and_then(|any| any.audio());
        let parameters = parameters.ok_or(DecodeError::NoAudio(container))?;
        Codec::new(parameters).map_err(|error| DecodeError::Unsupported {
            container,
            codec: codec::name(parameters.codec),
            reason: error.to_string(),
        })
    }

    fn decode(mut self) -> Result<Vec<f32>, DecodeError> {
        let mut codec = self.codec()?;
        let (mut stream, mut damage, mut seconds) = (None, Vec::new(), 0.0);
        while let Some(packet) = self.next_packet()? {
            let Decoded { rate, channels, samples } = match codec.decode(&packet) {
                Ok(decoded) => decoded,
                Err(error) if damage.len() == MAX_BAD_PACKETS => return Err(damaged(error)),
                Err(error) => {
                    damage.push(damaged(error));
                    continue;
                }
            };
            if !RATES.contains(&rate) {
                return Err(DecodeError::SampleRate(rate));
            }
            let (first_rate, resampler) =
                stream.get_or_insert_with(|| (rate, Resampler::new(rate)));
            if rate != *first_rate {
                return Err(damaged("its sample rate changes"));
            }
            seconds += samples.len() as f64 / f64::from(rate);
            check_size(seconds.floor(), rate, channels)?;
            resampler.push(&samples);
        }
        match stream {
            Some((_, resampler)) => Ok(resampler.finish().into_iter().map(playable).collect()),
            None => damage.pop().map_or(Ok(Vec::new()), Err),
        }
    }
}

fn check_size(seconds: f64, rate: u32, channels: usize) -> Result<(), DecodeError> {
    if seconds > LONGEST_SECONDS {
        Err(DecodeError::TooLong)
    } else if seconds * f64::from(rate) * channels as f64 > MAX_MILLION_SAMPLES * 1e6 {
        Err(DecodeError::TooDense)
    } else {
        Ok(())
    }
}

fn damaged(why: impl ToString) -> DecodeError {
    DecodeError::Damaged(why.to_string())
}
