//! A recorded turn played again, with no model.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Time, ToolCall, TurnId};

use super::{Cause, Turn, model::Work};
use crate::context::Context;

/// What a turn's model wrote, and what its tools answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recital {
    /// Each step's text, with its cues, and the calls that followed it.
    pub steps: VecDeque<(String, Vec<ToolCall>)>,
    /// One for each call, in order. `None` is a call that is to be made again.
    pub results: VecDeque<Option<String>>,
}

impl Turn {
    pub fn reciting(id: TurnId, recital: Recital, now: Time) -> Self {
        Self { recital: Some(recital), ..Self::new(id, Cause::Replay, Work::first(now), now) }
    }

    /// Takes the next step from the record, in place of asking for it.
    pub(super) fn recite(&mut self, cx: &mut Context) {
        if let (Some(recital), Work::Due { .. }) = (&mut self.recital, self.work) {
            let (text, calls) = recital.steps.pop_front().unwrap_or_default();
            self.finish_step(cx, &text, &calls);
        }
    }

    /// What the call that is starting answered the first time, if it is not to be made again.
    pub fn recorded_result(&mut self) -> Option<String> {
        self.recital.as_mut()?.results.pop_front().unwrap_or(Some(String::new()))
    }
}
