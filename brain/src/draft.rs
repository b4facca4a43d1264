//! Start early, commit late: a reply is prepared during the silence that may end the utterance.

use crate::{
    Brain, Kind, Utterance, Verdict,
    turn::{Leave, Turn},
};

/// How long before the end of an utterance its draft starts: about what a model and the voice need
/// for the first words. More would spend requests on pauses in mid-sentence.
const LEAD_MS: u32 = 450;

impl Brain {
    pub(crate) fn run_draft(&mut self) {
        let Some(utterance) = self.worth_drafting() else { return self.discard_draft() };
        let mut draft = match self.take_draft(&utterance) {
            Some(draft) => draft,
            None => {
                let text = self.request_in(&utterance);
                let draft = self.answer(text, &utterance);
                self.cx.note(draft.event(Kind::DraftStart).utterance(&utterance.id).text(text));
                draft
            }
        };
        draft.advance(&mut self.cx, &self.rules, Leave::Draft, &mut self.played);
        self.draft = Some(draft);
    }

    /// The turn that answers an admitted utterance: its draft if that still fits, or a new one.
    pub(crate) fn draft_for(&mut self, utterance: &Utterance) -> Turn {
        self.take_draft(utterance)
            .unwrap_or_else(|| self.answer(self.request_in(utterance), utterance))
    }

    fn worth_drafting(&mut self) -> Option<Utterance> {
        let live = self.endpointer.open().next()?;
        // A reply that is still playing would change the history under the draft.
        let settled = self.turn.is_none() || self.voice.is_silent();
        let due = settled && self.cx.reached(live.ends_at(&self.rules)?.before(LEAD_MS));
        live.so_far().filter(|so_far| due && self.judge(so_far).verdict == Verdict::Start)
    }

    /// The draft, if it asked exactly what a turn for this utterance would ask now.
    fn take_draft(&mut self, utterance: &Utterance) -> Option<Turn> {
        self.draft.as_ref()?;
        let prompt = self.prompt(self.request_in(utterance), self.address(utterance));
        let fitting = self.draft.take_if(|draft| draft.prompt.as_ref() == Some(&prompt));
        self.discard_draft();
        fitting
    }

    fn discard_draft(&mut self) {
        if let Some(mut draft) = self.draft.take() {
            draft.abandon(&mut self.cx, &mut self.played);
            self.cx.note(draft.event(Kind::DraftDiscard));
        }
    }
}
