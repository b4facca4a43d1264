use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use vocabulary::{Quote, SessionId, Time, TurnId, Usage, UtteranceId};

use crate::{Cause, Judgement, Mode, Output, Report};

/// One mark on the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub utterance_id: Option<UtteranceId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(flatten)]
    pub kind: Kind,
}

/// How something was injected. Real input has no `via`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    DebugApi,
    /// The text box of a face.
    #[serde(rename = "phone:turn-request")]
    Phone,
}

/// What happened, with the details that go with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Kind {
    #[serde(rename_all = "camelCase")]
    Onset {
        started_at: Time,
    },
    #[serde(rename_all = "camelCase")]
    Transcript {
        started_at: Time,
        ended_at: Time,
        confidence: f32,
        voiced_ms: Option<u32>,
        /// How much it sounded like the word "stop".
        stop_score: f32,
    },
    MicSilent,
    /// The user of a face page muted or unmuted its microphone.
    MicMuted {
        on: bool,
    },
    Verdict(Judgement),
    BargeHold,
    BargeSilence {
        why: String,
    },
    BargeResume {
        why: String,
    },
    BargeStop,
    BargeYield,
    Mode {
        mode: Mode,
        reason: String,
    },
    Touch {
        name: Touch,
    },
    Quiet {
        on: bool,
        until: Option<Time>,
        reason: String,
    },
    #[serde(rename_all = "camelCase")]
    SessionStart {
        session_id: SessionId,
    },
    #[serde(rename_all = "camelCase")]
    SessionEnd {
        session_id: SessionId,
        reason: String,
    },
    /// A thought, or something to say, was accepted and will run when it can.
    Planned {
        cause: Cause,
    },
    Refused {
        cause: Cause,
        why: String,
    },
    DraftStart,
    DraftDiscard,
    TurnOpen {
        cause: Cause,
    },
    TurnEnd(Report),
    Request {
        step: u32,
        attempt: u32,
    },
    FirstToken {
        step: u32,
    },
    Answered {
        step: u32,
        usage: Option<Usage>,
    },
    ToolCall {
        name: String,
        arguments: Value,
    },
    ToolResult {
        name: String,
    },
    PlaybackStart,
    /// A piece of the reply is due to be played at this time.
    #[serde(rename_all = "camelCase")]
    Piece {
        started_at: Time,
        ended_at: Time,
    },
    PlaybackHold {
        on: bool,
    },
    PlaybackEnd,
    PeerJoined {
        output: Output,
    },
    PeerLost,
    PeerHello {
        peer: String,
        roles: Vec<String>,
    },
    PeerGone {
        peer: String,
        why: String,
    },
    PeerCommand {
        peer: String,
        name: String,
        arguments: Value,
    },
    Face {
        expression: String,
    },
    FaceShown {
        expression: String,
    },
    /// Its text is the gesture's name, if it is one.
    #[serde(rename_all = "camelCase")]
    BodyMove {
        holder: String,
        targets: BTreeMap<String, f64>,
        clamped: Vec<String>,
        duration_ms: u32,
    },
    BodyRefused {
        holder: String,
        why: String,
    },
    BodyStop {
        why: String,
    },
    BodyEstop {
        on: bool,
    },
    BodyFault {
        fault: String,
        message: String,
    },
    BodyRecovered,
    BodyGuard {
        guard: String,
        tripped: bool,
        why: String,
    },
    /// A guard has changed sensors, because one `failed` or a better one is back.
    BodySensor {
        guard: String,
        failed: Option<String>,
        using: Option<String>,
    },
    Memory {
        act: Act,
        quotes: Vec<Quote>,
        /// The snapshots that the summarizer was given.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        offered: Option<u32>,
    },
    /// A model was shown a picture from a camera.
    #[serde(rename_all = "camelCase")]
    Picture {
        peer: String,
        taken_at: Time,
    },
    Capture {
        on: bool,
    },
    Erased,
    ConfigChange {
        keys: Vec<String>,
    },
    /// An engine failed, and the second choice took over.
    Fallback {
        source: Fault,
        why: String,
    },
    /// The engines were busy with more urgent work, so an interim transcript was never made.
    #[serde(rename_all = "camelCase")]
    Shed {
        waited_ms: u32,
    },
    JournalGap,
    /// Stands in for a stored event that cannot be parsed. The stored row is left as it is.
    Unreadable {
        error: String,
    },
    Error {
        source: Fault,
        message: String,
    },
}

/// How someone got the bot's attention, or let it go, without speaking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Touch {
    Tap,
    Palm,
    Summon,
    TalkButton,
    FaceArrival,
    FaceLeft,
}

/// What was done with the quotes of a [`Kind::Memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Act {
    /// They entered the ring, by injection or from the enricher.
    Snapshot,
    /// The summarizer kept them.
    Summary,
    Remember,
    /// Has no quotes.
    Forget,
    /// A turn's model was given them.
    Grounding,
}

/// The part that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Stt,
    Llm,
    Tts,
    Watchdog,
    Peer,
    /// An MCP server.
    Mcp,
    Memory,
}

impl From<Kind> for Event {
    fn from(kind: Kind) -> Self {
        Self { via: None, utterance_id: None, turn_id: None, text: None, kind }
    }
}

impl Event {
    pub fn quotes(&self) -> &[Quote] {
        if let Kind::Memory { quotes, .. } = &self.kind { quotes } else { &[] }
    }

    /// Quotes change no decision, so a journal without some of them still replays.
    pub fn retain_quotes(&mut self, keep: impl Fn(Act, &Quote) -> bool) {
        if let Kind::Memory { act, quotes, .. } = &mut self.kind {
            quotes.retain(|quote| keep(*act, quote));
        }
    }

    pub(crate) fn via(self, via: Option<Via>) -> Self {
        Self { via, ..self }
    }

    pub(crate) fn utterance(self, id: &UtteranceId) -> Self {
        Self { utterance_id: Some(id.clone()), ..self }
    }

    pub(crate) fn turn(self, id: &TurnId) -> Self {
        Self { turn_id: Some(id.clone()), ..self }
    }

    pub(crate) fn text(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }
}
