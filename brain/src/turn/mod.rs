//! One answer, from the prompt to the last word played.

mod model;
mod recital;
mod record;
mod script;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{ChatRequest, Message, PieceId, Time, TurnId};

use self::{model::Step, model::Work, record::Marks, script::Script};
pub use recital::Recital;
pub use record::{Ending, Report, Timings, ToolUse};

use crate::{Event, Fault, Kind, Rules, Via, context::Context, language::Played};

const APOLOGY: &str = "Sorry, something went wrong.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub id: TurnId,
    pub cause: Cause,
    pub via: Option<Via>,
    /// `None` when the words are given and no model is asked.
    pub prompt: Option<ChatRequest>,
    pub question: Option<Question>,
    pub spoke_at: Option<Time>,
    /// Times that the reply fell silent for a sound with no words.
    pub false_alarms: u32,
    pub quiet_after: Option<QuietFor>,
    /// Whether history is to be spared it.
    #[serde(default)]
    pub forgotten: bool,
    recital: Option<Recital>,
    work: Work,
    steps: Vec<Step>,
    script: Script,
    failure: Option<String>,
    /// When the turn last had a good reason for saying nothing; `None` while it has one.
    silent_since: Option<Time>,
    marks: Marks,
}

/// Why a turn runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Person,
    /// The acknowledgement of a bare wake.
    Wake,
    Thought,
    Timer,
    Speak,
    /// The robot is playing something of its own.
    Outside,
    /// A recorded turn, played again.
    Replay,
}

/// The speech that a person's turn answers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub ended_at: Time,
    pub merges: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct QuietFor {
    pub minutes: Option<f64>,
}

/// What a turn is allowed to do for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leave {
    Speak,
    /// Prepare, but play nothing: someone else is talking, or playback is on hold.
    Wait,
    /// Prepare the first words only. The turn may never happen.
    Draft,
    /// There is no speaker.
    Mute,
}

impl Cause {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Person => "a person spoke",
            Self::Wake => "wake",
            Self::Thought => "a thought",
            Self::Timer => "a timer is due",
            Self::Speak => "told to speak",
            Self::Outside => "the robot is playing",
            Self::Replay => "a replay",
        }
    }

    /// Whether any addressed speech ends the turn, and never waits behind it.
    pub(crate) fn gives_way(self) -> bool {
        matches!(self, Self::Thought | Self::Wake | Self::Replay)
    }
}

impl Turn {
    fn new(id: TurnId, cause: Cause, work: Work, now: Time) -> Self {
        Self {
            id,
            cause,
            via: None,
            prompt: None,
            question: None,
            spoke_at: None,
            false_alarms: 0,
            quiet_after: None,
            forgotten: false,
            recital: None,
            work,
            steps: vec![Step::default()],
            script: Script::default(),
            failure: None,
            silent_since: None,
            marks: Marks::new(now),
        }
    }

    pub fn asking(id: TurnId, cause: Cause, prompt: ChatRequest, now: Time) -> Self {
        Self { prompt: Some(prompt), ..Self::new(id, cause, Work::first(now), now) }
    }

    pub fn saying(cx: &mut Context, id: TurnId, cause: Cause, text: &str) -> Self {
        let mut turn = Self::new(id, cause, Work::Finished, cx.now());
        turn.script.write_all(cx, 0, text);
        turn
    }

    pub fn outside(id: TurnId, now: Time) -> Self {
        Self { spoke_at: Some(now), ..Self::new(id, Cause::Outside, Work::Outside, now) }
    }

    pub fn event(&self, kind: Kind) -> Event {
        Event::from(kind).turn(&self.id).via(self.via)
    }

    pub fn commit(&mut self, cx: &mut Context) {
        self.marks.committed = cx.now();
        let mut event = self.event(Kind::TurnOpen { cause: self.cause });
        event.text = self.asked().map(String::from);
        cx.note(event);
    }

    /// Starts over, with more words on the end of the question.
    pub fn merge(&mut self, cx: &mut Context, more: &str, ended_at: Time, played: &mut Played) {
        self.abandon(cx, played);
        let Some(mut prompt) = self.prompt.take() else { return };
        if let Some(Message::User { text }) = prompt.messages.last_mut() {
            *text = format!("{text} {more}");
        }
        let merges = self.question.map_or(0, |question| question.merges) + 1;
        let again = Self::asking(self.id.clone(), self.cause, prompt, cx.now());
        *self = Self { via: self.via, question: Some(Question { ended_at, merges }), ..again };
    }

    /// Does whatever can be done now. Returns how the turn ended, once it has.
    pub fn advance(
        &mut self,
        cx: &mut Context,
        rules: &Rules,
        leave: Leave,
        played: &mut Played,
    ) -> Option<(Ending, &'static str)> {
        self.recite(cx);
        self.ask(cx);
        let finished = self.work == Work::Finished;
        match leave {
            Leave::Mute if finished && !self.script.is_empty() => {
                return Some((Ending::Interrupted, "the speaker is offline"));
            }
            Leave::Mute => {}
            Leave::Speak => self.speak(cx, played),
            Leave::Wait | Leave::Draft => self.script.rewind(cx, played),
        }
        if leave != Leave::Mute {
            self.script.prepare(cx, self.steps.len() - 1, leave == Leave::Draft);
        }
        if matches!(leave, Leave::Wait | Leave::Draft) {
            self.silent_since = None;
            return None;
        }
        if finished && self.script.is_played(cx) {
            return Some(match (&self.failure, self.spoke_at) {
                (Some(_), _) => (Ending::Failed, "the turn failed"),
                (None, Some(_)) => (Ending::Done, "playback ended"),
                (None, None) => (Ending::Silent, "nothing to say"),
            });
        }
        self.watch(cx, rules)
    }

    fn speak(&mut self, cx: &mut Context, played: &mut Played) {
        while let Some((text, span)) = self.script.play_next(cx) {
            if self.spoke_at.is_none() {
                self.spoke_at = Some(span.start);
                cx.note(self.event(Kind::PlaybackStart));
            }
            let piece = Kind::Piece { started_at: span.start, ended_at: span.end };
            cx.note(self.event(piece).text(&text));
            played.push(span, text);
        }
        self.script.cue(cx);
    }

    /// The watchdog. Whatever keeps the turn silent for too long, it apologises and then ends.
    fn watch(&mut self, cx: &mut Context, rules: &Rules) -> Option<(Ending, &'static str)> {
        let since = *self.silent_since.get_or_insert(cx.now());
        let since = since.max(self.script.plays_until().unwrap_or(since));
        if !cx.reached(since.after(rules.think_timeout_ms)) {
            return None;
        }
        let (source, part) = match self.work {
            Work::Finished => (Fault::Tts, "the voice"),
            Work::Outside => (Fault::Watchdog, "the robot's own playback"),
            Work::Tools => (Fault::Watchdog, "a tool"),
            Work::Due { .. } | Work::Asking { .. } => (Fault::Llm, "the model"),
        };
        let ms = rules.think_timeout_ms;
        let message = format!("{part} kept the turn waiting for {ms} ms (CONV_THINK_TIMEOUT_MS)");
        if matches!(self.work, Work::Finished | Work::Outside) {
            self.blame(cx, source, message);
            return Some((Ending::Failed, "the watchdog ended the turn"));
        }
        self.fail(cx, source, message);
        None
    }

    fn blame(&mut self, cx: &mut Context, source: Fault, message: String) {
        cx.note(self.event(Kind::Error { source, message: message.clone() }));
        self.failure.get_or_insert(message);
    }

    /// Gives up on the model. A person who is waiting is told so.
    fn fail(&mut self, cx: &mut Context, source: Fault, message: String) {
        self.blame(cx, source, message);
        self.hang_up(cx);
        self.silent_since = None;
        self.script.drop_unfinished();
        if self.cause == Cause::Person {
            self.steps.push(Step::default());
            self.script.write_all(cx, self.steps.len() - 1, APOLOGY);
        }
    }

    pub fn synthesized(&mut self, cx: &mut Context, piece: PieceId, result: &Result<u32, String>) {
        if self.script.synthesized(piece, *result.as_ref().unwrap_or(&0)) {
            self.marks.first_piece.get_or_insert(cx.now());
            if let Err(message) = result {
                self.blame(cx, Fault::Tts, message.clone());
            }
        }
    }

    /// Stops all of the turn's work and sound.
    pub fn abandon(&mut self, cx: &mut Context, played: &mut Played) {
        self.hang_up(cx);
        self.script.discard(cx, played);
        if self.spoke_at.is_some() {
            cx.note(self.event(Kind::PlaybackEnd));
        }
    }

    pub fn end(&mut self, cx: &mut Context, ending: Ending, why: &str, played: &mut Played) {
        let report = self.report(cx.now(), ending, why);
        self.abandon(cx, played);
        cx.note(self.event(Kind::TurnEnd(report)));
    }

    fn asked(&self) -> Option<&str> {
        match self.prompt.as_ref()?.messages.last()? {
            Message::User { text } => Some(text),
            _ => None,
        }
    }
}
