//! What a turn leaves behind: its messages for history, and its report for the timeline.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use vocabulary::{Message, Span, Time, ToolCall};

use super::{Cause, Turn, model::Progress};
use crate::{history::Exchange, tools::storable};

const INTERRUPTED: &str = "[interrupted]";
const NO_RESULT: &str = "Cancelled: the turn ended before the tool answered. It may have acted.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Done,
    Interrupted,
    Failed,
    Silent,
}

/// How a turn went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub state: Ending,
    /// What ended it; for a failed turn, the error.
    pub why: String,
    /// The text meant for speech.
    pub reply: String,
    /// The part of it that was played.
    pub heard: String,
    pub tools: Vec<ToolUse>,
    pub timings: Timings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolUse {
    pub name: String,
    pub arguments: Value,
    pub result: String,
}

/// Milliseconds from the end of the speech (or the start of a turn with none) to each stage. A
/// stage that was never reached is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    pub request_ms: Option<u32>,
    /// The verdict. A draft's request comes before it.
    pub commit_ms: u32,
    pub first_token_ms: Option<u32>,
    /// The first piece of speech was synthesized.
    pub first_piece_ms: Option<u32>,
    pub first_audio_ms: Option<u32>,
    pub total_ms: u32,
}

/// When a turn reached each stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Marks {
    pub committed: Time,
    pub asked: Option<Time>,
    pub first_token: Option<Time>,
    pub first_piece: Option<Time>,
}

impl Marks {
    pub fn new(now: Time) -> Self {
        Self { committed: now, asked: None, first_token: None, first_piece: None }
    }
}

impl Report {
    /// The report of a turn whose brain was lost.
    pub fn lost(why: &str) -> Self {
        Self { state: Ending::Interrupted, ..Self::unrun(why) }
    }

    /// The report of a turn that never began.
    pub(crate) fn unrun(why: &str) -> Self {
        Self {
            state: Ending::Silent,
            why: why.into(),
            reply: String::new(),
            heard: String::new(),
            tools: Vec::new(),
            timings: Timings::default(),
        }
    }
}

impl Turn {
    /// What history keeps if the turn ends now: only the words that were played.
    pub fn exchange(&self, now: Time, ending: Ending) -> Option<Exchange> {
        let mut replies = self.messages(|step| self.script.heard(now, Some(step)));
        let asked = match self.cause {
            _ if self.forgotten => None,
            Cause::Wake | Cause::Outside | Cause::Replay => None,
            Cause::Timer => Some("[a timer is due]"),
            Cause::Speak => Some("[you make an announcement]"),
            Cause::Person | Cause::Thought => self.asked(),
        }?;
        let cut = ending == Ending::Interrupted;
        if replies.is_empty() && !(cut && self.cause == Cause::Person) {
            return None;
        }
        match replies.last_mut() {
            Some(Message::Assistant { text, .. }) if cut => *text = format!("{text} {INTERRUPTED}"),
            Some(Message::Assistant { .. }) => {}
            // Some chat templates insist that a user's message follows an assistant's.
            _ => {
                let text = if cut { INTERRUPTED } else { "[silent]" }.into();
                replies.push(Message::Assistant { text, calls: Vec::new() });
            }
        }
        replies.insert(0, Message::User { text: asked.into() });
        Some(Exchange { turn: self.id.clone(), span: self.span(now), messages: replies })
    }

    /// From the end of the speech, or the start of a turn with none.
    pub fn span(&self, now: Time) -> Span {
        let start = self.question.map_or(self.marks.committed, |question| question.ended_at);
        Span { start, end: now }
    }

    /// The turn's side of the conversation, given the words of each step.
    pub(super) fn messages(&self, words_of: impl Fn(usize) -> String) -> Vec<Message> {
        let mut messages = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let (calls, results): (Vec<ToolCall>, Vec<Message>) = started(&step.calls)
                .map(|(call, result)| {
                    (
                        storable(call),
                        Message::Tool { call_id: call.id.clone(), text: result.into() },
                    )
                })
                .unzip();
            let mut text = words_of(index);
            if text.is_empty() && calls.is_empty() {
                continue;
            }
            let unanswered = |last: &mut Message| matches!(last, Message::Assistant { .. });
            if let Some(Message::Assistant { text: before, .. }) = messages.pop_if(unanswered) {
                text = format!("{before} {text}");
            }
            messages.push(Message::Assistant { text, calls });
            messages.extend(results);
        }
        messages
    }

    pub(super) fn report(&self, now: Time, state: Ending, why: &str) -> Report {
        let origin = self.span(now).start;
        let elapsed = |at: Option<Time>| at.map(|at| at.since(origin));
        let tool_use = |(call, result): (&ToolCall, &str)| ToolUse {
            name: call.name.clone(),
            arguments: serde_json::from_str(&storable(call).arguments).unwrap_or_default(),
            result: result.into(),
        };
        let failure = self.failure.as_deref().filter(|_| state == Ending::Failed);
        Report {
            state,
            why: failure.unwrap_or(why).into(),
            reply: self.script.text(None),
            heard: self.script.heard(now, None),
            tools: self.steps.iter().flat_map(|step| started(&step.calls)).map(tool_use).collect(),
            timings: Timings {
                request_ms: elapsed(self.marks.asked),
                commit_ms: self.marks.committed.since(origin),
                first_token_ms: elapsed(self.marks.first_token),
                first_piece_ms: elapsed(self.marks.first_piece),
                first_audio_ms: elapsed(self.spoke_at),
                total_ms: now.since(origin),
            },
        }
    }
}

/// The calls that were started, each with a result.
fn started(calls: &[(ToolCall, Progress)]) -> impl Iterator<Item = (&ToolCall, &str)> {
    calls.iter().filter_map(|(call, progress)| match progress {
        Progress::Asked => None,
        Progress::Running(_) => Some((call, NO_RESULT)),
        Progress::Answered(result) => Some((call, result.as_str())),
    })
}
