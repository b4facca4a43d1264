use std::sync::{Arc, atomic::Ordering};

use brain::{Brain, Effect, Input, Kind};
use serde::Serialize;
use vocabulary::{BotId, Time};

use crate::{
    Journal,
    prompt::Parts,
    writer::{Head, StepRow, Write},
};

/// The shape of snapshots, inputs and effects. Raise it when old ones would no longer be read.
pub(crate) const FORMAT: u32 = 1;
/// The format of a segment that has only its events left.
pub(crate) const ERASED: u32 = 0;
/// Replay starts at a segment's head and retention drops whole ones, so they must stay small.
const SEGMENT_STEPS: u32 = 1000;
/// Retention may remove a segment this long after it opened, so no step is added after that.
pub(crate) const SEGMENT_MS: u32 = 600_000;

/// A brain that cannot be called without the call being journalled.
pub struct Recorder {
    journal: Journal,
    bot: BotId,
    brain: Brain,
    segment: Option<Open>,
}

struct Open {
    head: Arc<Head>,
    started_at: Time,
    steps: u32,
    parts: Parts,
    /// Whether a step found the queue full. Those queued before it are still good.
    overflowed: bool,
}

impl Recorder {
    pub fn new(journal: Journal, bot: BotId, brain: Brain) -> Self {
        Self { journal, bot, brain, segment: None }
    }

    pub fn brain(&self) -> &Brain {
        &self.brain
    }

    pub fn handle(&mut self, now: Time, input: Input) -> Vec<Effect> {
        let lost = self.segment.take_if(|open| open.overflowed || open.head.is_broken()).is_some();
        self.segment.take_if(|open| {
            open.steps >= SEGMENT_STEPS || now.since(open.started_at) >= SEGMENT_MS
        });
        let mut effects = Vec::new();
        if lost {
            effects = self.step(now, Input::Note(Kind::JournalGap.into()));
        }
        effects.extend(self.step(now, input));
        effects
    }

    /// Ends the segment. The next opens with a snapshot of the brain as it is now.
    pub fn cut(&mut self) {
        self.segment = None;
    }

    /// Resolves, once the calls so far have been written or lost, to whether they were written.
    pub fn recorded(&self) -> impl Future<Output = bool> + use<> {
        let journal = self.journal.clone();
        let open = self.segment.as_ref().filter(|open| !open.overflowed);
        let head = open.map(|open| open.head.clone());
        async move {
            journal.flush().await;
            head.is_some_and(|head| !head.is_broken())
        }
    }

    fn step(&mut self, now: Time, input: Input) -> Vec<Effect> {
        let snapshot = self.segment.is_none().then(|| json(&self.brain));
        let open = self.segment.get_or_insert_with(|| {
            let id = self.journal.last_segment.fetch_add(1, Ordering::Relaxed) + 1;
            let head = Arc::new(Head { id, bot: self.bot.clone(), broken: false.into() });
            Open { head, started_at: now, steps: 0, parts: Parts::default(), overflowed: false }
        });
        let input_json = json(&input);
        let effects = self.brain.handle(now, input);

        let (mut events, mut others, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for effect in &effects {
            match effect {
                Effect::Event(event) => {
                    self.journal.metrics.count_event(&self.bot, now, event);
                    events.push((event.kind.label(), json(event)));
                }
                other => others.push(open.parts.store(other, &mut parts)),
            }
        }
        // A new segment saves it too, in case the last change was lost with the old one.
        let keep = snapshot.is_some() || effects.contains(&Effect::Keep);
        let row = StepRow {
            head: open.head.clone(),
            snapshot,
            step: open.steps,
            at: now,
            input: input_json,
            effects: json(&others),
            parts,
            events,
            kept: keep.then(|| json(self.brain.kept())),
        };
        open.steps += 1;
        open.overflowed = open.overflowed || !self.journal.queue(Write::Step(Box::new(row)));
        effects
    }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the brain's types have only strings as map keys")
}
