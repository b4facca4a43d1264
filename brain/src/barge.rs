//! Duck, then decide. Sound over a reply lowers the voice at once and may silence it, and both can
//! be undone. Only an utterance's final verdict ends the turn.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::{Brain, Clock, Effect, Kind, Verdict, endpoint::Live, language::words};

/// A partial transcript of less voice than this is often empty for real speech too.
const TELLING_MS: u32 = 1200;
/// How often a reply gives way to sound that turns out to have no words. After that it only
/// ducks, or a noisy room would have it repeat one clause for ever.
const MAX_FALSE_ALARMS: u32 = 3;

/// How far the voice has given way, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Voice {
    Full,
    Ducked,
    /// Someone began to speak before the reply did.
    Waiting,
    /// Sound has gone on too long to talk over.
    Outlasted,
    /// Words were heard that will take the floor.
    Overruled,
    /// A stop word was heard.
    Stopped,
}

impl Voice {
    pub fn is_silent(self) -> bool {
        self > Self::Ducked
    }
}

impl Brain {
    pub(crate) fn arbitrate(&mut self) {
        let Some(turn) = &self.turn else { return };
        let speaking = turn.spoke_at.is_some();
        let mut clock = self.cx.clock;
        let bare = self.bare_onset.filter(|_| speaking && self.rules.barge_hold);
        let ducked = bare.is_some_and(|at| !clock.reached(at.after(self.rules.duck_release_ms)));
        let claims = self.endpointer.open().map(|live| self.claim(live, &mut clock));
        let voice = claims.chain(ducked.then_some(Voice::Ducked)).max().unwrap_or(Voice::Full);
        self.cx.clock = clock;
        self.set_voice(voice, speaking);
    }

    /// How far the voice should give way to one utterance, on the evidence so far.
    fn claim(&self, live: &Live, clock: &mut Clock) -> Voice {
        let (Some(turn), rules) = (&self.turn, &self.rules) else { return Voice::Full };
        let mut explained = None;
        if let (Some(so_far), Some(transcript)) = (live.so_far(), &live.transcript) {
            let (verdict, extent) = (self.judge(&so_far).verdict, transcript.extent);
            let telling = extent.whole || extent.voiced_ms >= TELLING_MS;
            if verdict.is_stop() {
                return Voice::Stopped;
            } else if verdict.is_admitted() && rules.barge_hold {
                if telling || words(&so_far.heard.text).len() >= 2 {
                    return Voice::Overruled;
                }
            } else if telling || verdict == Verdict::SelfEcho {
                explained = Some(extent);
            }
        }
        let unexplained = explained.is_none_or(|extent| live.voiced_since >= extent.end);
        if !rules.barge_hold || !unexplained {
            return Voice::Full;
        }

        let addressed = live.origin.tapped || self.address_at(live.started_at).is_some();
        if addressed && turn.false_alarms < MAX_FALSE_ALARMS {
            if turn.spoke_at.is_none() {
                return Voice::Waiting;
            }
            let known_ms = explained.map_or(0, |extent| extent.voiced_ms);
            let voiced_ms = live.voiced_by(clock.now).saturating_sub(known_ms);
            let left_ms = rules.barge_sustain_ms.saturating_sub(voiced_ms);
            // Once silent, stay so: a pause takes a little off the count, and a transcript that ends
            // in mid-word may lack what the one before had.
            let outlasted = left_ms == 0 || self.voice.is_silent();
            if outlasted || live.is_sounding() && clock.reached(clock.now.after(left_ms)) {
                return Voice::Outlasted;
            }
        }
        let released = clock.reached(live.voiced_since.after(rules.duck_release_ms));
        if released || turn.spoke_at.is_none() { Voice::Full } else { Voice::Ducked }
    }

    fn set_voice(&mut self, voice: Voice, speaking: bool) {
        let before = mem::replace(&mut self.voice, voice);
        let Some(turn) = self.turn.as_mut().filter(|_| voice != before) else { return };
        if (before == Voice::Ducked) != (voice == Voice::Ducked) {
            self.cx.perform(Effect::Duck { on: voice == Voice::Ducked });
        }
        if voice == Voice::Stopped {
            self.cx.perform(Effect::Halt);
        }
        if matches!(before, Voice::Waiting | Voice::Outlasted) && !voice.is_silent() {
            turn.false_alarms += 1;
        }
        let kind = match voice {
            _ if !speaking || before.is_silent() && voice.is_silent() => return,
            Voice::Ducked => Kind::BargeHold,
            Voice::Full if before.is_silent() => {
                Kind::BargeResume { why: "from the clause".into() }
            }
            Voice::Full => Kind::BargeResume { why: "no interruption".into() },
            Voice::Stopped => Kind::BargeSilence { why: "a stop word".into() },
            Voice::Overruled => Kind::BargeSilence { why: "words".into() },
            Voice::Waiting | Voice::Outlasted => {
                Kind::BargeSilence { why: "BARGE_SUSTAIN_MS of sound".into() }
            }
        };
        let mut event = turn.event(kind);
        let latest = self.endpointer.open().next_back();
        event.utterance_id = latest.map(|live| live.id.clone());
        self.cx.note(event);
    }

    /// Forgets a barge-in, when the reply that it was over is gone.
    pub(crate) fn restore_voice(&mut self) {
        if mem::replace(&mut self.voice, Voice::Full) == Voice::Ducked {
            self.cx.perform(Effect::Duck { on: false });
        }
    }
}
