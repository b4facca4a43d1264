//! The mode, and what the brain tells others about itself.

use std::mem;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{SessionId, Time, TurnId};

use crate::{Brain, Kind, Output, attention::Opener};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Idle,
    Listening,
    Thinking,
    Speaking,
    Followup,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    pub mode: Mode,
    pub quiet: bool,
    pub session_id: Option<SessionId>,
    pub turn_id: Option<TurnId>,
    /// When the listening or follow-up window closes.
    pub window_until: Option<Time>,
    pub ms_to_expiry: Option<u32>,
    /// Utterances waiting for the turn to settle.
    pub queued: usize,
    pub output: Output,
}

/// Whether speech that began now would be taken as addressed.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Listening {
    pub listening: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
pub struct QuietState {
    pub quiet: bool,
    /// Null when not quiet, or quiet until told otherwise.
    pub until: Option<Time>,
}

impl Brain {
    pub fn conversation(&self, now: Time) -> Conversation {
        let timed = self.attention.current().filter(|window| window.opener != Opener::Turn);
        let window_until = timed.map(|window| window.span.end);
        Conversation {
            mode: self.mode,
            quiet: self.is_quiet(),
            session_id: self.kept.session.as_ref().map(|session| session.id.clone()),
            turn_id: self.turn.as_ref().map(|turn| turn.id.clone()),
            window_until,
            ms_to_expiry: window_until.map(|until| until.since(now)),
            queued: self.queue.len(),
            output: self.output,
        }
    }

    pub fn listening(&self, now: Time) -> Listening {
        let (listening, reason) = if let Some(gag) = self.gag() {
            (false, gag.why)
        } else if let Some(address) = self.address_at(now) {
            (true, address.why())
        } else {
            (false, format!("no window is open: tap, or say {:?}", self.rules.wake_name))
        };
        Listening { listening, reason }
    }

    /// Closes a window that has run out, once any speech that began in it has been judged.
    pub(crate) fn expire_window(&mut self) {
        if let Some(window) = self.attention.current()
            && window.opener != Opener::Turn
            && self.cx.reached(window.span.end)
            && !self.endpointer.open().any(|live| window.span.contains(live.started_at))
        {
            self.attention.close(self.cx.now());
            self.reason = format!("{} window ran out", window.opener.name());
        }
    }

    pub(crate) fn report_mode(&mut self) {
        let mode = match (&self.turn, self.attention.current()) {
            (Some(turn), _) if turn.spoke_at.is_some() => Mode::Speaking,
            (Some(_), _) => Mode::Thinking,
            (None, Some(window)) if window.opener == Opener::Followup => Mode::Followup,
            (None, Some(_)) => Mode::Listening,
            (None, None) => Mode::Idle,
        };
        if mem::replace(&mut self.mode, mode) != mode {
            self.mode_since = self.cx.now();
            let reason = if mode == Mode::Speaking { "playback began" } else { &self.reason };
            self.cx.note(Kind::Mode { mode, reason: reason.into() });
        }
        self.speaking.set(self.cx.now(), mode == Mode::Speaking);
    }
}
