//! Questions about what has happened in a [`World`].

use brain::*;
use vocabulary::*;

use crate::World;

impl World {
    pub fn effects(&self) -> impl Iterator<Item = (Time, &Effect)> {
        self.log.iter().flat_map(|(at, _, effects)| effects.iter().map(|effect| (*at, effect)))
    }

    pub fn events(&self) -> impl Iterator<Item = (Time, &Event)> {
        self.effects().filter_map(|(at, effect)| match effect {
            Effect::Event(event) => Some((at, event)),
            _ => None,
        })
    }

    pub fn labels(&self) -> Vec<String> {
        self.events().map(|(_, event)| event.kind.label().1).collect()
    }

    /// The labels with this prefix, joined by spaces.
    pub fn trace(&self, prefix: &str) -> String {
        Vec::from_iter(self.labels().into_iter().filter(|label| label.starts_with(prefix)))
            .join(" ")
    }

    pub fn time_of(&self, label: &str) -> Time {
        let found = self.events().filter(|(_, event)| event.kind.label().1 == label).last();
        found.unwrap_or_else(|| panic!("no {label} in {:?}", self.labels())).0
    }

    pub fn judgements(&self, id: &UtteranceId) -> Vec<&Judgement> {
        let about = self.events().filter(|(_, event)| event.utterance_id.as_ref() == Some(id));
        let judgements = about.filter_map(|(_, event)| match &event.kind {
            Kind::Verdict(judgement) => Some(judgement),
            _ => None,
        });
        judgements.collect()
    }

    pub fn verdicts(&self, id: &UtteranceId) -> Vec<Verdict> {
        self.judgements(id).into_iter().map(|judgement| judgement.verdict).collect()
    }

    pub fn reports(&self) -> Vec<&Report> {
        let reports = self.events().filter_map(|(_, event)| match &event.kind {
            Kind::TurnEnd(report) => Some(report),
            _ => None,
        });
        reports.collect()
    }

    pub fn endings(&self) -> Vec<Ending> {
        self.reports().into_iter().map(|report| report.state).collect()
    }

    pub fn last_prompt(&self) -> &ChatRequest {
        let prompts = self.effects().filter_map(|(_, effect)| match effect {
            Effect::Ask { chat, .. } => Some(chat),
            _ => None,
        });
        prompts.last().expect("the model was asked")
    }

    /// The texts of the last prompt's messages.
    pub fn last_messages(&self) -> Vec<&str> {
        self.last_prompt().messages.iter().map(Message::text).collect()
    }

    pub fn count(&self, wanted: impl Fn(&Effect) -> bool) -> usize {
        self.effects().filter(|(_, effect)| wanted(effect)).count()
    }
}
