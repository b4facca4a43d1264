//! Raw audio and pictures, held in memory so that they can be saved as a take.

use std::collections::VecDeque;

use perception::audio::{PcmReader, to_pcm};
use vocabulary::{Span, Time, millis_of, samples_in};

use super::Picture;
use crate::takes::LONGEST_MS;

/// How much of the past is always held. It costs 1 MB for each bot that has a microphone.
const RECENT_MS: u32 = 30_000;
/// A stream that resumes after a longer gap has a silence in it.
const GAP_MS: u32 = 300;
const PICTURES_APART_MS: u32 = 500;
const MAX_PICTURE_BYTES: usize = 50_000_000;

#[derive(Default)]
pub(super) struct Tapes {
    pub recent: Tape,
    pub capture: Option<Capture>,
}

pub(super) struct Capture {
    pub tape: Tape,
    pub started_at: Time,
    pub ended_at: Option<Time>,
}

#[derive(Clone, Default)]
pub(crate) struct Tape {
    /// In the order that they came. A file is dated to end when it came, so they can overlap.
    pub runs: VecDeque<Run>,
    pub pictures: VecDeque<Picture>,
}

/// Unbroken audio.
#[derive(Clone)]
pub(crate) struct Run {
    /// When its first chunk came.
    pub came_at: Time,
    end: Time,
    pub sound: Sound,
    pcm: VecDeque<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sound {
    Stream,
    File,
}

impl Tapes {
    pub fn hear(&mut self, now: Time, samples: &[f32], sound: Sound) {
        self.running().for_each(|(tape, ms)| tape.hear(now, samples, sound, ms));
    }

    pub fn see(&mut self, picture: &Picture) {
        self.running().for_each(|(tape, ms)| tape.see(picture, ms));
    }

    /// When the capture will be full.
    pub fn deadline(&self) -> Option<Time> {
        let capture = self.capture.as_ref().filter(|capture| capture.ended_at.is_none())?;
        Some(capture.started_at.after(LONGEST_MS))
    }

    pub fn erase(&mut self, spans: &[Span]) {
        let captured = self.capture.as_mut().map(|capture| &mut capture.tape);
        for tape in captured.into_iter().chain([&mut self.recent]) {
            tape.runs.retain_mut(|run| run.silence(spans));
            tape.pictures.retain(|picture| !Span::at(picture.taken_at).touches(spans));
        }
    }

    /// Each with how much it holds.
    fn running(&mut self) -> impl Iterator<Item = (&mut Tape, u32)> {
        let capture = self.capture.as_mut().filter(|capture| capture.ended_at.is_none());
        capture
            .map(|capture| (&mut capture.tape, LONGEST_MS))
            .into_iter()
            .chain([(&mut self.recent, RECENT_MS)])
    }
}

impl Tape {
    pub fn audio_ms(&self) -> u32 {
        self.runs.iter().map(|run| run.span().millis()).sum()
    }

    /// Makes room first, so that no buffer grows past the limit.
    pub fn hear(&mut self, now: Time, samples: &[f32], sound: Sound, most_ms: u32) {
        let pcm = to_pcm(&samples[samples.len().saturating_sub(samples_in(most_ms))..]);
        let held: usize = self.runs.iter().map(|run| run.pcm.len()).sum();
        let mut excess = (held + pcm.len()).saturating_sub(2 * samples_in(most_ms));
        while let Some(oldest) = self.runs.front_mut().filter(|_| excess > 0) {
            excess -= oldest.pcm.drain(..excess.min(oldest.pcm.len())).len();
            self.runs.pop_front_if(|run| run.pcm.is_empty());
        }
        let start = now.before(millis_of(samples.len()));
        let goes_on = |run: &&mut Run| {
            [run.sound, sound] == [Sound::Stream; 2] && start.since(run.end) < GAP_MS
        };
        match self.runs.back_mut().filter(goes_on) {
            Some(run) => {
                run.end = now;
                run.pcm.extend(pcm);
            }
            None if pcm.is_empty() => {}
            None => self.runs.push_back(Run { came_at: now, end: now, sound, pcm: pcm.into() }),
        }
    }

    pub fn drop_before(&mut self, time: Time) {
        for run in &mut self.runs {
            let bytes = 2 * samples_in(time.since(run.span().start));
            run.pcm.drain(..bytes.min(run.pcm.len()));
        }
        self.runs.retain(|run| !run.pcm.is_empty());
    }

    fn see(&mut self, picture: &Picture, most_ms: u32) {
        let age = |other: &Picture| picture.taken_at.since(other.taken_at);
        self.pictures.retain(|other| age(other) <= most_ms);
        let bytes: usize = self.pictures.iter().map(|other| other.jpeg.len()).sum();
        if bytes < MAX_PICTURE_BYTES
            && self.pictures.back().is_none_or(|last| age(last) >= PICTURES_APART_MS)
        {
            self.pictures.push_back(picture.clone());
        }
    }
}

impl Run {
    pub fn span(&self) -> Span {
        Span { start: self.end.before(millis_of(self.pcm.len() / 2)), end: self.end }
    }

    /// Zeroes the audio during `spans`. Returns whether any sound is left.
    fn silence(&mut self, spans: &[Span]) -> bool {
        let (own, length) = (self.span(), self.pcm.len());
        let to_offset = |time: Time| match time < own.end {
            true => (2 * samples_in(time.since(own.start))).min(length),
            false => length,
        };
        for span in spans {
            self.pcm.range_mut(to_offset(span.start)..to_offset(span.end)).for_each(|it| *it = 0);
        }
        !own.touches(spans) || self.pcm.iter().any(|byte| *byte != 0)
    }

    pub fn samples(&self) -> Vec<f32> {
        PcmReader::default().read(&Vec::from(self.pcm.clone()))
    }
}
