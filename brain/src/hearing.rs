//! Speech coming in, and what each verdict sets off.

use vocabulary::{Activity, Recognition, Span, TurnId, UtteranceId};

use crate::{
    Brain, Cause, Effect, Ending, Endpoint, Event, Fault, Judgement, Kind, Origin, Typed,
    Utterance, Verdict, attention::Opener, barge::Voice, endpoint::TRANSCRIPT_TIMEOUT_MS,
    gates::Address, language::words, turn::Turn,
};

/// How long typed speech is taken to have lasted.
const TYPED_MS: u32 = 1500;
/// How long a bare onset can be the start of typed speech.
const BARE_ONSET_MS: u32 = 30_000;
const ACKNOWLEDGEMENT: &str = "Yes?";

impl Brain {
    pub(crate) fn observe(&mut self, id: UtteranceId, activity: Activity, origin: Origin) {
        let mut over_reply = false;
        if let Activity::Onset { at } = activity {
            over_reply = self.speaking.contains(at);
            let onset = Event::from(Kind::Onset { started_at: at });
            self.cx.note(onset.utterance(&id).via(origin.via));
        }
        self.endpointer.observe(id, activity, origin, over_reply);
    }

    pub(crate) fn transcribed(
        &mut self,
        id: &UtteranceId,
        revision: u32,
        result: Result<Recognition, String>,
    ) {
        let heard = result.unwrap_or_else(|message| {
            self.cx.note(Event::from(Kind::Error { source: Fault::Stt, message }).utterance(id));
            Recognition::default()
        });
        let previous = self.get_partial_utterance(id);
        self.endpointer.transcribed(self.cx.now(), id, revision, heard);
        self.judge_partial_for_stop(id, previous);
    }

    /// The words of an open utterance's latest transcript.
    pub fn heard(&self, utterance: &UtteranceId) -> &str {
        self.endpointer.heard(utterance)
    }

    pub(crate) fn endpoint(&mut self) {
        if self.voice == Voice::Stopped {
            self.endpointer.accept();
        }
        let contested = self.turn.is_some();
        match self.endpointer.poll(&mut self.cx.clock, &self.rules, contested, self.talk_until) {
            Some(Endpoint::Transcribe { utterance, revision }) => {
                self.cx.perform(Effect::Transcribe { utterance, revision, urgent: contested });
            }
            Some(Endpoint::Ended(ended)) => {
                self.close_utterance(ended, |brain, utterance| brain.judge(utterance));
            }
            Some(Endpoint::TimedOut(ended)) => self.close_utterance(ended, Self::judge_timed_out),
            None => {}
        }
    }

    fn close_utterance(&mut self, ended: Utterance, judge: fn(&mut Self, &Utterance) -> Judgement) {
        let (utterance, started_at) = (ended.id.clone(), ended.span.start);
        self.cx.perform(Effect::Close { utterance, started_at });
        self.hear_with(ended, judge);
    }

    /// Reports the timeout, and judges the words of an earlier transcript if there are any.
    fn judge_timed_out(&mut self, utterance: &Utterance) -> Judgement {
        let message = format!(
            "speech recognition timed out after {TRANSCRIPT_TIMEOUT_MS} ms: check the server at \
             STT_URL if one is set, and otherwise the machine's load"
        );
        let error = Kind::Error { source: Fault::Stt, message: message.clone() };
        self.cx.note(Event::from(error).utterance(&utterance.id));
        match words(&utterance.heard.text).is_empty() {
            true => Verdict::SttTimeout.because("stt-timeout", message),
            false => self.judge(utterance),
        }
    }

    pub(crate) fn hear(&mut self, utterance: Utterance) {
        self.hear_with(utterance, Self::judge_whole_utterance);
    }

    fn hear_with(&mut self, utterance: Utterance, judge: fn(&mut Self, &Utterance) -> Judgement) {
        if utterance.origin.tapped {
            self.end_quiet("tap");
        }
        let judgement = judge(self, &utterance);
        self.act(utterance, judgement);
    }

    pub(crate) fn hear_typed(&mut self, typed: Typed) {
        let utterance = self.as_utterance(typed, false);
        self.hear(utterance);
    }

    pub(crate) fn say(&mut self, typed: Typed) {
        let utterance = self.as_utterance(typed, true);
        self.end_quiet("addressed");
        self.stop_motion_if_told(&utterance);
        let judgement = self.gag().unwrap_or_else(|| {
            if words(&utterance.heard.text).is_empty() {
                return Verdict::NoWords.because("words", "the text has no words").measured(0, 1);
            }
            self.interrupt("addressed again");
            self.place(&utterance, Address::Tapped)
        });
        self.act(utterance, judgement);
    }

    fn as_utterance(&self, typed: Typed, tapped: bool) -> Utterance {
        let end = typed.ended_at.unwrap_or(self.cx.now());
        let onset = self.bare_onset.filter(|&at| at <= end && end.since(at) < BARE_ONSET_MS);
        let changed = Some(self.mode_since).filter(|&since| since <= end);
        let assumed = end.before(TYPED_MS).max(changed.unwrap_or_default());
        let start = typed.started_at.or(onset).unwrap_or(assumed);
        let Typed { id, via, text, confidence, .. } = typed;
        Utterance {
            id,
            origin: Origin { via: Some(via), tapped },
            span: Span { start, end },
            voiced_ms: None,
            heard: Recognition { text, confidence, finished: 1.0, stop_score: 0.0 },
        }
    }

    fn act(&mut self, utterance: Utterance, judgement: Judgement) {
        self.bare_onset = None;
        self.note_transcript(&utterance);
        let verdict = judgement.verdict;
        let next = match verdict {
            Verdict::Start => Some(self.draft_for(&utterance)),
            Verdict::Wake => Some(self.acknowledgement(&utterance)),
            _ => None,
        };
        let merged = self.turn.as_ref().filter(|_| verdict == Verdict::Merge);
        let turn_id = next.as_ref().or(merged).map(|turn| turn.id.clone());
        self.note_verdict(&utterance, judgement, turn_id);

        if let Some(next) = next {
            let address = self.address(&utterance);
            self.end_quiet("told to wake up");
            self.note_barge(Kind::BargeYield, &utterance);
            self.settle(Ending::Interrupted, "gave way to a person");
            self.open(next, address);
        } else if verdict.is_stop() {
            self.stop(&utterance, verdict);
        } else if verdict == Verdict::Queued {
            self.enqueue(utterance);
        } else if verdict == Verdict::Merge {
            self.restore_voice();
            let more = self.request_in(&utterance);
            if let Some(turn) = &mut self.turn {
                turn.merge(&mut self.cx, more, utterance.span.end, &mut self.played);
            }
            self.reason = "the question went on".into();
        }
    }

    fn stop(&mut self, utterance: &Utterance, verdict: Verdict) {
        self.cx.perform(Effect::Halt);
        self.note_barge(Kind::BargeStop, utterance);
        if verdict == Verdict::Dismiss {
            self.fall_silent("told to stop");
        } else if self.gag().is_none() {
            self.interrupt("told to wait");
            self.listen(Opener::Pause, self.rules.listen_ms);
        }
    }

    fn acknowledgement(&mut self, utterance: &Utterance) -> Turn {
        let id = self.turn_id();
        let mut turn = Turn::saying(&mut self.cx, id, Cause::Wake, ACKNOWLEDGEMENT);
        turn.via = utterance.origin.via;
        turn
    }

    /// Dropped audio gets one too, because its `startedAt` is how its clip is found.
    fn note_transcript(&mut self, utterance: &Utterance) {
        let transcript = Kind::Transcript {
            started_at: utterance.span.start,
            ended_at: utterance.span.end,
            confidence: utterance.heard.confidence,
            voiced_ms: utterance.voiced_ms,
            stop_score: utterance.heard.stop_score,
        };
        self.cx.note(about(utterance, transcript));
    }

    pub(crate) fn note_verdict(&mut self, of: &Utterance, judged: Judgement, turn: Option<TurnId>) {
        self.cx.note(Event { turn_id: turn, ..about(of, Kind::Verdict(judged)) });
    }
}

fn about(utterance: &Utterance, kind: Kind) -> Event {
    Event::from(kind).utterance(&utterance.id).via(utterance.origin.via).text(&utterance.heard.text)
}
