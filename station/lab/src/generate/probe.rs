//! One real brain at one pace, given one input at a time.

use std::mem;

use brain::{Effect, Event, Kind, Mode, Rules};
use serde_json::json;
use vocabulary::{ChatRequest, Message, Time};
use world::{Answer, World};

use super::state::{Observer, State};
use crate::scenario::{Fail, Pattern, Short, Step, Words, chat_events, is_decision};

/// A reply with fewer letters is over too soon for an input to land in it on every machine.
const LONG_REPLY: usize = 60;
/// A microphone is given this much silence after a sound.
const TAIL_MS: u32 = 400;
/// Longer than the wait before a second try.
const RETRY_MS: u32 = 1000;

/// How fast things go around the brain.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// The pause before each input.
    pub beat_ms: u32,
    pub ms_per_letter: u32,
}

#[derive(Clone)]
pub(super) struct Probe {
    world: World,
    observer: Observer,
    beat_ms: u32,
    /// When the last thing happened that a scenario would count its deadlines from.
    mark: Time,
    /// Whether the latest words that the bot was given are many.
    long_reply: bool,
    inputs: usize,
}

/// What came of an input, without its times.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Response {
    pub events: Vec<Pattern>,
    pub verdict: Option<String>,
    pub refusal: Option<Words>,
    /// What the model was asked, if it was asked anew.
    pub question: Option<String>,
    /// The last word of history before that, which shows whether a reply was cut off.
    pub last_word: Option<String>,
}

impl Probe {
    pub fn new(rules: &Rules, Pace { beat_ms, ms_per_letter }: Pace) -> Self {
        let mut world = World::with(|usual| *usual = rules.clone());
        (world.otherwise, world.ms_per_letter) = (Answer::Hang, ms_per_letter);
        let (observer, mark) = (Observer::default(), world.now);
        Self { world, observer, beat_ms, mark, long_reply: false, inputs: 0 }
    }

    pub fn state(&self) -> State {
        self.observer.state(&self.world)
    }

    /// Whether the input means anything now. `None` is the passing of time.
    pub fn can_take(&self, input: Option<&Step>) -> bool {
        match input {
            Some(Step::Reply(_)) => self.world.awaits_reply(),
            Some(_) => true,
            None => self.world.brain.deadline().is_some(),
        }
    }

    /// Returns the response, and how long its first event took. `None` if time got in first.
    pub fn take(&mut self, input: Option<&Step>) -> Option<(Response, u32)> {
        let mut response = Response::default();
        match input {
            Some(step) => {
                self.world.wait(self.beat_ms);
                if self.has_news() {
                    return None;
                }
                self.mark = self.world.now;
                self.give(step);
            }
            None => while !self.has_news() && self.world.step() {},
        }
        let took_ms = self.world.now.since(self.mark);
        self.read(&mut response);
        while self.is_passing() && self.world.step() {
            self.read(&mut response);
        }
        response.question.take_if(|_| !self.world.awaits_reply());
        Some((response, took_ms))
    }

    pub fn come_to_rest(mut self) {
        self.world.come_to_rest();
    }

    fn give(&mut self, step: &Step) {
        let (world, now) = (&mut self.world, self.mark);
        self.inputs += 1;
        match step {
            Step::Say(text) => drop(world.say(text)),
            Step::Hear(Short(heard)) => drop(world.hear_with(&heard.text, |typed| {
                [typed.started_at, typed.ended_at] = heard.times(now);
                typed.confidence = heard.confidence();
            })),
            Step::Voice(Short(voice)) => {
                let id = world.begin(&voice.text, voice.recognition().confidence, voice.millis());
                self.mark = now.after(voice.millis());
                world.wait(voice.millis() + TAIL_MS);
                while world.verdicts(&id).is_empty() && world.step() {}
            }
            Step::Reply(Short(reply)) => {
                self.long_reply = reply.text.len() >= LONG_REPLY;
                world.reply(chat_events(reply.clone(), self.inputs));
                let retries = |world: &World| {
                    let waiting = world.mode() == Mode::Thinking && !world.awaits_reply();
                    reply.fail == Some(Fail::Temporary) && waiting
                };
                while retries(world) && world.now.since(now) < RETRY_MS {
                    world.wait(10);
                }
            }
            other => world.control(other.control().expect("the other inputs are controls")),
        }
    }

    fn has_news(&self) -> bool {
        self.world.events().any(|(_, event)| is_decision(event))
    }

    /// Whether the bot is in a state that it is about to leave by itself.
    fn is_passing(&self) -> bool {
        match self.world.mode() {
            Mode::Speaking => !self.long_reply && !self.observer.held,
            _ => self.world.is_working(),
        }
    }

    fn read(&mut self, response: &mut Response) {
        for (at, _, effects) in mem::take(&mut self.world.log) {
            for effect in effects {
                match effect {
                    Effect::Ask { chat, .. } => response.asked(&chat),
                    Effect::Event(event) => self.note(at, &event, response),
                    _ => {}
                }
            }
        }
    }

    fn note(&mut self, at: Time, event: &Event, response: &mut Response) {
        self.observer.note(event);
        let like = Pattern::like(event);
        let expected = match &event.kind {
            Kind::Refused { why, .. } => return response.refusal = why.clone().try_into().ok(),
            Kind::TurnOpen { cause } => {
                self.long_reply = *cause == brain::Cause::Speak;
                like.with("cause", json!(cause))
            }
            Kind::Request { attempt: attempt @ 2.., .. } => like.with("attempt", json!(attempt)),
            Kind::Request { step: step @ 2.., .. } => like.with("step", json!(step)),
            Kind::PlaybackHold { .. } => like,
            Kind::Verdict(_) => {
                response.verdict.get_or_insert(like.to_string());
                like
            }
            _ if is_decision(event) => like,
            _ => return,
        };
        response.events.push(expected);
        self.mark = self.mark.max(at);
    }
}

impl Response {
    fn asked(&mut self, chat: &ChatRequest) {
        let mut messages = chat.messages.iter().rev();
        let question = messages.next().filter(|last| matches!(last, Message::User { .. }));
        self.question = question.map(|message| message.text().into());
        let last_word = messages.next().and_then(|message| message.text().split(' ').next_back());
        self.last_word = last_word.map(String::from);
    }
}
