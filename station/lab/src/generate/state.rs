//! The brain as a state machine. A state leaves out the times, the words and the history.

use std::{collections::BTreeSet, fmt};

use brain::{Cause, Event, Kind, Verdict};
use serde_json::json;
use vocabulary::TurnId;
use world::World;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct State {
    mode: String,
    /// Why the turn runs, if there is one.
    cause: Option<String>,
    quiet: bool,
    /// The foremost thing that is pending, or else whether speech is addressed, and why.
    detail: String,
}

/// What the events have told of a brain.
#[derive(Clone, Default)]
pub(super) struct Observer {
    turn: Option<Turn>,
    planned: BTreeSet<TurnId>,
    pub held: bool,
}

#[derive(Clone)]
struct Turn {
    cause: Cause,
    merges: u32,
    /// The last that it called.
    tool: Option<String>,
}

impl Observer {
    pub fn note(&mut self, Event { kind, turn_id, .. }: &Event) {
        match (kind, &mut self.turn) {
            (Kind::Planned { .. }, _) => self.planned.extend(turn_id.clone()),
            (Kind::TurnOpen { cause }, turn) => {
                self.planned.retain(|id| Some(id) != turn_id.as_ref());
                *turn = Some(Turn { cause: *cause, merges: 0, tool: None });
            }
            (Kind::TurnEnd(_), turn) => {
                let only_planned = turn_id.as_ref().is_some_and(|id| self.planned.remove(id));
                turn.take_if(|_| !only_planned);
            }
            (Kind::Verdict(judged), Some(turn)) if judged.verdict == Verdict::Merge => {
                turn.merges += 1;
            }
            (Kind::ToolCall { name, .. }, Some(turn)) => turn.tool = Some(name.clone()),
            (Kind::PlaybackHold { on }, _) => self.held = *on,
            _ => {}
        }
    }

    pub fn state(&self, world: &World) -> State {
        let (conversation, turn) = (world.brain.conversation(world.now), self.turn.as_ref());
        let (tool, merges) = turn.map_or((None, 0), |turn| (turn.tool.as_deref(), turn.merges));
        let pending = [
            (self.held && world.awaits_reply(), "on hold, asking"),
            (self.held, "on hold"),
            (conversation.queued > 0, "speech queued"),
            (!self.planned.is_empty(), "turn planned"),
            (tool == Some("be_quiet"), "quiet promised"),
            (world.brain.has_timers(), "timer set"),
            (tool.is_some(), "tool called"),
            (merges > 1, "merged twice"),
            (merges > 0, "merged once"),
        ];
        let detail = match (pending.iter().find(|(is, _)| *is), world.brain.listening(world.now)) {
            (Some((_, what)), _) => what.to_string(),
            (None, attention) if attention.listening => attention.reason,
            (None, _) => "no window".into(),
        };
        let name = |value: serde_json::Value| value.as_str().unwrap_or_default().to_string();
        let cause = turn.map(|turn| name(json!(turn.cause)));
        State { mode: name(json!(conversation.mode)), cause, quiet: conversation.quiet, detail }
    }
}

impl State {
    pub fn mode(&self) -> &str {
        if self.quiet { "quiet" } else { &self.mode }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cause = self.cause.as_ref().map_or(String::new(), |cause| format!(" ({cause})"));
        write!(f, "{}{cause}, {}", self.mode(), self.detail)
    }
}
