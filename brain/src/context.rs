use serde::{Deserialize, Serialize};
use vocabulary::Time;

use crate::{Effect, Event};

/// The present, and the earliest time that any rule is waiting for.
///
/// A rule waits by asking [`Clock::reached`], so a deadline is never stated apart from its use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub now: Time,
    pub deadline: Option<Time>,
}

impl Clock {
    pub fn at(now: Time) -> Self {
        Self { now, deadline: None }
    }

    /// Whether `at` has come. If not, the brain will be woken then.
    pub fn reached(&mut self, at: Time) -> bool {
        if self.now < at {
            self.deadline = Some(self.deadline.map_or(at, |other| other.min(at)));
        }
        self.now >= at
    }
}

/// What every rule needs: the clock, fresh ids, and somewhere to put its effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    pub clock: Clock,
    /// Part of the ids that outlive the process, which keeps them unique across restarts.
    pub boot: Time,
    serial: u64,
    #[serde(skip)]
    pub effects: Vec<Effect>,
}

impl Context {
    pub fn new(now: Time) -> Self {
        // Due at once, because what was kept may hold timers.
        let clock = Clock { now, deadline: Some(now) };
        Self { clock, boot: now, serial: 0, effects: Vec::new() }
    }

    pub fn now(&self) -> Time {
        self.clock.now
    }

    pub fn reached(&mut self, at: Time) -> bool {
        self.clock.reached(at)
    }

    pub fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn perform(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn note(&mut self, event: impl Into<Event>) {
        self.perform(Effect::Event(event.into()));
    }
}
