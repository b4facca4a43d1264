//! A brain with a scripted microphone, model, voice and tools around it.
//!
//! The brain's tests and `station generate` both use it, and every step is checked by [`Always`].

mod always;
mod log;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use brain::*;
use serde_json::json;
use vocabulary::*;

pub use crate::always::Always;

pub const STORY: &str = "Once upon a time there was a lighthouse, and in it lived a robot. Every \
    evening it lit the lamp, and every morning it polished the glass. One night a ship came close.";
pub const MS_PER_LETTER: u32 = 60;
const FIRST_TOKEN_MS: u32 = 200;
pub const STT_MS: u32 = 80;
pub const TTS_MS: u32 = 50;
/// How long after the fact an onset or a pause is noticed.
const NOTICE_MS: u32 = 60;

/// What the model does with one request.
#[derive(Clone, Debug)]
pub enum Answer {
    Text(&'static str),
    Call(&'static str, &'static str),
    /// Some text, and then a failure that may be retried after so long.
    Fail(&'static str, Option<u32>),
    /// Nothing, until [`World::reply`].
    Hang,
}

#[derive(Clone)]
pub struct World {
    pub now: Time,
    pub brain: Brain,
    pub log: Vec<(Time, Input, Vec<Effect>)>,
    pub answers: VecDeque<Answer>,
    /// What the model does when those run out.
    pub otherwise: Answer,
    pub ms_per_letter: u32,
    pub tool_result: &'static str,
    pub tool_ms: u32,
    pub stt_ms: u32,
    /// The voice fails on a piece that has this in it.
    pub unspeakable: Option<&'static str>,
    pub always: Always,
    sounds: BTreeMap<UtteranceId, (Span, Recognition)>,
    coming: BTreeMap<(Time, u64), Input>,
    unanswered: Vec<RequestId>,
    serial: u64,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn open_microphone() -> Self {
        Self::with(|rules| rules.always_addressed = true)
    }

    pub fn with(change: impl FnOnce(&mut Rules)) -> Self {
        let mut rules = Rules::default();
        change(&mut rules);
        Self::resume(Time(1_000_000), rules, Kept::default())
    }

    pub fn resume(now: Time, rules: Rules, kept: Kept) -> Self {
        let mut world = Self {
            now,
            brain: Brain::new(now, rules, kept),
            log: Vec::new(),
            answers: VecDeque::new(),
            otherwise: Answer::Text("Fine."),
            ms_per_letter: MS_PER_LETTER,
            tool_result: "Waved.",
            stt_ms: STT_MS,
            tool_ms: 500,
            unspeakable: None,
            always: Always::default(),
            sounds: BTreeMap::new(),
            coming: BTreeMap::new(),
            unanswered: Vec::new(),
            serial: 0,
        };
        let tools = Arc::new(vec![ToolSpec::new("wave", "", json!({}), &[])]);
        world.handle(Input::Abilities(Abilities { tools, guide: None }));
        world
    }

    /// The bot is two seconds into a story that a person asked for.
    pub fn telling_a_story(mut self) -> Self {
        self.answers.push_front(Answer::Text(STORY));
        self.say("Tell me a story.");
        self.wait(2300);
        assert_eq!(self.mode(), Mode::Speaking);
        self
    }

    pub fn answering(mut self, answers: impl IntoIterator<Item = Answer>) -> Self {
        self.answers.extend(answers);
        self
    }

    pub fn wait(&mut self, ms: u32) {
        let end = self.now.after(ms);
        while self.next_time().is_some_and(|at| at <= end) {
            self.step();
        }
        self.now = end;
    }

    /// Waits for the next input or deadline. Returns false if none will ever come.
    pub fn step(&mut self) -> bool {
        let Some(at) = self.next_time() else { return false };
        self.now = self.now.max(at);
        let due = self.coming.first_entry().filter(|entry| entry.key().0 == at);
        let input = due.map_or(Input::Tick, |entry| entry.remove());
        self.handle(input);
        true
    }

    fn next_time(&self) -> Option<Time> {
        let input = self.coming.keys().next().map(|&(at, _)| at);
        input.into_iter().chain(self.brain.deadline()).min()
    }

    /// Whether the microphone, the voice, a tool or the model has something on its way.
    pub fn is_working(&self) -> bool {
        !self.coming.is_empty()
    }

    pub fn awaits_reply(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// Answers the newest request that was left hanging.
    pub fn reply(&mut self, events: Vec<ChatEvent>) {
        let request = self.unanswered.pop().expect("a request is waiting");
        events.into_iter().for_each(|event| self.handle(Input::Model { request, event }));
    }

    /// Lets an hour pass, after which all must be at rest.
    pub fn come_to_rest(&mut self) {
        self.wait(3_600_000);
        self.always.check_at_rest(&self.brain.conversation(self.now));
        assert_eq!(self.brain.deadline(), None, "the brain is still waiting for something");
    }

    pub fn wait_for(&mut self, mode: Mode) {
        for _ in 0..12_000 {
            if self.mode() == mode {
                return;
            }
            self.wait(10);
        }
        panic!("never {mode:?}: {:?}", self.labels());
    }

    pub fn control(&mut self, control: Control) {
        self.handle(Input::Control { control, via: None });
    }

    pub fn typed(&mut self, text: &str) -> Typed {
        self.serial += 1;
        let id = UtteranceId::injected(self.serial as i64);
        let (via, text) = (Via::DebugApi, text.into());
        Typed { id, via, text, confidence: 1.0, started_at: None, ended_at: None }
    }

    pub fn say(&mut self, text: &str) -> UtteranceId {
        let typed = self.typed(text);
        self.handle(Input::Say(typed.clone()));
        typed.id
    }

    pub fn hear(&mut self, text: &str) -> UtteranceId {
        self.hear_with(text, |_| {})
    }

    pub fn hear_with(&mut self, text: &str, change: impl FnOnce(&mut Typed)) -> UtteranceId {
        let mut typed = self.typed(text);
        change(&mut typed);
        self.handle(Input::Hear(typed.clone()));
        typed.id
    }

    /// Speaks into the microphone for so long, and returns as the speech ends.
    pub fn speak(&mut self, text: &str, ms: u32) -> UtteranceId {
        let id = self.begin(text, 0.9, ms);
        self.wait(ms);
        id
    }

    /// Starts a sound. Its words are spread evenly over its length.
    pub fn begin(&mut self, text: &str, confidence: f32, ms: u32) -> UtteranceId {
        self.serial += 1;
        let id = UtteranceId::microphone(self.serial as i64);
        let span = Span { start: self.now, end: self.now.after(ms) };
        let heard = Recognition { text: text.into(), confidence, finished: 0.9, stop_score: 0.0 };
        self.sounds.insert(id.clone(), (span, heard));
        self.activity(&id, 0, Activity::Onset { at: span.start });
        self.activity(&id, ms, Activity::Pause { at: span.end, voiced_ms: ms });
        id
    }

    /// Carries on an utterance that has paused. `text` is all of its words.
    pub fn carry_on(&mut self, id: &UtteranceId, text: &str, ms: u32) {
        let (span, heard) = self.sounds.get_mut(id).unwrap();
        let (at, voiced_ms) = (self.now.after(ms), span.millis() + ms);
        (span.end, heard.text) = (at, text.into());
        self.activity(id, 0, Activity::Resume { at: self.now });
        self.activity(id, ms, Activity::Pause { at, voiced_ms });
        self.wait(ms);
    }

    /// Changes what the recogniser makes of a sound from now on.
    pub fn sounds_like(&mut self, id: &UtteranceId, text: &str, finished: f32) {
        let heard = &mut self.sounds.get_mut(id).unwrap().1;
        (heard.text, heard.finished) = (text.into(), finished);
    }

    pub fn sounds_like_stop(&mut self, id: &UtteranceId, score: f32) {
        self.sounds.get_mut(id).unwrap().1.stop_score = score;
    }

    fn activity(&mut self, id: &UtteranceId, ms: u32, activity: Activity) {
        let input = Input::Voice { utterance: id.clone(), activity, origin: Origin::default() };
        self.later(ms + NOTICE_MS, input);
    }

    fn later(&mut self, ms: u32, input: Input) {
        self.serial += 1;
        self.coming.insert((self.now.after(ms), self.serial), input);
    }

    pub fn handle(&mut self, input: Input) {
        let effects = self.brain.handle(self.now, input.clone());
        self.always.check(self.now, &input, &effects, &self.brain);
        effects.iter().for_each(|effect| self.perform(effect));
        self.log.push((self.now, input, effects));
    }

    /// Cancelled work still answers, as it may when the two cross.
    fn perform(&mut self, effect: &Effect) {
        match effect.clone() {
            Effect::Transcribe { utterance, revision, .. } => {
                let (span, heard) = self.sounds[&utterance].clone();
                let heard = heard_by(heard, self.now.since(span.start), span.millis());
                self.later(
                    self.stt_ms,
                    Input::Transcript { utterance, revision, result: Ok(heard) },
                );
            }
            Effect::Ask { request, .. } => self.answer(request),
            Effect::Cancel { request } => self.unanswered.retain(|other| *other != request),
            Effect::Call { request, .. } => {
                self.later(
                    self.tool_ms,
                    Input::ToolResult { request, text: self.tool_result.into() },
                );
            }
            Effect::Synthesize { piece, text, .. } => {
                let result = match self.unspeakable.is_some_and(|word| text.contains(word)) {
                    true => Err("the voice broke".into()),
                    false => Ok(text.len() as u32 * self.ms_per_letter),
                };
                self.later(TTS_MS, Input::Synthesized { piece, result });
            }
            _ => {}
        }
    }

    fn answer(&mut self, request: RequestId) {
        let done = |calls| ChatEvent::Done { calls, usage: None };
        let (text, last) = match self.answers.pop_front().unwrap_or(self.otherwise.clone()) {
            Answer::Hang => return self.unanswered.push(request),
            Answer::Text(text) => (text, done(Vec::new())),
            Answer::Fail(text, retry_after_ms) => {
                (text, ChatEvent::Failed { message: "it broke".into(), retry_after_ms })
            }
            Answer::Call(name, arguments) => {
                let (id, name, arguments) =
                    (format!("c{}", request.0), name.into(), arguments.into());
                ("", done(vec![ToolCall { id, name, arguments, extra: None }]))
            }
        };
        let tokens = text.split_inclusive(' ').map(|word| ChatEvent::Text(word.into()));
        for (index, event) in tokens.chain([last]).enumerate() {
            self.later(FIRST_TOKEN_MS + 20 * index as u32, Input::Model { request, event });
        }
    }

    pub fn mode(&self) -> Mode {
        self.brain.conversation(self.now).mode
    }
}

/// What has been said so far, of words that are spread evenly over `length_ms`.
pub fn heard_by(mut heard: Recognition, elapsed_ms: u32, length_ms: u32) -> Recognition {
    let words = Vec::from_iter(heard.text.split(' '));
    let said = words.len() * elapsed_ms as usize / length_ms as usize;
    heard.text = words[..said.min(words.len())].join(" ");
    heard
}
