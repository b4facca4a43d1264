//! A stretch of one bot's past, taken out of the journal to be read, shared or run again.

mod anomalies;
mod bundle;
mod diagnosis;
mod echo;
mod excerpt;
mod exchange;
mod export;
mod holds;
mod markdown;
mod mcap;
mod overheard;
mod prompts;
mod rerun;
mod sequel;
mod ticket;
mod wake_name;
mod wording;

use std::{collections::BTreeMap, io};

use brain::Rules;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

pub use self::{
    anomalies::Anomaly,
    bundle::MAX_MIB,
    diagnosis::Diagnosis,
    export::{Depth, Wanted},
    holds::Holds,
    markdown::MARKDOWN_BYTES,
    prompts::Prompt,
    rerun::{Divergence, Replayed},
};
pub use crate::describe::{GateDescription, describe_gate};
use crate::{JournalError, Recorded, Segment, Step};

/// Serialized, this is the `json` format, which leaves out the segments and the clips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Incident {
    #[serde(flatten)]
    pub about: About,
    pub events: Vec<Recorded>,
    /// Unbroken runs of steps. A restart, a gap or a redaction starts a new one.
    #[serde(skip)]
    pub segments: Vec<Segment>,
    /// WAV files, by the `startedAt` of their utterances.
    #[serde(skip)]
    pub clips: BTreeMap<Time, Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = IncidentAbout)]
pub struct About {
    /// The version of the format.
    pub format: u32,
    /// The version of Station that exported it.
    pub version: String,
    pub bot: BotId,
    pub from: Time,
    pub to: Time,
    pub models: BTreeMap<String, String>,
    /// Those that are not at their defaults: the brain's as they were at `from`, and the others
    /// as they were at the export.
    pub settings: Map<String, Value>,
    /// Later changes to the brain's settings.
    pub changes: Vec<Change>,
    /// When the bot started or restarted.
    pub restarts: Vec<Time>,
    pub holds: Holds,
    pub anomalies: Vec<Anomaly>,
    /// The latest three that the model was given in the range.
    #[serde(default)]
    pub prompts: Vec<Prompt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = SettingChange)]
pub struct Change {
    pub at: Time,
    pub key: String,
    pub value: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum IncidentError {
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the range holds more than {0}: ask for a shorter one")]
    TooMuch(String),
    #[error("it is or expands to more than {MAX_MIB} MiB, which no bundle does")]
    TooLarge,
    #[error("it has more files or values than any bundle does")]
    TooIntricate,
    #[error("it is neither a bundle nor an MCAP export: export it with format=bundle")]
    Foreign,
    #[error("it is truncated or corrupt ({0}): copy or export it again")]
    Damaged(String),
    #[error("it has format {0}, from a newer Station: upgrade this one to read it")]
    Newer(u64),
    #[error("it has format {0}, which this version no longer reads: use the one that wrote it")]
    Older(u64),
}

impl About {
    /// The bot's `WAKE_NAME` as it was at `at`.
    fn get_wake_name(&self, at: Time) -> String {
        const KEY: &str = "WAKE_NAME";
        let change = self.changes.iter().rfind(|change| change.key == KEY && change.at <= at);
        let value = change.map(|change| &change.value).or(self.settings.get(KEY));
        value.and_then(Value::as_str).map_or_else(|| Rules::default().wake_name, String::from)
    }
}

impl Incident {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.segments.iter().flat_map(|segment| &segment.steps)
    }

    /// The time that others are given from, wherever people read them: that of the first event.
    fn zero(&self) -> Time {
        self.events.first().map_or(self.about.from, |first| first.at)
    }
}

/// A time as signed seconds from `zero`.
pub(crate) fn relative(at: Time, zero: Time) -> String {
    format!("{:+.3}", at.0.saturating_sub(zero.0) as f64 / 1000.0)
}
