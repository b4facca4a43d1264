//! Each event's lane, and the `type` that queries and patterns know it by.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{PartialSchema, ToSchema};
use vocabulary::get_serialized_name;

use crate::{Act, Fault, Judgement, Kind, Mode, Touch, Verdict};

/// A row of the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    Microphone,
    Verdict,
    Mode,
    Model,
    Tool,
    Voice,
    Face,
    Body,
    Memory,
    System,
}

/// Makes both the labelling and the list of labels from one table, so that they cannot disagree.
/// A row that ends in `+ field: Type` has the field's value on the end of its label.
macro_rules! labels {
    ($($kind:pat => $lane:ident $start:literal $(+ $field:ident: $type:ty)?,)+) => {
        impl Kind {
            pub fn label(&self) -> (Lane, String) {
                match self {
                    $($kind => (Lane::$lane, String::from($start) $(+ &get_serialized_name($field))?),)+
                }
            }

            /// Every label, lane by lane. A final `*` stands for any text.
            pub fn labels() -> Vec<(Lane, String)> {
                [$(family(Lane::$lane, $start, &[$(list_serialized_names::<$type>())?]),)+].concat()
            }
        }
    };
}

labels! {
    Kind::Onset { .. } => Microphone "vad:onset",
    Kind::Transcript { .. } => Microphone "stt:final",
    Kind::MicSilent => Microphone "mic:silent",
    Kind::MicMuted { on: true } => Microphone "mic:muted",
    Kind::MicMuted { on: false } => Microphone "mic:unmuted",
    Kind::Verdict(Judgement { verdict, .. }) => Verdict "" + verdict: Verdict,
    Kind::Mode { mode, .. } => Mode "conv:" + mode: Mode,
    Kind::Touch { name } => Mode "input:" + name: Touch,
    Kind::Capture { on: true } => Mode "capture:start",
    Kind::Capture { on: false } => Mode "capture:stop",
    Kind::Quiet { on: true, .. } => Mode "quiet:on",
    Kind::Quiet { on: false, .. } => Mode "quiet:off",
    Kind::SessionStart { .. } => Mode "session:start",
    Kind::SessionEnd { .. } => Mode "session:end",
    Kind::Planned { .. } => Model "agenda:add",
    Kind::Refused { .. } => Model "agenda:refuse",
    Kind::DraftStart => Model "draft:start",
    Kind::DraftDiscard => Model "draft:discard",
    Kind::TurnOpen { .. } => Model "turn:open",
    Kind::TurnEnd(_) => Model "turn:end",
    Kind::Request { .. } => Model "llm:request",
    Kind::FirstToken { .. } => Model "llm:first-token",
    Kind::Answered { .. } => Model "llm:done",
    Kind::Picture { .. } => Tool "tool:picture",
    Kind::ToolCall { .. } => Tool "tool:call",
    Kind::ToolResult { .. } => Tool "tool:result",
    Kind::BargeHold => Voice "barge:hold",
    Kind::BargeSilence { .. } => Voice "barge:silence",
    Kind::BargeResume { .. } => Voice "barge:resume",
    Kind::BargeStop => Voice "barge:stop",
    Kind::BargeYield => Voice "barge:yield",
    Kind::PlaybackStart => Voice "tts:start",
    Kind::Piece { .. } => Voice "tts:piece",
    Kind::PlaybackHold { on: true } => Voice "tts:hold",
    Kind::PlaybackHold { on: false } => Voice "tts:release",
    Kind::PlaybackEnd => Voice "tts:end",
    Kind::Face { expression } => Face "face:" + expression: String,
    Kind::FaceShown { .. } => Face "face:shown",
    Kind::BodyMove { .. } => Body "body:move",
    Kind::BodyRefused { .. } => Body "body:refused",
    Kind::BodyStop { .. } => Body "body:stop",
    Kind::BodyEstop { on: true } => Body "body:estop",
    Kind::BodyEstop { on: false } => Body "body:release",
    Kind::BodyFault { .. } => Body "body:fault",
    Kind::BodyRecovered => Body "body:recovered",
    Kind::BodyGuard { tripped: true, .. } => Body "body:blocked",
    Kind::BodyGuard { tripped: false, .. } => Body "body:clear",
    Kind::BodySensor { failed: Some(_), .. } => Body "body:sensor-fault",
    Kind::BodySensor { failed: None, .. } => Body "body:sensor-back",
    Kind::PeerCommand { .. } => Body "body:command",
    Kind::Memory { act, .. } => Memory "memory:" + act: Act,
    Kind::Erased => System "journal:erased",
    Kind::PeerJoined { .. } | Kind::PeerHello { .. } => System "peer:joined",
    Kind::PeerLost | Kind::PeerGone { .. } => System "peer:lost",
    Kind::ConfigChange { .. } => System "config:change",
    Kind::Shed { .. } => System "load:shed",
    Kind::JournalGap => System "journal:gap",
    Kind::Unreadable { .. } => System "journal:unreadable",
    Kind::Fallback { source, .. } => System "fallback:" + source: Fault,
    Kind::Error { source, .. } => System "error:" + source: Fault,
}

fn family(lane: Lane, start: &str, ends: &[Vec<String>]) -> Vec<(Lane, String)> {
    match ends {
        [ends] => ends.iter().map(|end| (lane, format!("{start}{end}"))).collect(),
        _ => vec![(lane, start.into())],
    }
}

fn list_serialized_names<T: PartialSchema>() -> Vec<String> {
    serde_json::from_value(json!(T::schema())["enum"].take()).unwrap_or_else(|_| vec!["*".into()])
}
