use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Span, Time};

/// How long the past is remembered. It must exceed the longest utterance plus its transcription.
pub(crate) const MEMORY_MS: u32 = 120_000;
/// Bounds that memory under a flood of injections.
pub(crate) const MEMORY_ITEMS: usize = 64;

/// When something was recently going on, so that speech is judged by when it was spoken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spans {
    past: VecDeque<Span>,
    since: Option<Time>,
}

impl Spans {
    pub fn set(&mut self, now: Time, on: bool) {
        if on {
            self.since.get_or_insert(now);
        } else if let Some(start) = self.since.take() {
            self.past.push_back(Span { start, end: now });
            self.past.retain(|span| now.since(span.end) < MEMORY_MS);
            self.past.drain(..self.past.len().saturating_sub(MEMORY_ITEMS));
        }
    }

    /// Whether it is on now, and has been without a break since `at` or earlier.
    pub fn is_on_since(&self, at: Time) -> bool {
        self.since.is_some_and(|since| since <= at)
    }

    pub fn contains(&self, at: Time) -> bool {
        self.overlaps(Span { start: at, end: at })
    }

    pub fn overlaps(&self, other: Span) -> bool {
        self.since.is_some_and(|since| since <= other.end)
            || self.past.iter().any(|span| span.start <= other.end && other.start < span.end)
    }
}
