use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Span, Time};

use crate::spans::{MEMORY_ITEMS, MEMORY_MS};

/// The windows in which speech is addressed to the bot, present and recent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attention {
    current: Option<Window>,
    past: VecDeque<Window>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub opener: Opener,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Opener {
    Tap,
    Palm,
    Wake,
    Face,
    /// "Wait" ended a reply.
    Pause,
    /// A person's turn is running.
    Turn,
    Followup,
}

impl Opener {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tap => "tap",
            Self::Palm => "palm",
            Self::Wake => "wake",
            Self::Face => "face",
            Self::Pause => "pause",
            Self::Turn => "turn",
            Self::Followup => "follow-up",
        }
    }

    /// Whether the window opened with nobody asking for it, so that a television could use it.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Turn | Self::Followup)
    }
}

impl Attention {
    /// The latest window, until it is closed. It may have run out.
    pub fn current(&self) -> Option<Window> {
        self.current
    }

    pub fn open(&mut self, now: Time, opener: Opener, until: Time) {
        self.close(now);
        self.current = Some(Window { opener, span: Span { start: now, end: until } });
    }

    pub fn close(&mut self, now: Time) {
        if let Some(mut window) = self.current.take() {
            window.span.end = window.span.end.min(now);
            self.past.push_back(window);
            self.past.retain(|window| now.since(window.span.end) < MEMORY_MS);
            self.past.drain(..self.past.len().saturating_sub(MEMORY_ITEMS));
        }
    }

    /// The window that addresses speech which `began` then.
    pub fn covering(&self, began: Time, grace_ms: u32) -> Option<Window> {
        self.newest_first().find(|window| {
            let touched = matches!(window.opener, Opener::Tap | Opener::Palm);
            let start = window.span.start.before(if touched { grace_ms } else { 0 });
            Span { start, end: window.span.end }.contains(began)
        })
    }

    /// The last window to open before `at`.
    pub fn last_before(&self, at: Time) -> Option<Window> {
        self.newest_first().find(|window| window.span.start <= at)
    }

    fn newest_first(&self) -> impl Iterator<Item = Window> {
        self.current.into_iter().chain(self.past.iter().rev().copied())
    }
}
