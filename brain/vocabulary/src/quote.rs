use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Span, Time};

/// Something noticed or remembered, with the time that it comes from. Erasing any of that time
/// erases it too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Quote {
    pub kind: QuoteKind,
    pub text: String,
    pub who: Option<String>,
    pub started_at: Time,
    pub ended_at: Time,
    /// Whether it comes from speech or sound that was not meant for the bot.
    pub overheard: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum QuoteKind {
    Speech,
    /// A sound with no words, or what the enricher made of a clip.
    Sound,
    /// A picture from a camera.
    Frame,
    Motion,
    /// A line of the summary.
    Summary,
    Memory,
}

impl Quote {
    pub fn new(kind: QuoteKind, text: impl Into<String>, span: Span) -> Self {
        let (started_at, ended_at) = (span.start, span.end);
        Self { kind, text: text.into(), who: None, started_at, ended_at, overheard: false }
    }

    pub fn span(&self) -> Span {
        Span { start: self.started_at, end: self.ended_at }
    }
}
