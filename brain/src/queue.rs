//! Addressed speech that waits for the running turn to settle.

use std::mem;

use crate::{Brain, Judgement, Utterance, Verdict};

/// Past this the oldest is dropped, so that a flood cannot make an endless question.
const MAX_QUEUED: usize = 16;

impl Brain {
    pub(crate) fn enqueue(&mut self, utterance: Utterance) {
        self.queue.push_back(utterance);
        let waiting = self.queue.len();
        if let Some(oldest) = self.queue.pop_front_if(|_| waiting > MAX_QUEUED) {
            let full = Verdict::Stale.because("queue", "newer speech filled the queue");
            self.note_verdict(&oldest, full.measured(waiting as u32, MAX_QUEUED as u32), None);
        }
    }

    pub(crate) fn run_queue(&mut self) {
        for waiting in mem::take(&mut self.queue) {
            if self.cx.reached(waiting.span.end.after(self.rules.stale_ms)) {
                let stale = self.by_age(&waiting, Verdict::Stale, "waited too long");
                self.note_verdict(&waiting, stale, None);
            } else {
                self.queue.push_back(waiting);
            }
        }
        if self.turn.is_some() {
            return;
        }
        let fresh = Vec::from(mem::take(&mut self.queue));
        let Some(last) = fresh.last() else { return };
        let texts: Vec<&str> = fresh.iter().map(|waiting| self.request_in(waiting)).collect();
        let turn = self.answer(&texts.join(" "), last);
        for waiting in &fresh {
            let ran = self.by_age(waiting, Verdict::Drained, "the turn before it settled");
            self.note_verdict(waiting, ran, Some(turn.id.clone()));
        }
        self.open(turn, self.address(last));
    }

    pub(crate) fn dismiss_queue(&mut self, why: &str) {
        for waiting in mem::take(&mut self.queue) {
            self.note_verdict(&waiting, Verdict::Dismissed.because("queue", why), None);
        }
    }

    fn by_age(&self, waiting: &Utterance, verdict: Verdict, why: &str) -> Judgement {
        let age_ms = self.cx.now().since(waiting.span.end);
        verdict.because("CONV_STALE_MS", why).measured(age_ms, self.rules.stale_ms)
    }
}
