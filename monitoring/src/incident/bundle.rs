//! The bundle: a zip file that is read in memory and never unpacked, so its names are only names.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Cursor, Read, Write},
    path::Path,
};

use serde::Deserialize;
use vocabulary::Time;
use zip::{
    CompressionMethod::{Deflated, Stored},
    ZipArchive, ZipWriter,
    write::SimpleFileOptions,
};

use super::{Incident, IncidentError, mcap};
use crate::recorder::json;

/// A bundle holds the journal's snapshots, inputs and effects, so its format moves with theirs.
pub(super) const FORMAT: u32 = crate::recorder::FORMAT;
/// The most that a file may take, packed or unpacked.
pub const MAX_MIB: usize = 100;
const MAX_BYTES: usize = MAX_MIB << 20;
/// Parsed, a few bytes of JSON can take hundreds. See [`weight`].
const MAX_WEIGHT: usize = 8_000_000;
/// Far more than the clips that an export takes.
const MAX_ENTRIES: usize = 50_000;

const INCIDENT: &str = "incident.json";
const SEGMENTS: &str = "segments.json";

#[derive(Deserialize)]
struct Versioned {
    format: u64,
}

impl Incident {
    /// Reads a bundle or an MCAP export.
    pub fn open(path: &Path) -> Result<Self, IncidentError> {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_BYTES as u64 {
            return Err(IncidentError::TooLarge);
        }
        let mut bytes = Vec::new();
        file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
        Self::read(&bytes)
    }

    /// Reads a bundle or an MCAP export.
    pub fn read(bytes: &[u8]) -> Result<Self, IncidentError> {
        match bytes {
            [b'P', b'K', ..] => Self::unzip(bytes),
            [0x89, b'M', ..] => Self::unzip(&mcap::bundle_in(bytes)?),
            _ => Err(IncidentError::Foreign),
        }
    }

    pub fn to_bundle(&self) -> Result<Vec<u8>, IncidentError> {
        let (incident, segments, report) = (json(self), json(&self.segments), self.to_markdown());
        let texts = [(INCIDENT, &incident), ("incident.md", &report), (SEGMENTS, &segments)];
        let texts = texts.map(|(name, text)| (name.to_string(), text.as_bytes()));
        let clips = self.clips.iter().map(|(at, wav)| (format!("clips/{}.wav", at.0), &wav[..]));
        let entries = Vec::from_iter(texts.into_iter().chain(clips));
        check_size(entries.iter().map(|(_, bytes)| bytes.len()).sum())?;
        if weight(incident.as_bytes()) + weight(segments.as_bytes()) > MAX_WEIGHT {
            return Err(IncidentError::TooMuch("a bundle can".into()));
        }

        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in entries {
            // Deflating gains little on audio.
            let method = if name.ends_with(".wav") { Stored } else { Deflated };
            let options = SimpleFileOptions::default().compression_method(method);
            zip.start_file(name, options).map_err(io::Error::from)?;
            zip.write_all(bytes)?;
        }
        let bundle = zip.finish().map_err(io::Error::from)?.into_inner();
        check_size(bundle.len()).map(|()| bundle)
    }

    fn unzip(bytes: &[u8]) -> Result<Self, IncidentError> {
        // The archive's directory is read whole when it is opened.
        if bytes.windows(4).filter(|mark| mark == b"PK\x01\x02").nth(MAX_ENTRIES).is_some() {
            return Err(IncidentError::TooIntricate);
        }
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut size = 0_u64;
        for index in 0..zip.len() {
            size = size.saturating_add(zip.by_index_raw(index).map_err(damaged)?.size());
        }
        if size > MAX_BYTES as u64 {
            return Err(IncidentError::TooLarge);
        } else if zip.index_for_name(INCIDENT).is_none() {
            return Err(IncidentError::Foreign);
        }
        let clips = Vec::from_iter(zip.file_names().flatten().filter_map(|name| {
            let started_at = name.strip_prefix("clips/")?.strip_suffix(".wav")?.parse().ok()?;
            Some((Time(started_at), name.into_owned()))
        }));

        let text = entry(&mut zip, INCIDENT)?;
        match serde_json::from_slice::<Versioned>(&text).map_err(damaged)?.format {
            newer if newer > FORMAT.into() => return Err(IncidentError::Newer(newer)),
            older if older < FORMAT.into() => return Err(IncidentError::Older(older)),
            _ => {}
        }
        let segments = entry(&mut zip, SEGMENTS)?;
        if weight(&text) + weight(&segments) > MAX_WEIGHT {
            return Err(IncidentError::TooIntricate);
        }
        let mut incident: Self = serde_json::from_slice(&text).map_err(damaged)?;
        incident.segments = serde_json::from_slice(&segments).map_err(damaged)?;
        for (started_at, name) in clips {
            incident.clips.insert(started_at, entry(&mut zip, &name)?);
        }
        Ok(incident)
    }
}

/// Roughly how many values the JSON has, with a list or an object as four. It stops past the limit.
fn weight(json: &[u8]) -> usize {
    let weights = json.iter().map(|byte| match byte {
        b',' => 1,
        b'[' | b'{' => 4,
        _ => 0,
    });
    weights.filter(|&weight| weight > 0).take(MAX_WEIGHT + 1).sum()
}

/// Reads no more than the size that the entry declares, which may be a lie.
fn entry(zip: &mut ZipArchive<Cursor<&[u8]>>, name: &str) -> Result<Vec<u8>, IncidentError> {
    let within = |error: &dyn Display| damaged(format_args!("{name}: {error}"));
    let file = zip.by_name(name).map_err(|error| within(&error))?;
    let (size, mut bytes) = (file.size(), Vec::new());
    file.take(size + 1).read_to_end(&mut bytes).map_err(|error| within(&error))?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err(within(&"its size is not as declared")) }
}

pub(super) fn damaged(error: impl Display) -> IncidentError {
    IncidentError::Damaged(crate::describe::inert(&error.to_string()))
}

/// Nothing is exported that could not be read back.
pub(super) fn check_size(bytes: usize) -> Result<(), IncidentError> {
    if bytes > MAX_BYTES { Err(IncidentError::TooMuch(format!("{MAX_MIB} MiB"))) } else { Ok(()) }
}
