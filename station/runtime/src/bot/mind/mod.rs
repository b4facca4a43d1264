//! What a bot notices, remembers and sees.

mod enricher;
mod memories;
mod ring;
mod sight;
mod summary;
mod tools;

use std::sync::Arc;

use brain::{Act, Event, Kind};
use vocabulary::{Quote, Time};

pub use self::{sight::Picture, summary::Summarized};
pub(super) use self::{sight::Sight, tools::TOOL_NAMES};

#[derive(Default)]
pub(super) struct Mind {
    pub sight: Sight,
    /// When the summarizer will next run, if there is anything new.
    pub summary_due: Option<Time>,
    /// The latest transcript of real audio, whose verdict is the next event.
    transcript: Option<Event>,
    /// Its clip, if the enricher may want it.
    clip: Option<Arc<[u8]>>,
    moved_at: Time,
}

pub(super) fn memory_event(act: Act, quotes: Vec<Quote>) -> Event {
    Kind::Memory { act, quotes, offered: None }.into()
}
