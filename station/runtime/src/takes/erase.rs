//! Removes erased content from takes, and keeps the rest of each.

use std::{fs, ops::Range};

use memory::{Mode, Outcome, Selection};
use regex::regex;
use vocabulary::{BotId, Span, Time, samples_in};

use super::{AudioRun, DESCRIPTION, Phrase, Take, TakeName, Takes};
use crate::Error;

/// Speech begins before its onset is detected, and fades out after its end.
const PHRASE_PADDING_MS: u32 = 200;

/// The names of the takes that an erasure affects.
#[derive(Default)]
pub(crate) struct TakeChanges {
    pub deleted: Vec<String>,
    pub trimmed: Vec<String>,
    pub unreadable: Vec<String>,
}

/// What remains of a take.
struct Remainder {
    take: Take,
    silenced_ms: Vec<Range<u32>>,
    /// The original index of each remaining frame.
    frame_indices: Vec<usize>,
}

impl Takes {
    /// Removes what `selection` covers from the takes of `bot`.
    pub(crate) fn erase(
        &self,
        bot: &BotId,
        selection: &Selection,
        mode: Mode,
    ) -> Result<TakeChanges, Error> {
        let mut changes = TakeChanges::default();
        for name in self.names()? {
            let take = self.load(&name).ok();
            let owner = take.as_ref().map(|it| it.bot.clone()).or_else(|| self.salvage_bot(&name));
            let list = match take {
                _ if owner.as_ref().is_some_and(|owner| owner != bot) => continue,
                _ if owner.is_some() && selection.range == Some(Span::ALWAYS) => {
                    &mut changes.deleted
                }
                None => &mut changes.unreadable,
                Some(take) if take.runs.is_none() && selection.overlaps(take.span()) => {
                    &mut changes.deleted
                }
                Some(take) => match Remainder::compute(take, selection) {
                    None => continue,
                    Some(remainder) if remainder.is_empty() => &mut changes.deleted,
                    Some(_) if mode == Mode::Preview => &mut changes.trimmed,
                    Some(remainder) => match self.read_remainder(&name, &remainder) {
                        Ok((audio, frames)) => {
                            self.replace(&name, &remainder.take, &audio, &frames)?;
                            &mut changes.trimmed
                        }
                        Err(_) => &mut changes.unreadable,
                    },
                },
            };
            list.push(name.to_string());
            if mode == Mode::Commit && changes.deleted.last() == Some(&name.to_string()) {
                self.delete(&name)?;
            }
        }
        Ok(changes)
    }

    /// Returns the bot that a damaged description names, if that part of it is intact.
    fn salvage_bot(&self, name: &TakeName) -> Option<BotId> {
        let bytes = fs::read(self.0.join(name).join(DESCRIPTION)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        regex!(r#""bot"\s*:\s*"([^"]+)""#).captures(&text)?[1].to_string().try_into().ok()
    }

    fn read_remainder(
        &self,
        name: &TakeName,
        remainder: &Remainder,
    ) -> Result<(Vec<f32>, Vec<Vec<u8>>), Error> {
        let mut audio = self.audio(name)?;
        for Range { start, end } in &remainder.silenced_ms {
            let [start, end] = [start, end].map(|ms| samples_in(*ms).min(audio.len()));
            audio[start..end].fill(0.0);
        }
        let frames = remainder.frame_indices.iter().map(|index| self.frame(name, *index));
        Ok((audio, frames.collect::<Result<_, _>>()?))
    }
}

impl Remainder {
    /// Returns `None` if `selection` covers nothing of `original`.
    fn compute(original: Take, selection: &Selection) -> Option<Self> {
        let (mut take, mut silenced_ms) = (original.clone(), Vec::new());
        if let (Some(runs), Some(range)) = (&mut take.runs, selection.range) {
            for run in runs.iter().filter(|run| selection.overlaps(run.get_span())) {
                // A run's length is rounded down to whole milliseconds.
                silenced_ms.push(run.to_ms(range.start)..run.to_ms(range.end) + 1);
            }
            runs.retain(|run| run.started_at < range.start || range.end < run.ended_at);
        }
        let mut keep_phrase = |Phrase { text, start_ms, end_ms }: &mut Phrase| {
            let start = original.get_time_at(*start_ms);
            let span = Span { start, end: start.after(end_ms.saturating_sub(*start_ms)) };
            let is_erased = selection.overlaps(span) || selection.item_spans.contains(&span);
            if is_erased || selection.redact_speech(text, None) {
                let start_ms = start_ms.saturating_sub(PHRASE_PADDING_MS);
                silenced_ms.push(start_ms..end_ms.saturating_add(PHRASE_PADDING_MS).max(start_ms));
            }
            !is_erased
        };
        take.heard.retain_mut(|line| keep_phrase(&mut line.phrase));
        take.truth.iter_mut().for_each(|truth| truth.retain_mut(&mut keep_phrase));
        take.snapshots.retain_mut(|it| {
            selection.redact_quote(&mut it.quote, it.utterance_id.as_ref()) != Outcome::Deleted
        });
        let frames = original.frames.iter().copied().enumerate();
        let frame_indices;
        (frame_indices, take.frames) = frames
            .filter(|(_, ms)| !selection.overlaps(Span::at(original.get_time_at(*ms))))
            .unzip();
        let is_changed = !silenced_ms.is_empty()
            || take.snapshots != original.snapshots
            || take.frames != original.frames;
        is_changed.then_some(Self { take, silenced_ms, frame_indices })
    }

    fn is_empty(&self) -> bool {
        let Take { runs, heard, snapshots, frames, .. } = &self.take;
        let has_audio = runs.as_ref().is_none_or(|runs| !runs.is_empty());
        !has_audio && heard.is_empty() && snapshots.is_empty() && frames.is_empty()
    }
}

impl Take {
    /// Returns when the audio at `ms` was recorded.
    fn get_time_at(&self, ms: u32) -> Time {
        let mut runs = self.runs.iter().flatten();
        match runs.find(|run| (run.start_ms..=run.to_ms(run.ended_at)).contains(&ms)) {
            Some(run) => run.started_at.after(ms - run.start_ms),
            None => self.started_at.after(ms),
        }
    }
}

impl AudioRun {
    fn get_span(&self) -> Span {
        Span { start: self.started_at, end: self.ended_at }
    }

    /// Returns the position in the take of `time`, or of the run's nearer end.
    fn to_ms(self, time: Time) -> u32 {
        self.start_ms.saturating_add(time.min(self.ended_at).since(self.started_at))
    }
}
