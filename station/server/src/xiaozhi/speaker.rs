//! A device plays only in its speaking state, drops what overflows its queue of 40 packets, and
//! reports neither. So its queue is modelled here.

use std::collections::VecDeque;

use serde_json::json;
use vocabulary::{Time, samples_in};

use super::effect::Effect;

pub(super) const PACKET_MS: u32 = 60;
const PACKET: usize = samples_in(PACKET_MS);
/// The ping that follows `tts start`. The link's own ids begin at 1.
pub(super) const START_PING: u64 = 0;
/// How long its pong is waited for.
const PONG_MS: u32 = 1000;
/// The time a device then gets to enter its speaking state, which clears its queue.
const SETTLE_MS: u32 = 70;
/// The most that is queued on the device. It plays on for this long after an interruption.
const WINDOW_MS: u32 = 8 * PACKET_MS;
/// Allows for the network, since older firmware opens its microphone as soon as it is told to stop.
const TAIL_MS: u32 = 60;

#[derive(Default)]
pub(super) struct Speaker {
    state: State,
    samples: VecDeque<f32>,
    /// Each with the time at which its words are due.
    subtitles: VecDeque<(Time, String)>,
    /// Whether the reply is still going on, even if it is silent for now.
    replying: bool,
    emotion: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Quiet,
    /// Told at this time to speak. A slow network could yet deliver audio right behind that.
    Told(Time),
    /// It has the message, but a tool that was called before then keeps it from acting.
    Stalled(Time),
    Settling {
        until: Time,
    },
    Playing {
        until: Time,
    },
}

impl Speaker {
    pub fn is_quiet(&self) -> bool {
        self.state == State::Quiet
    }

    pub fn queue(&mut self, samples: Vec<f32>) {
        self.samples.extend(samples);
    }

    pub fn subtitle(&mut self, at: Time, text: String) {
        self.replying = true;
        self.subtitles.push_back((at, text));
    }

    pub fn end_reply(&mut self, now: Time) {
        self.replying = false;
        let heard = !self.is_quiet();
        self.subtitles.retain(|(at, _)| heard && *at <= now);
    }

    pub fn pong(&mut self) {
        if let State::Told(at) = self.state {
            self.state = State::Stalled(at);
        }
    }

    pub fn clear(&mut self) {
        self.samples.clear();
        self.subtitles.clear();
    }

    /// A device that has sent `abort` stays in its speaking state until it is told to stop.
    pub fn abort(&mut self, out: &mut Vec<Effect>) {
        *self = Self { emotion: self.emotion, ..Self::default() };
        out.push(Effect::Send(json!({"type": "tts", "state": "stop"})));
    }

    pub fn show(&mut self, emotion: &'static str, out: &mut Vec<Effect>) {
        if self.emotion.replace(emotion) != Some(emotion) {
            out.push(Effect::Send(json!({"type": "llm", "emotion": emotion})));
        }
    }

    /// `busy_since` is when the oldest unanswered tool call was sent.
    pub fn poll(&mut self, now: Time, busy_since: Option<Time>, out: &mut Vec<Effect>) {
        if self.is_quiet() && !self.samples.is_empty() {
            self.state = State::Told(now);
            out.push(Effect::Send(json!({"type": "tts", "state": "start"})));
            out.push(Effect::Ping(START_PING));
            // The device has put on a neutral face each time that it began to listen.
            if let Some(emotion) = self.emotion.take() {
                self.show(emotion, out);
            }
        }
        while self.state != State::Quiet
            && let Some((_, text)) = self.subtitles.pop_front_if(|(at, _)| *at <= now)
        {
            out.push(Effect::Send(json!({"type": "tts", "state": "sentence_start", "text": text})));
        }
        if matches!(self.state, State::Told(at) if at.after(PONG_MS) <= now) {
            self.pong();
        }
        if let State::Stalled(at) = self.state
            && busy_since.is_none_or(|since| since > at)
        {
            self.state = State::Settling { until: now.after(SETTLE_MS) };
        }
        while self.next_step().is_some_and(|at| at <= now) {
            self.state = match self.state {
                State::Playing { .. } if self.samples.is_empty() => return self.abort(out),
                State::Playing { until } => {
                    let packet = (0..PACKET).map(|_| self.samples.pop_front().unwrap_or(0.0));
                    out.push(Effect::Play(packet.collect()));
                    State::Playing { until: until.max(now).after(PACKET_MS) }
                }
                _ => State::Playing { until: now },
            };
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        let subtitle = self.subtitles.front().filter(|_| !self.is_quiet()).map(|(at, _)| *at);
        subtitle.into_iter().chain(self.next_step()).min()
    }

    fn next_step(&self) -> Option<Time> {
        match (self.state, self.samples.len()) {
            (State::Quiet | State::Stalled(_), _) => None,
            (State::Told(at), _) => Some(at.after(PONG_MS)),
            (State::Settling { until }, _) => Some(until),
            (State::Playing { until }, 0) => (!self.replying).then(|| until.after(TAIL_MS)),
            // Part of a packet waits for the rest until the device is about to run dry.
            (State::Playing { until }, ..PACKET) => Some(until.before(PACKET_MS)),
            (State::Playing { until }, _) => Some(until.before(WINDOW_MS - PACKET_MS)),
        }
    }
}
