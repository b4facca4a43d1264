//! Stopping a moving body by voice. The word "stop" halts it wherever it stands in the speech, and
//! before the utterance has ended. None of this applies to a body that is still.

use vocabulary::{Span, UtteranceId};

use crate::{Brain, Effect, Judgement, Utterance, Verdict, endpoint::Live, language::words};

const STOP_WORD_REASON: &str = "said \"stop\" while the body moved";

impl Brain {
    /// Judges the probability `score` that the audio during `span` is the word "stop".
    pub(crate) fn judge_stop_keyword(&mut self, span: Span, score: f32) {
        let threshold = self.rules.stop_score;
        if score > 0.0
            && score >= threshold as f32
            && self.can_stop_motion(span)
            && self.count_stop_words("stop", span) > 0
        {
            self.stop_motion(format!(
                "a sound scored {score:.3} as \"stop\", and STT_STOP_SCORE is {threshold}"
            ));
        }
    }

    /// Judges the latest transcript of an open utterance. `previous` is the utterance as the
    /// transcript before had it.
    pub(crate) fn judge_partial_for_stop(&mut self, id: &UtteranceId, previous: Option<Utterance>) {
        let Some(latest) = self.get_partial_utterance(id) else { return };
        if !self.can_stop_motion(latest.span) {
            return;
        }
        if self.judge(&latest).verdict.is_stop() {
            // During a turn, barge-in halts the body.
            if self.turn.is_none() {
                self.stop_motion("told to stop".into());
            }
            return;
        }
        // A transcript has no word times, so all of its new audio must be from during the motion.
        let new_audio_start = previous.as_ref().map_or(latest.span.start, |it| it.span.end);
        let previous_count = previous.map_or(0, |it| self.count_confident_stop_words(&it));
        if self.moving.is_on_since(new_audio_start)
            && self.count_confident_stop_words(&latest) > previous_count
        {
            self.stop_motion(STOP_WORD_REASON.into());
        }
    }

    pub(crate) fn get_partial_utterance(&self, id: &UtteranceId) -> Option<Utterance> {
        self.endpointer.open().find(|live| live.id == *id).and_then(Live::so_far)
    }

    /// Judges an utterance that arrives whole, with no partial transcripts. One that has "stop"
    /// among other words halts the body, and is still answered if it is a request to the bot.
    pub(crate) fn judge_whole_utterance(&mut self, utterance: &Utterance) -> Judgement {
        let judgement = self.judge(utterance);
        if judgement.verdict.is_admitted() && self.stop_motion_if_told(utterance) {
            self.judge(utterance)
        } else if !judgement.verdict.is_stop() && self.tells_motion_to_stop(utterance) {
            let stop = Verdict::Dismiss.because("STT_STOP_CONFIDENCE", STOP_WORD_REASON);
            stop.measured(utterance.heard.confidence, self.rules.stop_confidence)
        } else {
            judgement
        }
    }

    /// Returns whether the utterance halted the body.
    pub(crate) fn stop_motion_if_told(&mut self, utterance: &Utterance) -> bool {
        let is_told = self.tells_motion_to_stop(utterance);
        if is_told {
            self.stop_motion(STOP_WORD_REASON.into());
        }
        is_told
    }

    fn tells_motion_to_stop(&self, utterance: &Utterance) -> bool {
        self.can_stop_motion(utterance.span) && self.count_confident_stop_words(utterance) > 0
    }

    /// Whether the body is moving, and this motion had begun by the end of `span`.
    fn can_stop_motion(&self, span: Span) -> bool {
        self.rules.voice_stop && self.moving.is_on_since(span.end)
    }

    fn count_confident_stop_words(&self, Utterance { heard, span, .. }: &Utterance) -> usize {
        match heard.confidence >= self.rules.stop_confidence as f32 {
            true => self.count_stop_words(&heard.text, *span),
            false => 0,
        }
    }

    /// How often `text` has the word "stop", other than as an echo of the bot's own voice.
    fn count_stop_words(&self, text: &str, span: Span) -> usize {
        let own_words = self.played.unexplained(&words(text), span);
        own_words.iter().filter(|word| word.text == "stop").count()
    }

    /// Ends the turn too, since its cues and tool calls would start the next move.
    fn stop_motion(&mut self, why: String) {
        self.cx.perform(Effect::HaltWithReason { why });
        self.interrupt("told to stop");
    }
}
