//! What must hold after every step of every conversation. A check that fails panics.

use std::collections::{BTreeMap, BTreeSet};

use brain::*;
use vocabulary::*;

#[derive(Clone, Default)]
pub struct Always {
    /// How many final verdicts each utterance has had.
    finals: BTreeMap<UtteranceId, u32>,
    running: Option<TurnId>,
    /// Turns that have ended, and drafts that were discarded.
    over: BTreeSet<TurnId>,
    /// Pieces whose audio the runtime is holding.
    held: BTreeSet<PieceId>,
    plays_until: Time,
    ducked: bool,
    capturing: bool,
}

impl Always {
    pub fn check(&mut self, now: Time, input: &Input, effects: &[Effect], brain: &Brain) {
        match input {
            Input::Voice { utterance: id, .. }
            | Input::Say(Typed { id, .. })
            | Input::Hear(Typed { id, .. }) => drop(self.finals.entry(id.clone()).or_default()),
            Input::Control { control: Control::Capture { on }, .. } => self.capturing = *on,
            _ => {}
        }
        effects.iter().for_each(|effect| self.perform(now, effect));
        if brain.quiet().quiet || self.capturing {
            assert!(self.plays_until <= now, "spoke in quiet mode or a capture");
        }
        assert!(brain.deadline().is_none_or(|deadline| deadline > now), "a deadline has passed");
    }

    /// For when a long time has passed with no input.
    pub(crate) fn check_at_rest(&self, conversation: &Conversation) {
        assert_eq!((conversation.mode, conversation.queued), (Mode::Idle, 0));
        assert!(self.finals.values().all(|&count| count == 1), "no verdict: {:?}", self.finals);
        assert!(self.held.is_empty(), "audio was never released");
        assert!(!self.ducked, "the voice stayed lowered");
    }

    fn perform(&mut self, now: Time, effect: &Effect) {
        match effect {
            Effect::Ask { chat, .. } => check_history(&chat.messages),
            Effect::Call { .. } => assert!(self.running.is_some(), "a draft called a tool"),
            Effect::Cue { .. } => assert!(self.running.is_some(), "a cue outlived its turn"),
            Effect::Synthesize { piece, .. } => assert!(self.held.insert(*piece)),
            Effect::Discard { pieces } => self.held.retain(|piece| !pieces.contains(piece)),
            Effect::Play { piece, at } => {
                assert!(self.running.is_some(), "played with no turn");
                assert!(self.held.contains(piece), "played a discarded piece");
                assert!(*at >= now.max(self.plays_until), "pieces overlap");
            }
            Effect::Hush => self.plays_until = now,
            Effect::Duck { on } => self.ducked = *on,
            Effect::Event(event) => self.note(now, event),
            _ => {}
        }
    }

    fn note(&mut self, now: Time, Event { utterance_id, turn_id, kind, .. }: &Event) {
        assert!(
            turn_id.as_ref().is_none_or(|id| !self.over.contains(id)),
            "{kind:?} after its end"
        );
        match kind {
            Kind::Verdict(judgement) if judgement.verdict != Verdict::Queued => {
                let count = self.finals.get_mut(utterance_id.as_ref().unwrap()).unwrap();
                *count += 1;
                assert_eq!(*count, 1, "a second final verdict");
            }
            Kind::TurnOpen { .. } => {
                assert_eq!(self.running, None, "two turns at once");
                self.running = turn_id.clone();
            }
            Kind::TurnEnd(_) | Kind::DraftDiscard => {
                self.over.extend(turn_id.clone());
                if self.running.take_if(|running| Some(&*running) == turn_id.as_ref()).is_some() {
                    assert!(self.plays_until <= now, "audio outlasts its turn");
                }
            }
            Kind::Piece { ended_at, .. } => {
                assert_eq!(*turn_id, self.running, "a turn spoke without the floor");
                self.plays_until = *ended_at;
            }
            Kind::ToolCall { .. } => assert_eq!(*turn_id, self.running),
            _ => {}
        }
    }
}

/// Valid for the strictest provider: roles alternate, each call has its result, nothing is empty.
fn check_history(messages: &[Message]) {
    let (mut open_calls, mut users_turn) = (Vec::new(), true);
    for message in messages {
        match message {
            Message::User { text } => {
                assert!(users_turn && !text.trim().is_empty(), "{messages:#?}");
                users_turn = false;
            }
            Message::Assistant { text, calls } => {
                assert!(!users_turn && open_calls.is_empty(), "{messages:#?}");
                assert!(!text.trim().is_empty() || !calls.is_empty(), "{messages:#?}");
                open_calls = calls.iter().map(|call| &call.id).collect();
                users_turn = calls.is_empty();
            }
            Message::Tool { call_id, text } => {
                assert_eq!(open_calls.remove(0), call_id);
                assert!(!text.trim().is_empty());
            }
        }
    }
    assert!(open_calls.is_empty() && !users_turn, "{messages:#?}");
}
