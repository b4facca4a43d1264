use std::{collections::VecDeque, mem, sync::Arc};

use serde::{Deserialize, Serialize};
use vocabulary::{RequestId, Time, ToolSpec, TurnId, UtteranceId};

use crate::{
    Abilities, Cause, Effect, Endpointer, Input, Kept, Mode, Output, Rules, Utterance,
    agenda::Plan, attention::Attention, barge::Voice, context::Context, language::Played,
    spans::Spans, timers::Timers, tools, turn::Turn,
};

/// One bot's conversation.
///
/// Call [`Brain::handle`] with each input and a time that never goes back, perform the effects,
/// and send [`Input::Tick`] at [`Brain::deadline`]. Serializing it takes a snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brain {
    pub(crate) cx: Context,
    pub(crate) rules: Rules,
    pub(crate) tools: Arc<Vec<ToolSpec>>,
    pub(crate) guide: Option<String>,
    pub(crate) grounding: Option<String>,
    pub(crate) kept: Kept,
    pub(crate) output: Output,

    /// The mode as last put on the timeline, since when, and why it will next change.
    pub(crate) mode: Mode,
    pub(crate) mode_since: Time,
    pub(crate) reason: String,
    pub(crate) attention: Attention,
    /// Turns in a row that nobody tapped or woke the bot for.
    pub(crate) chain: u32,
    pub(crate) quiet_hours_until: Option<Time>,
    pub(crate) capturing: bool,

    pub(crate) endpointer: Endpointer,
    /// An onset that came with no audio, until an utterance accounts for it.
    pub(crate) bare_onset: Option<Time>,
    pub(crate) queue: VecDeque<Utterance>,
    pub(crate) agenda: VecDeque<Plan>,
    pub(crate) draft: Option<Turn>,
    pub(crate) turn: Option<Turn>,
    pub(crate) voice: Voice,
    /// When playback was put on hold.
    pub(crate) held_since: Option<Time>,
    /// When a talk button was let go, or will be taken to have stuck.
    pub(crate) talk_until: Option<Time>,

    pub(crate) busy: Spans,
    pub(crate) speaking: Spans,
    pub(crate) moving: Spans,
    #[serde(default)]
    pub(crate) idling: Spans,
    pub(crate) played: Played,
}

impl Brain {
    pub fn new(now: Time, rules: Rules, kept: Kept) -> Self {
        Self {
            cx: Context::new(now),
            rules,
            tools: Arc::new(tools::own()),
            guide: None,
            grounding: None,
            output: kept.unattended_output(),
            kept,
            mode: Mode::Idle,
            mode_since: Time(0),
            reason: String::new(),
            attention: Attention::default(),
            chain: 0,
            quiet_hours_until: None,
            capturing: false,
            endpointer: Endpointer::default(),
            bare_onset: None,
            queue: VecDeque::new(),
            agenda: VecDeque::new(),
            draft: None,
            turn: None,
            voice: Voice::Full,
            held_since: None,
            talk_until: None,
            busy: Spans::default(),
            speaking: Spans::default(),
            moving: Spans::default(),
            idling: Spans::default(),
            played: Played::default(),
        }
    }

    pub fn handle(&mut self, now: Time, input: Input) -> Vec<Effect> {
        self.cx.clock.now = now;
        if self.deadline().is_some_and(|deadline| deadline <= now) {
            self.advance();
        }
        self.apply(input);
        self.advance();
        mem::take(&mut self.cx.effects)
    }

    /// When time alone will next change something.
    pub fn deadline(&self) -> Option<Time> {
        self.cx.clock.deadline
    }

    pub fn kept(&self) -> &Kept {
        &self.kept
    }

    pub fn grounding(&self) -> Option<&str> {
        self.grounding.as_deref()
    }

    pub fn has_timers(&self) -> bool {
        self.kept.timers != Timers::default()
    }

    /// Whether the utterance is in the middle of a word, as far as is known.
    pub fn is_sounding(&self, utterance: &UtteranceId) -> bool {
        self.endpointer.open().any(|live| live.id == *utterance && live.is_sounding())
    }

    pub fn running(&self) -> Option<(TurnId, Cause)> {
        self.turn.as_ref().map(|turn| (turn.id.clone(), turn.cause))
    }

    /// The turn or the draft that is waiting for this request to a model.
    pub fn asker(&self, request: RequestId) -> Option<(TurnId, Cause)> {
        let turn = self.turn.iter().chain(&self.draft).find(|turn| turn.awaits(request))?;
        Some((turn.id.clone(), turn.cause))
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    fn apply(&mut self, input: Input) {
        let turns = self.turn.iter_mut().chain(&mut self.draft);
        match input {
            Input::Tick => {}
            Input::Rules(rules) => self.rules = *rules,
            Input::Abilities(Abilities { tools, guide }) => {
                (self.tools, self.guide) = (Arc::new([&tools[..], &tools::own()].concat()), guide);
            }
            Input::Grounding(grounding) => self.grounding = grounding,
            Input::Voice { utterance, activity, origin } => {
                self.observe(utterance, activity, origin);
            }
            Input::Transcript { utterance, revision, result } => {
                self.transcribed(&utterance, revision, result);
            }
            Input::StopKeyword { span, score } => self.judge_stop_keyword(span, score),
            Input::Recorded(utterance) => self.hear(utterance),
            Input::Hear(typed) => self.hear_typed(typed),
            Input::Say(typed) => self.say(typed),
            Input::Control { control, via } => self.control(control, via),
            Input::Model { request, event } => {
                turns.for_each(|turn| turn.model_said(&mut self.cx, request, &event));
            }
            Input::ToolResult { request, text } => {
                turns.for_each(|turn| turn.tool_answered(&mut self.cx, request, &text));
            }
            Input::Synthesized { piece, result } => {
                turns.for_each(|turn| turn.synthesized(&mut self.cx, piece, &result));
            }
            Input::Note(event) => self.cx.note(event),
        }
    }

    /// Runs every rule until none has anything left to do. The last pass leaves the deadline.
    fn advance(&mut self) {
        loop {
            let effects = self.cx.effects.len();
            self.cx.clock.deadline = None;
            self.expire_quiet();
            self.expire_session();
            self.expire_hold();
            self.endpoint();
            self.arbitrate();
            self.run_turn();
            self.run_queue();
            self.run_agenda();
            self.run_draft();
            self.expire_window();
            self.report_mode();
            if self.cx.effects.len() == effects {
                return;
            }
        }
    }
}
