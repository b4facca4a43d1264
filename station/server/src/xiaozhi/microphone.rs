//! What a device's `listen` messages mean for the conversation.

use brain::Control;
use runtime::MAX_UTTERANCE_CHARS;
use vocabulary::Time;

use super::effect::Effect;

/// `detect` carries a wake word if `start` follows within this long, and otherwise typed text.
const WAKE_MS: u32 = 500;
/// A device that was told to speak just as its button went down never reports the release.
const RELEASE_MS: u32 = 2000;

#[derive(Default)]
pub(super) struct Microphone {
    mode: Mode,
    /// When the talk button will count as released, unless more audio comes.
    held_until: Option<Time>,
    /// The text of a `detect`, and when it will count as typed.
    detected: Option<(Time, String)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    /// Audio that comes now is the wake word.
    #[default]
    Off,
    Button,
    /// The talk button was let go.
    Released,
    /// `auto` or `realtime`: it listens until the station hangs up.
    Open,
}

impl Microphone {
    /// Whether the device has listened on this connection, and its talk button is not held.
    pub fn allows_sleep(&self) -> bool {
        self.mode != Mode::Off && self.held_until.is_none()
    }

    fn is_open(&self) -> bool {
        self.mode == Mode::Open
    }

    pub fn start(&mut self, now: Time, manual: bool, out: &mut Vec<Effect>) {
        self.detected = None;
        if manual {
            (self.mode, self.held_until) = (Mode::Button, Some(now.after(RELEASE_MS)));
            out.push(Effect::Control(Control::Talk { held: true }));
        } else if !self.is_open() {
            // In `auto` it starts again after each reply, which is nobody asking for attention.
            self.mode = Mode::Open;
            out.push(Effect::Control(Control::Summon));
        }
    }

    pub fn stop(&mut self, out: &mut Vec<Effect>) {
        (self.mode, self.held_until) = (Mode::Released, None);
        out.push(Effect::Control(Control::Talk { held: false }));
    }

    pub fn detect(&mut self, now: Time, text: &str) {
        let typed_at = if self.is_open() { now } else { now.after(WAKE_MS) };
        self.detected = Some((typed_at, text.chars().take(MAX_UTTERANCE_CHARS).collect()));
    }

    pub fn hear(&mut self, now: Time, samples: Vec<f32>, out: &mut Vec<Effect>) {
        if matches!(self.mode, Mode::Button | Mode::Open) {
            self.held_until = self.held_until.map(|_| now.after(RELEASE_MS));
            out.push(Effect::Hear(samples));
        }
    }

    pub fn poll(&mut self, now: Time, out: &mut Vec<Effect>) {
        if self.held_until.take_if(|until| *until <= now).is_some() {
            out.push(Effect::Control(Control::Talk { held: false }));
        }
        out.extend(self.detected.take_if(|(at, _)| *at <= now).map(|(_, text)| Effect::Say(text)));
    }

    pub fn deadline(&self) -> Option<Time> {
        self.detected.iter().map(|(at, _)| *at).chain(self.held_until).min()
    }
}
