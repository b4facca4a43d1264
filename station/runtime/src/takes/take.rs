use std::{fmt, path::Path};

use brain::{Brain, Effect, Input, Kept, Kind, Origin, Rules, Utterance, Verdict};
use memory::Snapshot;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use vocabulary::{BotId, Span, Time};

pub(super) const FORMAT: u32 = 1;
const MAX_NAME_CHARS: usize = 64;
/// File systems allow 255, and a take that is being replaced has a prefix.
const MAX_NAME_BYTES: usize = 250;

/// 1 to 64 letters, digits, spaces, `_` and `-`, so that it can be nothing but one folder's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(min_length = 1)]
pub struct TakeName(String);

/// A take's `take.json`. Times that end in `Ms` count from the start of its audio.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Take {
    pub format: u32,
    pub bot: BotId,
    /// Whether it is a capture, and not the recent past.
    pub captured: bool,
    pub started_at: Time,
    pub ended_at: Time,
    pub duration_ms: u32,
    /// The settings of hearing that were not at their defaults.
    pub settings: Map<String, Value>,
    /// What was heard at the time.
    pub heard: Vec<Line>,
    /// What was really said, if a person has corrected the transcript.
    pub truth: Option<Vec<Phrase>>,
    pub snapshots: Vec<Snapshot>,
    /// When each picture was taken, in milliseconds.
    pub frames: Vec<u32>,
    /// When each part of the audio was recorded. A take without this cannot be erased in part.
    #[serde(default)]
    pub runs: Option<Vec<AudioRun>>,
}

/// An unbroken part of a take's audio.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AudioRun {
    pub started_at: Time,
    pub ended_at: Time,
    pub start_ms: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Phrase {
    pub text: String,
    pub start_ms: u32,
    pub end_ms: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TakeLine)]
pub struct Line {
    #[serde(flatten)]
    pub phrase: Phrase,
    pub confidence: f32,
    /// The gate that would drop it even if it were addressed to a bot at rest.
    pub dropped: Option<Verdict>,
}

impl TryFrom<String> for TakeName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let (name, plain) = (name.trim(), |c: char| c.is_alphanumeric() || " _-".contains(c));
        if (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(plain) {
            return match name.len() {
                ..=MAX_NAME_BYTES => Ok(Self(name.into())),
                bytes => {
                    Err(format!("a take's name has at most {MAX_NAME_BYTES} bytes, not {bytes}"))
                }
            };
        }
        let name: String = name.chars().take(80).collect();
        Err(format!(
            "{name:?} is not a take's name: use 1 to {MAX_NAME_CHARS} letters, digits, spaces, _ and -"
        ))
    }
}

impl TakeName {
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.to_lowercase() == other.0.to_lowercase()
    }
}

impl AsRef<Path> for TakeName {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl fmt::Display for TakeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Take {
    pub fn span(&self) -> Span {
        Span { start: self.started_at, end: self.ended_at }
    }

    pub(super) fn read(text: &str) -> Result<Self, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        match json["format"].as_u64().filter(|&format| format > FORMAT.into()) {
            Some(format) => {
                Err(format!("it has format {format}, from a newer Station: upgrade this one"))
            }
            None => serde_json::from_value(json).map_err(|error| error.to_string()),
        }
    }

    pub(super) fn corrected(self, mut truth: Option<Vec<Phrase>>) -> Result<Self, String> {
        let phrases = truth.as_deref_mut().unwrap_or_default();
        phrases.sort_by_key(|phrase| phrase.start_ms);
        let misplaced = |it: &&Phrase| it.start_ms > it.end_ms || it.end_ms > self.duration_ms;
        match phrases.iter().find(misplaced) {
            Some(Phrase { start_ms, end_ms, .. }) => Err(format!(
                "a phrase cannot run from {start_ms} to {end_ms} ms: the take has {} ms",
                self.duration_ms
            )),
            None => Ok(Self { truth, ..self }),
        }
    }
}

impl Line {
    pub(super) fn new(utterance: Utterance, start_ms: u32, rules: &Rules) -> Self {
        let end_ms = start_ms + utterance.span.millis();
        let phrase = Phrase { text: utterance.heard.text.clone(), start_ms, end_ms };
        let (confidence, now) = (utterance.heard.confidence, utterance.span.end);
        let addressed = Utterance { origin: Origin { via: None, tapped: true }, ..utterance };
        let effects =
            Brain::new(now, rules.clone(), Kept::default()).handle(now, Input::Recorded(addressed));
        let verdict = effects.into_iter().find_map(|effect| match effect {
            Effect::Event(brain::Event { kind: Kind::Verdict(judged), .. }) => Some(judged.verdict),
            _ => None,
        });
        Self { phrase, confidence, dropped: verdict.filter(|verdict| !verdict.is_admitted()) }
    }
}
