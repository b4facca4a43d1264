//! The gates that an utterance passes, in order. Judging changes nothing, so a draft or a barge-in
//! can ask what the verdict would be.

use vocabulary::{Span, Time};

use crate::{
    Brain, Judgement, Rules, Utterance, Verdict,
    attention::Window,
    language::{self, Stop, Word, words},
};

/// Why speech counts as meant for the bot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Address {
    Tapped,
    Named,
    OpenMicrophone,
    Window(Window),
}

impl Address {
    pub fn why(self) -> String {
        match self {
            Self::Tapped => "addressed by the caller".into(),
            Self::Named => "called by name".into(),
            Self::OpenMicrophone => "open microphone".into(),
            Self::Window(window) => format!("window open ({})", window.opener.name()),
        }
    }

    /// Whether the speech follows on from a reply, with nobody asking for the bot's attention.
    pub fn is_followup(self) -> bool {
        matches!(self, Self::Window(window) if window.opener.is_automatic())
    }
}

/// Drops audio that is not worth transcribing.
pub(crate) fn audio_gate(
    span: Span,
    voiced_ms: u32,
    over_reply: bool,
    rules: &Rules,
) -> Option<Judgement> {
    let share = u64::from(voiced_ms) * 100 / u64::from(span.millis().max(1));
    let (gate, least) = match over_reply {
        true => ("STT_MIN_VOICED_PCT", rules.min_voiced_pct),
        false => ("STT_MIN_VOICED_PCT_IDLE", rules.min_voiced_pct_idle),
    };
    if voiced_ms < rules.min_utterance_ms {
        let dropped = Verdict::TooShort.because("STT_MIN_UTTERANCE_MS", "too little voice");
        Some(dropped.measured(voiced_ms, rules.min_utterance_ms))
    } else if share < least.into() {
        let dropped = Verdict::Unvoiced.because(gate, "too little of the sound was voice");
        Some(dropped.measured(share as u32, least))
    } else {
        None
    }
}

impl Brain {
    pub(crate) fn judge(&self, utterance: &Utterance) -> Judgement {
        let said = words(&utterance.heard.text);
        let unheard = utterance.voiced_ms.filter(|_| said.is_empty()).and_then(|voiced_ms| {
            let over_reply = self.speaking.contains(utterance.span.start);
            audio_gate(utterance.span, voiced_ms, over_reply, &self.rules)
        });
        unheard
            .or_else(|| self.echo_or_stop_gate(utterance, &said))
            .or_else(|| self.gag_gate(utterance))
            .or_else(|| self.confidence_gate(utterance, &said))
            .or_else(|| self.content_gate(utterance, &said))
            .unwrap_or_else(|| match self.address(utterance) {
                Some(address) => self.place(utterance, address),
                None => self.not_addressed(utterance.span.start),
            })
    }

    pub(crate) fn address(&self, utterance: &Utterance) -> Option<Address> {
        if utterance.origin.tapped {
            Some(Address::Tapped)
        } else if language::after_name(&utterance.heard.text, &self.rules.wake_name).is_some() {
            Some(Address::Named)
        } else {
            self.address_at(utterance.span.start)
        }
    }

    pub(crate) fn address_at(&self, began: Time) -> Option<Address> {
        if self.rules.always_addressed {
            return Some(Address::OpenMicrophone);
        }
        self.attention.covering(began, self.rules.grace_ms).map(Address::Window)
    }

    /// One gate, because a real "stop" can arrive in the middle of an echo.
    fn echo_or_stop_gate(&self, utterance: &Utterance, said: &[Word]) -> Option<Judgement> {
        let own = self.played.unexplained(said, utterance.span);
        let match_pct = 100 * (said.len() - own.len()) / said.len().max(1);
        if match_pct < self.rules.echo_match_pct as usize {
            return self.stop_gate(utterance, said);
        }
        let over_echo = if own.is_empty() { None } else { self.stop_gate(utterance, &own) };
        over_echo.or_else(|| {
            let echo = Verdict::SelfEcho.because("STT_ECHO_MATCH_PCT", "repeats the reply");
            Some(echo.measured(match_pct as u32, self.rules.echo_match_pct))
        })
    }

    fn stop_gate(&self, utterance: &Utterance, said: &[Word]) -> Option<Judgement> {
        let Utterance { span, heard, .. } = utterance;
        let active = self.busy.overlaps(*span) || self.moving.overlaps(*span);
        if !self.rules.voice_stop || !(active || self.idling.overlaps(*span)) {
            return None;
        }
        let has_stop = said.iter().any(|word| word.text == "stop");
        let (verdict, why) = match language::stop_intent(said, &self.rules.wake_name) {
            // Idle motion goes on all day, when "wait" or "be quiet" must mean what it usually does.
            intent if !active && (intent.is_none() || !has_stop) => return None,
            Some(Stop::Dismiss) => (Verdict::Dismiss, "told to stop"),
            Some(Stop::Pause) => (Verdict::Pause, "told to wait"),
            None => return self.misheard_stop_gate(utterance, said),
        };
        let (confidence, least) = (heard.confidence, self.rules.stop_confidence);
        let stop = verdict.because("STT_STOP_CONFIDENCE", why);
        (confidence >= least as f32).then(|| stop.measured(confidence, least))
    }

    /// "Stop" is often transcribed as some other word.
    fn misheard_stop_gate(&self, utterance: &Utterance, said: &[Word]) -> Option<Judgement> {
        let (heard, rules) = (&utterance.heard, &self.rules);
        let score = f64::from(heard.stop_score);
        if said.len() <= 1 && score > 0.0 && score >= rules.stop_score {
            let stop = Verdict::Dismiss.because("STT_STOP_SCORE", "sounded like \"stop\"");
            return Some(stop.measured(score, rules.stop_score));
        }
        // With a soft "t" and "p", little more than the hiss is left to go by.
        let hissed = matches!(said, [word] if language::resembles_stop(&word.text));
        let unsure =
            utterance.voiced_ms.is_some() && heard.confidence < rules.min_confidence as f32;
        let stop = Verdict::Dismiss
            .because("STT_MIN_CONFIDENCE", "one unclear word that began like \"stop\"");
        (hissed && unsure).then(|| stop.measured(heard.confidence, rules.min_confidence))
    }

    fn gag_gate(&self, utterance: &Utterance) -> Option<Judgement> {
        let gag = self.gag()?;
        let roused = gag.verdict == Verdict::Quiet
            && utterance.heard.confidence >= self.rules.min_confidence as f32
            && language::ends_quiet(&utterance.heard.text, &self.rules.wake_name);
        Some(if roused { Verdict::Wake.because("WAKE_NAME", "told to wake up") } else { gag })
    }

    fn confidence_gate(&self, utterance: &Utterance, said: &[Word]) -> Option<Judgement> {
        let rules = &self.rules;
        let brief_interruption = said.len() <= 2
            && self.speaking.contains(utterance.span.end)
            && !language::is_backchannel(said);
        let gates = [
            (true, Verdict::Garbage, "STT_GARBAGE_CONFIDENCE", rules.garbage_confidence),
            (true, Verdict::LowConfidence, "STT_MIN_CONFIDENCE", rules.min_confidence),
            (
                brief_interruption,
                Verdict::LowConfidence,
                "BARGE_MIN_CONFIDENCE",
                rules.barge_min_confidence,
            ),
        ];
        let confidence = utterance.heard.confidence;
        let (_, verdict, gate, least) = gates.into_iter().find(|&(applies, .., least)| {
            applies && !said.is_empty() && confidence < least as f32
        })?;
        Some(verdict.because(gate, "the recogniser was unsure").measured(confidence, least))
    }

    fn content_gate(&self, utterance: &Utterance, said: &[Word]) -> Option<Judgement> {
        if self.speaking.contains(utterance.span.end) && language::is_backchannel(said) {
            Some(Verdict::Backchannel.because("backchannel", "only acknowledges the reply"))
        } else if language::is_wordless(said) {
            Some(Verdict::NoWords.because("words", "no words were heard").measured(0, 1))
        } else {
            None
        }
    }

    fn not_addressed(&self, began: Time) -> Judgement {
        let Some(window) = self.attention.last_before(began) else {
            let why = format!("no window was open, and {:?} was not said", self.rules.wake_name);
            return Verdict::NotAddressed.because("window", why);
        };
        let (name, late_ms) = (window.opener.name(), began.since(window.span.end));
        if self.chain >= self.rules.max_chain {
            let why = "too many follow-up turns in a row: tap, or say the name";
            let ended = Verdict::NotAddressed.because("CONV_MAX_CHAIN", why);
            return ended.measured(self.chain, self.rules.max_chain);
        }
        let why = format!("began {late_ms} ms after the window closed ({name})");
        Verdict::NotAddressed
            .because("window", why)
            .measured(began.since(window.span.start), window.span.millis())
    }
}
