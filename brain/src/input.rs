use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{
    Activity, ChatEvent, Message, PieceId, Recognition, RequestId, Span, Time, ToolSpec, TurnId,
    UtteranceId,
};

use crate::{Event, Recital, Rules, Via};

/// Anything that the brain can learn. The journal keeps each one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Input {
    /// The deadline has come.
    Tick,
    Rules(Box<Rules>),
    Abilities(Abilities),
    /// What the bot senses, for the turns that follow.
    Grounding(Option<String>),
    /// Live voice activity.
    Voice {
        utterance: UtteranceId,
        activity: Activity,
        origin: Origin,
    },
    /// The answer to [`Effect::Transcribe`](crate::Effect::Transcribe).
    Transcript {
        utterance: UtteranceId,
        revision: u32,
        result: Result<Recognition, String>,
    },
    /// The probability that the audio during `span` is the word "stop". It is measured only while
    /// the body moves.
    StopKeyword {
        span: Span,
        score: f32,
    },
    /// An utterance from a recording, already cut out and transcribed.
    Recorded(Utterance),
    /// Text to be judged as if a microphone had heard it.
    Hear(Typed),
    /// Text addressed to the bot, which takes the floor from whatever has it.
    Say(Typed),
    Control {
        control: Control,
        via: Option<Via>,
    },
    /// Part of the answer to [`Effect::Ask`](crate::Effect::Ask).
    Model {
        request: RequestId,
        event: ChatEvent,
    },
    /// The answer to [`Effect::Call`](crate::Effect::Call).
    ToolResult {
        request: RequestId,
        text: String,
    },
    /// The answer to [`Effect::Synthesize`](crate::Effect::Synthesize): the audio's milliseconds.
    Synthesized {
        piece: PieceId,
        result: Result<u32, String>,
    },
    /// Something for the timeline that changes no decision.
    Note(Event),
}

/// What the runtime can do for a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Abilities {
    /// Beside the brain's own.
    pub tools: Arc<Vec<ToolSpec>>,
    /// Follows the persona in the system prompt.
    pub guide: Option<String>,
}

impl Input {
    /// Whether a turn or a draft may follow from it.
    pub fn may_ask(&self) -> bool {
        match self {
            Self::Voice { activity, .. } => matches!(activity, Activity::Onset { .. }),
            Self::Control { control, .. } => matches!(control, Control::Think { .. }),
            input => matches!(input, Self::Recorded(_) | Self::Hear(_) | Self::Say(_)),
        }
    }
}

/// A command from a person, a peer or the debug API that is not speech.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Control {
    Tap,
    Palm,
    /// A device was woken by its own wake word or button. It is a tap that never closes the window.
    Summon,
    /// A hold-to-talk button. While it is held, no speech ends and no reply plays.
    Talk {
        held: bool,
    },
    FaceArrived,
    FaceLeft,
    /// A voice onset with no audio behind it.
    Sound,
    /// The robot began to say something of its own, such as a chime or a recorded prompt.
    PlaybackStarted,
    PlaybackEnded,
    /// Pause or resume playback.
    Hold {
        on: bool,
    },
    Quiet {
        on: bool,
        minutes: Option<f64>,
    },
    /// Quiet hours began and last `until`, or were called off.
    QuietHours {
        until: Option<Time>,
    },
    /// Replies are suppressed while a capture records.
    Capture {
        on: bool,
    },
    Moving {
        on: bool,
    },
    /// The body looks about by itself, now and then.
    Idling {
        on: bool,
    },
    /// A speaker connected, and is now the output.
    Joined {
        output: Output,
    },
    Lost,
    Think {
        text: Option<String>,
    },
    Speak {
        text: String,
    },
    Replay(Recital),
    EndSession,
    /// Removes `turns` from history, and replaces the messages of the `rewritten` ones. A running
    /// turn that is among `turns` never enters history.
    Forget {
        turns: Vec<TurnId>,
        #[serde(default)]
        rewritten: BTreeMap<TurnId, Vec<Message>>,
    },
    /// Removes the labels of timers set during `spans`. Work in progress and played text are
    /// dropped if they date from `spans` or `reply_spans`.
    Erase {
        spans: Vec<Span>,
        #[serde(default)]
        reply_spans: Vec<Span>,
    },
    /// The station is stopping.
    Shutdown,
}

/// Where the voice goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    Device,
    /// The bot never had a device, and speaks into a silent speaker in real time.
    Virtual,
    Offline,
}

/// How speech came in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// Addressed whatever the windows say, as if a tap came with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tapped: bool,
}

/// Speech, ready to be judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Utterance {
    pub id: UtteranceId,
    pub origin: Origin,
    pub span: Span,
    /// `None` for typed text, which has no audio.
    pub voiced_ms: Option<u32>,
    /// Empty if the audio was not worth transcribing.
    pub heard: Recognition,
}

/// Injected text that stands for speech.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Typed {
    pub id: UtteranceId,
    pub via: Via,
    pub text: String,
    pub confidence: f32,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
}
