//! Who has the floor: where admitted speech goes, and how turns open and settle.

use vocabulary::{ChatRequest, Message, Time, TurnId};

use crate::{
    Brain, Cause, Effect, Ending, Judgement, Kind, Output, Utterance, Verdict,
    attention::Opener,
    gates::Address,
    language,
    quiet::Quiet,
    turn::{Leave, Question, QuietFor, Turn},
};

/// Live speech that resumes within this long is the same thought, even if the reply has begun.
pub const CARRY_ON_MS: u32 = 1500;
/// More would let someone who keeps talking put the answer off for ever.
const MAX_MERGES: u32 = 2;
const FOLLOWUP_NOTE: &str = "(Overheard after your reply. Answer as usual, unless it is clearly \
    not meant for you: then write only [silent].)";

impl Brain {
    /// Where speech that passed every gate goes, given what the bot is doing.
    pub(crate) fn place(&self, utterance: &Utterance, address: Address) -> Judgement {
        let rules = &self.rules;
        let free = |why: String| match language::after_name(&utterance.heard.text, &rules.wake_name)
        {
            Some("") => Verdict::Wake.because("WAKE_NAME", why),
            _ => Verdict::Start
                .because("STT_MIN_CONFIDENCE", why)
                .measured(utterance.heard.confidence, rules.min_confidence),
        };
        let Some(turn) = self.turn.as_ref().filter(|turn| !turn.cause.gives_way()) else {
            return free(address.why());
        };
        let audible = utterance.voiced_ms.is_some();
        let over_reply = turn.spoke_at.is_some_and(|at| at <= utterance.span.start);
        let continues = turn.question.as_ref().filter(|question| match audible {
            true => !over_reply || utterance.span.start.since(question.ended_at) <= CARRY_ON_MS,
            false => turn.spoke_at.is_none(),
        });
        let queue = |gate: &str, why: &str| Verdict::Queued.because(gate, why);
        match continues {
            Some(question) if rules.thinking_merge && !turn.has_acted() => {
                let judgement = match question.merges < MAX_MERGES {
                    true => Verdict::Merge.because("merges", "continues the question"),
                    false => queue("merges", "the question was already asked again twice"),
                };
                judgement.measured(question.merges, MAX_MERGES)
            }
            Some(_) if turn.has_acted() => queue("tool", "a tool has started"),
            Some(_) if !over_reply => queue("brainThinkingMerge", "merging is off"),
            _ if !(audible && over_reply) => queue("busy", "a turn is running"),
            _ if !rules.barge_hold => queue("brainBargeHold", "barge-in is off"),
            _ => free(format!("spoke over the reply; {}", address.why())),
        }
    }

    /// What the model would be asked if `text` began a turn now.
    pub(crate) fn prompt(&self, text: &str, address: Option<Address>) -> ChatRequest {
        let session = self.kept.session.as_ref();
        let mut history = session.map(|session| session.history.clone()).unwrap_or_default();
        let running = self.turn.as_ref();
        if let Some(cut) =
            running.and_then(|turn| turn.exchange(self.cx.now(), Ending::Interrupted))
        {
            history.push(cut, self.rules.history_turns);
        }
        let asked = Message::User { text: text.into() };
        let followup = address.filter(|address| address.is_followup()).map(|_| FOLLOWUP_NOTE);
        let notes = Vec::from_iter(self.grounding().into_iter().chain(followup));
        ChatRequest {
            system: Vec::from_iter([self.rules.system()].into_iter().chain(self.guide.clone()))
                .join("\n"),
            tools: self.tools.clone(),
            messages: history.messages().cloned().chain([asked]).collect(),
            note: (!notes.is_empty()).then(|| notes.join("\n")),
            attachments: Vec::new(),
        }
    }

    /// The utterance without the bot's name, unless that is all there is.
    pub(crate) fn request_in<'a>(&self, utterance: &'a Utterance) -> &'a str {
        let text = utterance.heard.text.trim();
        let rest = language::after_name(text, &self.rules.wake_name);
        rest.filter(|rest| !rest.is_empty()).unwrap_or(text)
    }

    pub(crate) fn turn_id(&mut self) -> TurnId {
        TurnId::new(self.cx.boot, self.cx.serial())
    }

    /// A turn that will answer `text`, which is what these utterances asked.
    pub(crate) fn answer(&mut self, text: &str, last: &Utterance) -> Turn {
        let prompt = self.prompt(text, self.address(last));
        let question = Question { ended_at: last.span.end, merges: 0 };
        let mut turn = Turn::asking(self.turn_id(), Cause::Person, prompt, self.cx.now());
        (turn.question, turn.via) = (Some(question), last.origin.via);
        turn
    }

    /// Gives a turn the floor, which must be free. `address` is how a person came to ask for it.
    pub(crate) fn open(&mut self, mut turn: Turn, address: Option<Address>) {
        let now = self.cx.now();
        if turn.cause != Cause::Replay {
            self.session().active_at = now;
        }
        self.reason = address.map_or_else(|| turn.cause.name().into(), Address::why);
        if let Some(address) = address {
            self.chain = if address.is_followup() { self.chain + 1 } else { 0 };
        }
        if address.is_some() && self.chain < self.rules.max_chain.max(1) {
            self.attention.open(now, Opener::Turn, Time(i64::MAX));
        } else {
            self.attention.close(now);
        }
        turn.commit(&mut self.cx);
        self.busy.set(now, true);
        self.turn = Some(turn);
    }

    pub(crate) fn run_turn(&mut self) {
        let talking = self.talk_until.is_some_and(|until| !self.cx.reached(until));
        let leave = match self.output {
            Output::Offline => Leave::Mute,
            _ if talking || self.held_since.is_some() || self.voice.is_silent() => Leave::Wait,
            _ => Leave::Speak,
        };
        let Some(turn) = &mut self.turn else { return };
        let ending = turn.advance(&mut self.cx, &self.rules, leave, &mut self.played);
        if leave != Leave::Wait {
            self.run_tools();
        }
        if let Some((ending, why)) = ending {
            self.settle(ending, why);
        }
    }

    /// Ends the turn, keeps what was heard of it, and opens the window that follows.
    pub(crate) fn settle(&mut self, ending: Ending, why: &str) {
        let Some(mut turn) = self.turn.take() else { return };
        let now = self.cx.now();
        if let Some(exchange) = turn.exchange(now, ending) {
            let max_turns = self.rules.history_turns;
            let session = self.session();
            session.active_at = now;
            session.history.push(exchange, max_turns);
            self.cx.perform(Effect::Keep);
        }
        if turn.cause == Cause::Timer && (turn.spoke_at.is_some() || ending != Ending::Interrupted)
        {
            self.kept.timers.remove_first();
            self.cx.perform(Effect::Keep);
        }
        self.restore_voice();
        turn.end(&mut self.cx, ending, why, &mut self.played);
        self.busy.set(now, false);
        self.speaking.set(now, false);

        self.close_window(why);
        if ending == Ending::Interrupted {
            self.cx.perform(Effect::Withdraw);
        } else if turn.cause == Cause::Wake {
            self.listen(Opener::Wake, self.rules.listen_ms);
        } else if let Some(QuietFor { minutes }) = turn.quiet_after {
            self.begin_quiet(Quiet::lasting(now, minutes), "asked for by voice");
        } else if turn.spoke_at.is_some()
            && turn.cause != Cause::Replay
            && self.chain < self.rules.max_chain
        {
            self.attention.open(now, Opener::Followup, now.after(self.rules.followup_ms));
        }
    }

    /// Cuts the turn short, and drops the speech that was waiting behind it.
    pub(crate) fn interrupt(&mut self, why: &str) {
        self.dismiss_queue(why);
        self.settle(Ending::Interrupted, why);
    }

    /// Stops everything that would make a sound, and goes idle.
    pub(crate) fn fall_silent(&mut self, why: &str) {
        self.interrupt(why);
        self.clear_agenda(why);
        self.close_window(why);
    }

    /// Opens a window that somebody asked for.
    pub(crate) fn listen(&mut self, opener: Opener, ms: u32) {
        let now = self.cx.now();
        self.attention.open(now, opener, now.after(ms));
        self.reason = opener.name().into();
        self.chain = 0;
    }

    pub(crate) fn close_window(&mut self, why: &str) {
        self.attention.close(self.cx.now());
        self.reason = why.into();
    }

    pub(crate) fn note_barge(&mut self, kind: Kind, utterance: &Utterance) {
        if let Some(turn) = self.turn.as_ref().filter(|turn| turn.spoke_at.is_some()) {
            let event = turn.event(kind).utterance(&utterance.id);
            self.cx.note(event.via(utterance.origin.via));
        }
    }
}
