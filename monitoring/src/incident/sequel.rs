//! Follows a replay past its first difference. People say what they were recorded saying, and an
//! engine answers only a question that it was recorded answering, taking as long as it took then.

use std::collections::{BTreeMap, HashSet};

use brain::{Effect, Event, Input, Kind};
use vocabulary::{Activity, Time, UtteranceId};

use super::{
    exchange::Exchange,
    rerun::{Changes, Fork},
    ticket::{Ticket, last_answer_to, question_in, readdressed, withdraws},
};
use crate::{Step, describe::inert};

const MAX_EVENTS: usize = 12;

#[derive(Default)]
pub(super) struct Sequel<'a> {
    /// Inputs to come, by their time and then by the order in which they were added.
    due: BTreeMap<(Time, usize), Input>,
    added: usize,
    /// The questions that were recorded after the fork.
    precedents: Vec<Exchange<'a>>,
    /// The brain's open questions: what each needs, and when the recording has no more to say of it.
    open: BTreeMap<Ticket, (String, Time)>,
    closed: HashSet<UtteranceId>,
    events: Vec<(Time, Event)>,
}

impl<'a> Sequel<'a> {
    /// The chief events that follow, and what was needed in vain, if that is why they end.
    pub fn follow(
        Fork { mut brain, at, step, given, effects }: Fork,
        steps: &'a [Step],
        changes: &Changes,
        end: Time,
    ) -> (Vec<(Time, Event)>, Option<String>) {
        let mut sequel = Self::new(steps, (step, step + usize::from(given)), changes, end);
        sequel.perform(at, effects);
        sequel.events.clear();
        while sequel.events.len() < MAX_EVENTS {
            let next = sequel.due.keys().next().map(|(at, _)| *at);
            let deadline = brain.deadline().filter(|at| next.is_none_or(|next| *at < next));
            let tick = deadline.map(|at| ((at, 0), Input::Tick));
            let next = tick.or_else(|| sequel.due.pop_first());
            let (at, input) =
                next.map_or((end.after(1), Input::Tick), |((at, _), input)| (at, input));
            if let Some(needs) = sequel.lacking(at.min(end), &input) {
                return (sequel.events, Some(inert(&needs)));
            } else if at > end {
                break;
            }
            if let Some(ticket) = last_answer_to(&input) {
                sequel.open.remove(&ticket);
            }
            sequel.perform(at, brain.handle(at, input));
        }
        (sequel.events, None)
    }

    /// The effects from step `fork` on did not happen, and the inputs from step `next` on are due.
    fn new(steps: &'a [Step], (fork, next): (usize, usize), changes: &Changes, end: Time) -> Self {
        let (earlier, precedents): (Vec<_>, Vec<_>) =
            Exchange::all(steps, end).into_iter().partition(|exchange| exchange.asked < fork);
        let answers = precedents.iter().flat_map(|exchange| &exchange.answers);
        let unasked_for: HashSet<usize> = answers.map(|(index, _)| *index).collect();
        let mut sequel = Self { precedents, ..Self::default() };
        for Exchange { question, settled, answered, until, .. } in earlier {
            if settled >= if answered { next } else { fork } {
                sequel
                    .open
                    .extend(question_in(question).map(|(ticket, needs)| (ticket, (needs, until))));
            }
        }
        for (index, Step { at, input, .. }) in steps.iter().enumerate().skip(next) {
            // Notes tell what the runtime did about the recorded decisions.
            if !matches!(input, Input::Tick | Input::Note(_)) && !unasked_for.contains(&index) {
                sequel.add(*at, changes.input(input));
            }
        }
        sequel
    }

    fn perform(&mut self, now: Time, effects: Vec<Effect>) {
        for effect in effects {
            self.open.retain(|ticket, _| !withdraws(&effect, ticket));
            self.ask(now, &effect);
            match effect {
                Effect::Close { utterance, .. } => drop(self.closed.insert(utterance)),
                Effect::Event(event) if is_chief(&event.kind) => self.events.push((now, event)),
                _ => {}
            }
        }
    }

    /// Answers a question as it was answered at the nearest time, in full if it ever was.
    fn ask(&mut self, now: Time, effect: &Effect) {
        let Some((ticket, needs)) = question_in(effect) else { return };
        let same = self.precedents.iter().filter(|exchange| exchange.asks_the_same(now, effect));
        let best = same.min_by_key(|exchange| (!exchange.answered, exchange.at.0.abs_diff(now.0)));
        let mut known_until = Time(i64::MIN);
        if let Some(Exchange { at, answers, until, .. }) = best.cloned() {
            for (_, answer) in answers {
                self.add(now.after(answer.at.since(at)), readdressed(&answer.input, &ticket));
            }
            known_until = now.after(until.since(at));
        }
        self.open.insert(ticket, (needs, known_until));
    }

    fn add(&mut self, at: Time, input: Input) {
        self.added += 1;
        self.due.insert((at, self.added), input);
    }

    /// What would have to be invented in order to go on to this input.
    fn lacking(&self, at: Time, input: &Input) -> Option<String> {
        let overdue = self.open.values().find(|(_, known_until)| *known_until < at);
        let cut_off = matches!(input, Input::Voice { utterance, activity: Activity::Resume { .. }, .. }
            if self.closed.contains(utterance));
        let rest = cut_off.then(|| "a transcript of the rest of the speech".into());
        overdue.map(|(needs, _)| needs.clone()).or(rest)
    }
}

fn is_chief(kind: &Kind) -> bool {
    matches!(kind, Kind::Verdict(_) | Kind::Mode { .. } | Kind::ToolCall { .. } | Kind::TurnEnd(_))
}
