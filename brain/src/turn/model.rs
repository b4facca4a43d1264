//! A turn's dealings with the model: steps, retries and tool calls.

use serde::{Deserialize, Serialize};
use vocabulary::{ChatEvent, RequestId, Time, ToolCall};

use super::Turn;
use crate::{Effect, Fault, Kind, context::Context};

/// A model that is still calling tools after this many steps is going round in circles.
const MAX_STEPS: usize = 8;
const MAX_CALLS_PER_STEP: usize = 16;
const MAX_ATTEMPTS: u32 = 3;
/// A person would rather hear an apology than wait longer than this for a second try.
const LONGEST_RETRY_WAIT_MS: u32 = 5000;
const MAX_RESULT_CHARS: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Work {
    Due {
        at: Time,
        attempt: u32,
    },
    Asking {
        request: RequestId,
        attempt: u32,
        answering: bool,
    },
    Tools,
    /// The robot is playing something of its own, and will say when it ends.
    Outside,
    Finished,
}

impl Work {
    pub fn first(now: Time) -> Self {
        Self::Due { at: now, attempt: 1 }
    }
}

/// One answer from the model. Its words are in the script.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    pub calls: Vec<(ToolCall, Progress)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Progress {
    Asked,
    Running(RequestId),
    Answered(String),
}

impl Turn {
    pub(super) fn ask(&mut self, cx: &mut Context) {
        if let Work::Due { at, attempt } = self.work
            && cx.reached(at)
            && let Some(mut chat) = self.prompt.clone()
        {
            chat.messages.extend(self.messages(|step| self.script.text(Some(step))));
            let request = RequestId(cx.serial());
            self.work = Work::Asking { request, attempt, answering: false };
            self.marks.asked.get_or_insert(cx.now());
            cx.perform(Effect::Ask { request, chat });
            cx.note(self.event(Kind::Request { step: self.steps.len() as u32, attempt }));
        }
    }

    pub fn model_said(&mut self, cx: &mut Context, from: RequestId, event: &ChatEvent) {
        let Work::Asking { request, attempt, answering } = self.work else { return };
        if request != from {
            return;
        }
        let (index, step) = (self.steps.len() - 1, self.steps.len() as u32);
        if !answering && !matches!(event, ChatEvent::Failed { .. }) {
            self.work = Work::Asking { request, attempt, answering: true };
            self.marks.first_token.get_or_insert(cx.now());
            cx.note(self.event(Kind::FirstToken { step }));
        }
        match event {
            ChatEvent::Text(text) => {
                self.script.write(cx, index, text);
                if self.script.is_full() {
                    self.script.drop_unfinished();
                    self.hang_up(cx);
                }
            }
            ChatEvent::Done { calls, usage } => {
                cx.note(self.event(Kind::Answered { step, usage: *usage }));
                self.finish_step(cx, "", calls);
            }
            ChatEvent::Failed { message, retry_after_ms } => {
                let unheard = self.spoke_at.is_none() && attempt < MAX_ATTEMPTS;
                self.work = Work::Finished;
                match retry_after_ms.filter(|&ms| unheard && ms <= LONGEST_RETRY_WAIT_MS) {
                    Some(ms) => {
                        let message = format!("{message}; trying again");
                        cx.note(self.event(Kind::Error { source: Fault::Llm, message }));
                        self.script.erase(cx, index);
                        let at = cx.now().after(ms * attempt);
                        self.work = Work::Due { at, attempt: attempt + 1 };
                    }
                    None => self.fail(cx, Fault::Llm, message.clone()),
                }
            }
        }
    }

    pub(super) fn finish_step(&mut self, cx: &mut Context, text: &str, calls: &[ToolCall]) {
        let index = self.steps.len() - 1;
        self.script.write_all(cx, index, text);
        self.work = if calls.is_empty() { Work::Finished } else { Work::Tools };
        let asked = calls.iter().take(MAX_CALLS_PER_STEP);
        self.steps[index].calls = asked.map(|call| (call.clone(), Progress::Asked)).collect();
    }

    pub fn awaits(&self, awaited: RequestId) -> bool {
        matches!(self.work, Work::Asking { request, .. } if request == awaited)
    }

    /// Takes the next call to run. They run one at a time, in the model's order.
    pub fn start_call(&mut self, cx: &mut Context) -> Option<(RequestId, ToolCall)> {
        let calls = &mut self.steps.last_mut().filter(|_| self.work == Work::Tools)?.calls;
        let open = |(_, progress): &&mut (_, Progress)| !matches!(progress, Progress::Answered(_));
        let (call, progress @ Progress::Asked) = calls.iter_mut().find(open)? else { return None };
        let request = RequestId(cx.serial());
        *progress = Progress::Running(request);
        Some((request, call.clone()))
    }

    pub fn tool_answered(&mut self, cx: &mut Context, request: RequestId, text: &str) {
        let Some(step) = self.steps.last_mut().filter(|_| self.work == Work::Tools) else { return };
        let running = |(_, progress): &&mut (_, Progress)| *progress == Progress::Running(request);
        let Some((call, progress)) = step.calls.iter_mut().find(running) else { return };
        let text = if text.trim().is_empty() { "Done." } else { text };
        let text: String = text.chars().take(MAX_RESULT_CHARS).collect();
        *progress = Progress::Answered(text.clone());
        let name = call.name.clone();
        let last = step.calls.iter().all(|(_, progress)| matches!(progress, Progress::Answered(_)));
        cx.note(self.event(Kind::ToolResult { name }).text(text));
        self.silent_since = None;
        if last && self.steps.len() == MAX_STEPS {
            self.fail(cx, Fault::Llm, format!("the model called tools {MAX_STEPS} times in a row"));
        } else if last {
            self.steps.push(Step::default());
            self.work = Work::first(cx.now());
        }
    }

    /// Whether a tool has started, which asking again could repeat.
    pub fn has_acted(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.calls).any(|(_, done)| *done != Progress::Asked)
    }

    pub(super) fn hang_up(&mut self, cx: &mut Context) {
        if let Work::Asking { request, .. } = self.work {
            cx.perform(Effect::Cancel { request });
        }
        self.work = Work::Finished;
    }
}
