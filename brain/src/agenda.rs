//! Turns that no person asked for: thoughts, announcements, timers and replays.

use std::mem;

use serde::{Deserialize, Serialize};
use vocabulary::{Time, TurnId};

use crate::{
    Brain, Cause, Event, Kind, Output, Recital, Report, Via,
    attention::{Opener, Window},
    turn::Turn,
};

/// A thought older than this is no longer about the present.
const THOUGHT_LIFE_MS: u32 = 30_000;
const MAX_PLANS: usize = 16;
const FREE_THOUGHT: &str = "Say something brief if you have something worth saying.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    id: TurnId,
    via: Option<Via>,
    pub made_at: Time,
    task: Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Task {
    Think {
        text: Option<String>,
    },
    Speak {
        text: String,
    },
    /// The robot is playing something of its own.
    Outside,
    Replay(Recital),
}

impl Plan {
    /// Whoever asks for the floor goes before the plans that were waiting, and "wait" holds back
    /// later ones too.
    fn waits_for(&self, Window { opener, span }: Window) -> bool {
        opener == Opener::Pause || !opener.is_automatic() && self.made_at < span.start
    }
}

impl Task {
    fn cause(&self) -> Cause {
        match self {
            Self::Think { .. } => Cause::Thought,
            Self::Speak { .. } => Cause::Speak,
            Self::Outside => Cause::Outside,
            Self::Replay(_) => Cause::Replay,
        }
    }
}

impl Brain {
    pub(crate) fn plan(&mut self, task: Task, via: Option<Via>) {
        let cause = task.cause();
        let full = (self.agenda.len() >= MAX_PLANS)
            .then(|| format!("{MAX_PLANS} thoughts and announcements are already waiting"));
        if let Some(why) = self.gag().map(|gag| gag.why).or(full) {
            return self.cx.note(Kind::Refused { cause, why });
        }
        let id = self.turn_id();
        self.cx.note(Event::from(Kind::Planned { cause }).turn(&id).via(via));
        self.agenda.push_back(Plan { id, via, made_at: self.cx.now(), task });
    }

    pub(crate) fn run_agenda(&mut self) {
        for plan in mem::take(&mut self.agenda) {
            let thought = plan.task.cause() == Cause::Thought;
            if thought && self.cx.reached(plan.made_at.after(THOUGHT_LIFE_MS)) {
                self.drop_plan(plan, "the thought expired");
            } else {
                self.agenda.push_back(plan);
            }
        }
        if self.turn.is_some() || self.gag().is_some() {
            return;
        }
        let spoken_to =
            self.endpointer.open().any(|live| self.address_at(live.started_at).is_some());
        let idle = self.attention.current().is_none() && !spoken_to;
        let ready = |plan: &Plan| match plan.task {
            Task::Think { .. } => idle,
            Task::Outside => true,
            _ => self.attention.current().is_none_or(|window| !plan.waits_for(window)),
        };
        if let Some(plan) = self.agenda.iter().position(ready).and_then(|i| self.agenda.remove(i)) {
            return self.carry_out(plan);
        }
        let audible = self.output != Output::Offline;
        if audible
            && !spoken_to
            && self.attention.current().is_none_or(|window| window.opener.is_automatic())
            && let Some(text) = self.kept.timers.announcement(&mut self.cx.clock)
        {
            let id = self.turn_id();
            let turn = Turn::saying(&mut self.cx, id, Cause::Timer, &text);
            self.open(turn, None);
        }
    }

    fn carry_out(&mut self, Plan { id, via, task, .. }: Plan) {
        let mut turn = match task {
            Task::Think { text } => {
                let thought = text.as_deref().unwrap_or(FREE_THOUGHT);
                let mut prompt = self.prompt(&format!("[your own thought] {thought}"), None);
                let silence = "(Nobody spoke. To say nothing, write only [silent].)";
                prompt.note =
                    Some(prompt.note.map_or(silence.into(), |note| format!("{note}\n{silence}")));
                Turn::asking(id, Cause::Thought, prompt, self.cx.now())
            }
            Task::Speak { text } => Turn::saying(&mut self.cx, id, Cause::Speak, &text),
            Task::Outside => Turn::outside(id, self.cx.now()),
            Task::Replay(recital) => Turn::reciting(id, recital, self.cx.now()),
        };
        turn.via = via;
        self.open(turn, None);
    }

    pub(crate) fn clear_agenda(&mut self, why: &str) {
        for plan in mem::take(&mut self.agenda) {
            self.drop_plan(plan, why);
        }
    }

    fn drop_plan(&mut self, plan: Plan, why: &str) {
        self.cx.note(Event::from(Kind::TurnEnd(Report::unrun(why))).turn(&plan.id).via(plan.via));
    }
}
