use serde::{Deserialize, Serialize};
use vocabulary::Time;

use crate::{Brain, Effect, Judgement, Kind, QuietState, Verdict};

/// Quiet mode that somebody asked for. Quiet hours are separate, so that either can outlast the
/// other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quiet {
    until: Option<Time>,
}

impl Quiet {
    pub fn lasting(now: Time, minutes: Option<f64>) -> Self {
        Self { until: minutes.map(|minutes| now.after((minutes * 60_000.0) as u32)) }
    }

    pub fn set_back(&mut self, ms: i64) {
        self.until.iter_mut().for_each(|until| until.0 -= ms);
    }
}

impl Brain {
    pub fn quiet(&self) -> QuietState {
        let until = match self.kept.quiet {
            Some(Quiet { until: None }) => None,
            Some(Quiet { until }) => until.max(self.quiet_hours_until),
            None => self.quiet_hours_until,
        };
        QuietState { quiet: self.is_quiet(), until }
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.kept.quiet.is_some() || self.quiet_hours_until.is_some()
    }

    /// Why nothing may be said now.
    pub(crate) fn gag(&self) -> Option<Judgement> {
        if self.capturing {
            Some(Verdict::Recording.because("capture", "a capture is recording"))
        } else if self.is_quiet() {
            Some(Verdict::Quiet.because("quiet", "quiet mode is on"))
        } else {
            None
        }
    }

    pub(crate) fn begin_quiet(&mut self, quiet: Quiet, reason: &str) {
        self.set_quiet(Some(quiet), self.quiet_hours_until, reason);
    }

    pub(crate) fn set_quiet_hours(&mut self, until: Option<Time>) {
        self.set_quiet(self.kept.quiet, until, "quiet hours");
    }

    /// Ends quiet mode, and the present quiet hours with it.
    pub(crate) fn end_quiet(&mut self, reason: &str) {
        self.set_quiet(None, None, reason);
    }

    pub(crate) fn expire_quiet(&mut self) {
        let mut lasts = |until: Time| !self.cx.reached(until);
        let asked = self.kept.quiet.filter(|quiet| quiet.until.is_none_or(&mut lasts));
        let hours = self.quiet_hours_until.filter(|until| lasts(*until));
        self.set_quiet(asked, hours, "time ran out");
    }

    fn set_quiet(&mut self, asked: Option<Quiet>, hours: Option<Time>, reason: &str) {
        let before = self.quiet();
        if self.kept.quiet != asked {
            self.cx.perform(Effect::Keep);
        }
        (self.kept.quiet, self.quiet_hours_until) = (asked, hours);
        let QuietState { quiet: on, until } = self.quiet();
        if self.quiet() != before {
            self.cx.note(Kind::Quiet { on, until, reason: reason.into() });
            if on {
                self.fall_silent("quiet mode");
            }
        }
    }
}
