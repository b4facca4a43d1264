//! Inputs that are not speech: touches, holds, peers and operators' commands.

use crate::{
    Brain, Control, Effect, Ending, Event, Fault, Kind, Mode, Output, Touch, Via, agenda::Task,
    attention::Opener, quiet::Quiet,
};

const FACE_WINDOW_MS: u32 = 5000;
/// A hold that nobody releases would otherwise leave the bot mute for good.
const LONGEST_HOLD_MS: u32 = 60_000;

impl Brain {
    pub(crate) fn control(&mut self, control: Control, via: Option<Via>) {
        let first = self.cx.effects.len();
        self.obey(control, via);
        for effect in &mut self.cx.effects[first..] {
            // The end of a turn belongs to whatever began it.
            if let Effect::Event(event @ Event { turn_id: None, utterance_id: None, .. }) = effect {
                event.via = via;
            }
        }
    }

    fn obey(&mut self, control: Control, via: Option<Via>) {
        let now = self.cx.now();
        match control {
            Control::Tap => self.touch(Touch::Tap, Opener::Tap),
            Control::Palm => self.touch(Touch::Palm, Opener::Palm),
            Control::Summon => self.summon(Touch::Summon, "summon"),
            Control::Talk { held: true } => {
                self.talk_until = Some(now.after(LONGEST_HOLD_MS));
                self.summon(Touch::TalkButton, "talk-button");
            }
            Control::Talk { held: false } => self.talk_until = self.talk_until.min(Some(now)),
            Control::FaceArrived => {
                self.cx.note(Kind::Touch { name: Touch::FaceArrival });
                if self.rules.face_arrival && self.mode == Mode::Idle && self.gag().is_none() {
                    self.listen(Opener::Face, FACE_WINDOW_MS);
                }
            }
            Control::FaceLeft => {
                self.cx.note(Kind::Touch { name: Touch::FaceLeft });
                if self.attention.current().is_some_and(|window| window.opener == Opener::Face) {
                    self.close_window("face left");
                }
            }
            Control::Sound => {
                self.bare_onset = Some(now);
                self.cx.note(Kind::Onset { started_at: now });
            }
            Control::PlaybackStarted if self.turn.is_none() => self.plan(Task::Outside, via),
            Control::PlaybackEnded if self.mode == Mode::Speaking => {
                self.settle(Ending::Done, "playback ended");
            }
            Control::PlaybackStarted | Control::PlaybackEnded => {}
            Control::Hold { on } => self.hold(on),
            Control::Quiet { on: true, minutes } => {
                self.begin_quiet(Quiet::lasting(now, minutes), "asked for");
            }
            Control::Quiet { on: false, .. } => self.end_quiet("asked for"),
            Control::QuietHours { until } => self.set_quiet_hours(until),
            Control::Capture { on } => {
                self.capturing = on;
                self.cx.note(Kind::Capture { on });
                if on {
                    self.fall_silent("capture");
                }
            }
            Control::Moving { on } => self.moving.set(now, on),
            Control::Idling { on } => self.idling.set(now, on),
            Control::Joined { output } => {
                self.cx.note(Kind::PeerJoined { output });
                self.change_output(output, "the speaker changed");
            }
            Control::Lost => {
                self.cx.note(Kind::PeerLost);
                self.change_output(self.kept.unattended_output(), "the speaker was lost");
            }
            Control::Think { text } => self.plan(Task::Think { text }, via),
            Control::Speak { text } => self.plan(Task::Speak { text }, via),
            Control::Replay(recital) => self.plan(Task::Replay(recital), via),
            Control::Forget { turns, rewritten } => self.forget(&turns, rewritten),
            Control::Erase { spans, reply_spans } => self.erase(&spans, &reply_spans),
            Control::EndSession => {
                self.fall_silent("session ended");
                self.end_session("asked for");
            }
            Control::Shutdown => {
                self.fall_silent("the station stopped");
                self.output = Output::Offline;
            }
        }
    }

    fn touch(&mut self, name: Touch, opener: Opener) {
        self.cx.note(Kind::Touch { name });
        if opener == Opener::Tap {
            self.end_quiet("tap");
            if matches!(self.mode, Mode::Listening | Mode::Followup) {
                return self.close_window("tap");
            }
        }
        if self.gag().is_none() {
            self.interrupt(opener.name());
            self.listen(opener, self.rules.listen_ms);
        }
    }

    fn summon(&mut self, name: Touch, why: &str) {
        self.cx.note(Kind::Touch { name });
        self.end_quiet(why);
        if self.gag().is_none() {
            self.interrupt(why);
            self.listen(Opener::Tap, self.rules.listen_ms);
        }
    }

    fn change_output(&mut self, output: Output, why: &str) {
        (self.output, self.talk_until) = (output, None);
        if output == Output::Device && !self.kept.had_device {
            self.kept.had_device = true;
            self.cx.perform(Effect::Keep);
        }
        if self.mode == Mode::Speaking {
            self.settle(Ending::Interrupted, why);
        }
    }

    fn hold(&mut self, on: bool) {
        if self.held_since.is_some() != on {
            self.held_since = on.then_some(self.cx.now());
            self.cx.note(Kind::PlaybackHold { on });
        }
    }

    pub(crate) fn expire_hold(&mut self) {
        if self.held_since.is_some_and(|since| self.cx.reached(since.after(LONGEST_HOLD_MS))) {
            let message = format!("playback was held for {} s", LONGEST_HOLD_MS / 1000);
            self.cx.note(Kind::Error { source: Fault::Watchdog, message });
            self.interrupt("held for too long");
            self.hold(false);
        }
    }
}
