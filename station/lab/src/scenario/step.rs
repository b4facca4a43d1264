use std::{collections::BTreeMap, path::PathBuf};

use brain::Control;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;
use vocabulary::{Recognition, Time};

use super::{Changes, Expect, Many, Millis, Never, Short, Words, form::Shorthand, is_default};

/// One thing that happens, or one check.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    /// Addressed speech, which takes the floor.
    Say(String),
    /// A transcript, judged as a microphone's is.
    Hear(Short<Hear>),
    /// Someone speaks into the microphone. The step lasts until that has been judged.
    Voice(Short<Voice>),
    /// A recording plays into the microphone. Its path starts at the scenario's folder.
    Audio(PathBuf),
    Tap,
    Palm,
    FaceArrival,
    FaceLeft,
    /// A voice onset with no audio behind it.
    Vad,
    /// The robot begins to play something of its own.
    TtsStart,
    TtsEnd,
    /// Pause or resume playback.
    Hold(bool),
    Quiet(Quiet),
    /// A self-started turn about this.
    Think(String),
    /// The bot says exactly this, with no model.
    Speak(String),
    EndSession,
    /// Change settings.
    Set(#[schemars(with = "BTreeMap<String, Value>")] Changes),
    /// The model's answer to the request that is waiting, or else to the next.
    Reply(Short<Reply>),
    /// Attach a mock device, in place of any earlier one.
    Mock(Short<Mock>),
    /// Cut the mock device's link.
    Unplug,
    /// Move joints to these degrees, as the console does.
    Move(BTreeMap<String, f64>),
    Gesture(String),
    /// Call one of the device's tools, with no model.
    Command(Short<Call>),
    Estop(bool),
    /// Clear the body's fault.
    Recover,
    Wait(Millis),
    /// What must happen next, in this order.
    Expect(Many<Short<Expect>>),
    Never(Many<Short<Never>>),
    /// The step before must be refused, with these words in the reason.
    Refused(Words),
    Repeat(Repeat),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hear {
    pub text: String,
    /// From 0 to 1. By default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// How long ago the speech ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ago: Option<Millis>,
    /// How long it lasted.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    pub length: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Voice {
    /// With none, it is a hum.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    /// What the simulated recogniser reports. By default 0.9.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// How long a hum or simulated speech lasts.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    pub length: Option<Millis>,
    /// Whether it is addressed to the bot, as with `debug/audio?tap=true`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tap: bool,
}

/// On, off, or on for so long.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "quiet takes true, false, or a time such as 10min")]
pub(crate) enum Quiet {
    On(bool),
    For(Millis),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reply {
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    /// Tools that it calls after the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Many<Short<Call>>>,
    /// How it goes wrong after the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail: Option<Fail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fail {
    /// As with a 429 or a 500: asking again may help.
    Temporary,
    /// As with a 400 or a 401.
    Permanent,
    /// Nothing more comes.
    Hang,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Call {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mock {
    /// desk, rover, aircraft, or a TOML file.
    pub profile: String,
    /// clear, obstacle_50, stall, sensor_fail, or a TOML file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Repeat {
    pub times: usize,
    #[schemars(with = "Vec<Step>")]
    pub steps: Vec<Spanned<Step>>,
}

macro_rules! shorthand {
    ($($type:ident { $main:ident $(, $other:ident: $usual:expr)* })+) => {$(
        impl Shorthand for $type {
            fn from_text(text: &str) -> Result<Self, String> {
                Ok(Self { $main: text.into(), $($other: $usual),* })
            }

            fn main_text(&self) -> Option<String> {
                Some(self.$main.clone())
            }
        }
    )+};
}

shorthand! {
    Hear { text, confidence: None, ago: None, length: None }
    Voice { text, confidence: None, length: None, tap: false }
    Reply { text, call: None, fail: None }
    Call { name, with: Map::new() }
    Mock { profile, scenario: None }
}

impl Hear {
    pub fn confidence(&self) -> f32 {
        self.confidence.unwrap_or(1.0) as f32
    }

    /// When the speech began and ended, where the step says.
    pub fn times(&self, now: Time) -> [Option<Time>; 2] {
        let end = self.ago.map(|ago| now.before(ago.0));
        [self.length.map(|length| end.unwrap_or(now).before(length.0)), end]
    }
}

impl Voice {
    pub fn recognition(&self) -> Recognition {
        let (text, confidence) = (self.text.clone(), self.confidence.unwrap_or(0.9) as f32);
        Recognition { text, confidence, finished: 0.9, stop_score: 0.0 }
    }

    pub fn millis(&self) -> u32 {
        let usual = (self.text.len() as u32 * world::MS_PER_LETTER).max(300);
        self.length.map_or(usual, |length| length.0)
    }
}

impl Quiet {
    pub fn on_and_minutes(self) -> (bool, Option<f64>) {
        match self {
            Self::On(on) => (on, None),
            Self::For(length) => (true, Some(f64::from(length.0) / 60_000.0)),
        }
    }
}

impl Step {
    /// Whether it does something to the bot, after which earlier events no longer count.
    pub fn is_input(&self) -> bool {
        use Step::{Expect, Never, Refused, Repeat, Reply, Wait};
        !matches!(self, Reply(_) | Wait(_) | Expect(_) | Never(_) | Refused(_) | Repeat(_))
    }

    /// The brain's input, for the steps that are no more than one.
    pub fn control(&self) -> Option<Control> {
        Some(match self {
            Self::Tap => Control::Tap,
            Self::Palm => Control::Palm,
            Self::FaceArrival => Control::FaceArrived,
            Self::FaceLeft => Control::FaceLeft,
            Self::Vad => Control::Sound,
            Self::TtsStart => Control::PlaybackStarted,
            Self::TtsEnd => Control::PlaybackEnded,
            Self::Hold(on) => Control::Hold { on: *on },
            Self::Quiet(quiet) => {
                let (on, minutes) = quiet.on_and_minutes();
                Control::Quiet { on, minutes }
            }
            Self::Think(text) => {
                Control::Think { text: Some(text.clone()).filter(|text| !text.trim().is_empty()) }
            }
            Self::Speak(text) => Control::Speak { text: text.clone() },
            Self::EndSession => Control::EndSession,
            _ => return None,
        })
    }
}
