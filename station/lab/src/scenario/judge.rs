//! Holds a run to what its scenario expects.

use std::time::Duration;

use brain::{Event, Kind};
use tokio::time::sleep;
use vocabulary::Time;

use super::{
    Expect, Many, Millis, Never, Pattern, Run, Short, is_decision,
    run::{Seen, Stage},
};

const EVENT_PATIENCE: Millis = Millis(10_000);
/// Enough for a device to report, and too little for a mode to end by itself.
const STATE_PATIENCE: Millis = Millis(500);
const STATE_POLL: Duration = Duration::from_millis(20);
const EVENTS_NAMED: usize = 12;

pub(crate) struct Miss {
    pub expected: String,
    pub actual: String,
}

impl Miss {
    pub fn new(expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self { expected: expected.into(), actual: actual.into() }
    }
}

impl From<anyhow::Error> for Miss {
    fn from(error: anyhow::Error) -> Self {
        Self::new("the station answers", format!("{error:#}"))
    }
}

impl<S: Stage> Run<'_, S> {
    pub(super) async fn expect(&mut self, expect: &Expect) -> Result<(), Miss> {
        let mut found = Vec::new();
        if let Some(verdict) = &expect.verdict {
            let is_verdict = |event: &Event| matches!(event.kind, Kind::Verdict(_));
            found.push(self.expect_event(verdict, is_verdict, expect).await?);
        }
        for pattern in expect.patterns() {
            found.push(self.expect_event(&pattern, |event| pattern.matches(event), expect).await?);
        }
        let from = self.mark;
        if let Some(&last) = found.iter().max() {
            self.pass_over(last + 1, &found)?;
            self.mark = self.mark.max(self.trace[last].at);
        }
        if expect.wants_state() {
            let deadline = match expect.within {
                Some(within) => from.after(within.0),
                None => self.stage.now().after(STATE_PATIENCE.0),
            };
            self.expect_state(expect, deadline.after(self.slack_ms)).await?;
        }
        Ok(())
    }

    /// The first `candidate` must match, and be on time. Returns its place in the trace.
    async fn expect_event(
        &mut self,
        pattern: &Pattern,
        candidate: impl Fn(&Event) -> bool,
        &Expect { after, within, .. }: &Expect,
    ) -> Result<usize, Miss> {
        let within = within.unwrap_or(Millis(after.map_or(0, |ms| ms.0) + EVENT_PATIENCE.0));
        let earliest = after.map_or(String::new(), |after| format!(" after {after} and"));
        let miss = |actual| Miss::new(format!("{pattern}{earliest} within {within}"), actual);
        let Some(index) = self.find(candidate, within).await? else {
            return Err(miss(self.instead_of(pattern)));
        };
        let Seen { at, event } = &self.trace[index];
        let took = at.since(self.mark);
        let early = after.is_some_and(|after| took + self.slack_ms < after.0);
        if !pattern.matches(event) {
            Err(miss(monitoring::describe(event)))
        } else if early || took > within.0 + self.slack_ms {
            Err(miss(format!("it came after {}", Millis(took))))
        } else {
            Ok(index)
        }
    }

    async fn expect_state(&mut self, expect: &Expect, deadline: Time) -> Result<(), Miss> {
        let mut waited = false;
        loop {
            let over = self.stage.now() >= deadline;
            let miss = expect.mismatch(&self.stage.state().await?, &self.script.prompt());
            self.follow(self.stage.now()).await?;
            match miss {
                Some(miss) if over => return Err(miss),
                Some(_) => sleep(STATE_POLL).await,
                None => break,
            }
            waited = true;
        }
        if waited {
            self.mark = self.stage.now();
        }
        Ok(())
    }

    pub(super) async fn never(&mut self, all: &Many<Short<Never>>) -> Result<(), Miss> {
        for never in all.iter() {
            let from = if never.length.is_some() { self.cursor } else { self.input };
            self.wait(never.length.unwrap_or(Millis(0))).await?;
            forbid(&Vec::from_iter(never.patterns()), &self.trace[from..])?;
        }
        Ok(())
    }

    /// Takes in new events, and returns whether `until` is still to come.
    pub(super) async fn follow(&mut self, until: Time) -> Result<bool, Miss> {
        let (left, known) = (Millis(until.since(self.stage.now())), self.trace.len());
        self.trace.extend(self.stage.events(left.duration()).await?);
        forbid(&self.forbidden, &self.trace[known..])?;
        Ok(left.0 > 0)
    }

    pub(super) async fn find(
        &mut self,
        wanted: impl Fn(&Event) -> bool,
        within: Millis,
    ) -> Result<Option<usize>, Miss> {
        let deadline = self.mark.after(within.0 + self.slack_ms);
        let (mut from, mut more) = (self.cursor, true);
        loop {
            let found = (from..self.trace.len()).find(|&index| wanted(&self.trace[index].event));
            if found.is_some() || !more {
                return Ok(found);
            }
            from = self.trace.len();
            more = self.follow(deadline).await?;
        }
    }

    /// Moves the cursor to `end`. A strict scenario must have expected every decision on the way.
    pub(super) fn pass_over(&mut self, end: usize, expected: &[usize]) -> Result<(), Miss> {
        let passed = (self.cursor..end).filter(|index| self.strict && !expected.contains(index));
        if let Some(event) = passed.map(|index| &self.trace[index].event).find(|e| is_decision(e)) {
            return Err(Miss::new("no other decision (strict)", monitoring::describe(event)));
        }
        self.cursor = end;
        Ok(())
    }

    fn instead_of(&self, pattern: &Pattern) -> String {
        let events = |from: usize| self.trace[from..].iter().map(|seen| &seen.event);
        let near = events(self.cursor).filter(|event| pattern.has_label_of(event));
        let decisions = events(self.cursor).filter(|event| is_decision(event));
        let list = |names: &mut dyn Iterator<Item = String>| {
            let names = Vec::from_iter(names.take(EVENTS_NAMED));
            (!names.is_empty()).then(|| names.join(", "))
        };
        let early = events(self.input).any(|event| pattern.matches(event));
        list(&mut near.map(|event| pattern.as_in(event).to_string()))
            .or(early.then(|| "none since what was last expected, but one before".into()))
            .or(list(&mut decisions.map(|event| event.kind.label().1)))
            .unwrap_or("nothing was decided".into())
    }
}

fn forbid(patterns: &[Pattern], trace: &[Seen]) -> Result<(), Miss> {
    for Seen { event, .. } in trace {
        for pattern in patterns {
            let miss = |actual| Err(Miss::new(format!("never {pattern}"), actual));
            if pattern.matches(event) {
                return miss(monitoring::describe(event));
            } else if let Some(field) = pattern.unknown_field(event) {
                return miss(format!("that event has no field named {field}"));
            }
        }
    }
    Ok(())
}
