use serde::{Deserialize, Serialize};
use vocabulary::{SessionId, Time};

use crate::{Brain, Effect, Kind, Output, history::History, quiet::Quiet, timers::Timers};

/// What a bot keeps across restarts. Users' data folders hold it as JSON, so a change of shape
/// needs a default or a migration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Kept {
    pub(crate) session: Option<Session>,
    pub(crate) timers: Timers,
    pub(crate) quiet: Option<Quiet>,
    pub(crate) had_device: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Session {
    pub id: SessionId,
    pub active_at: Time,
    pub history: History,
}

impl Kept {
    /// Follows a clock that was set back, so that whatever runs out has as long left as it had.
    pub fn set_back(&mut self, ms: i64) {
        self.timers.set_back(ms);
        self.quiet.iter_mut().for_each(|quiet| quiet.set_back(ms));
        self.session.iter_mut().for_each(|session| session.active_at.0 -= ms);
    }

    /// Where the voice goes with no speaker connected.
    pub(crate) fn unattended_output(&self) -> Output {
        if self.had_device { Output::Offline } else { Output::Virtual }
    }
}

impl Brain {
    /// The current session, started if there is none.
    pub(crate) fn session(&mut self) -> &mut Session {
        let cx = &mut self.cx;
        self.kept.session.get_or_insert_with(|| {
            let id = SessionId::new(cx.boot, cx.serial());
            cx.note(Kind::SessionStart { session_id: id.clone() });
            cx.perform(Effect::Keep);
            Session { id, active_at: cx.now(), history: History::default() }
        })
    }

    pub(crate) fn end_session(&mut self, reason: &str) {
        if let Some(session) = self.kept.session.take() {
            self.cx.note(Kind::SessionEnd { session_id: session.id, reason: reason.into() });
            self.cx.perform(Effect::Keep);
        }
    }

    pub(crate) fn expire_session(&mut self) {
        if let Some(session) = &self.kept.session
            && self.rules.session_minutes > 0
            && self.turn.is_none()
            && self.cx.reached(session.active_at.after(self.rules.session_minutes * 60_000))
        {
            self.end_session("no turn for CONV_SESSION_MINUTES");
        }
    }
}
