use serde::{Deserialize, Serialize};
use vocabulary::Time;

use crate::{Clock, language::spoken_duration};

const MAX_TIMERS: usize = 32;
const LONGEST_SECONDS: f64 = 7.0 * 86_400.0;
const MAX_LABEL_CHARS: usize = 100;
/// An announcement later than this says how late it is.
const LATE_MS: u32 = 5000;

/// Running timers, soonest first. One stays until it has been announced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timers(Vec<Timer>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Timer {
    due: Time,
    seconds: u32,
    label: Option<String>,
}

impl Timer {
    fn name(&self) -> String {
        format!("timer for {}", self.label.clone().unwrap_or(spoken_duration(self.seconds)))
    }
}

/// Each method's text is a tool's result, and is fit to be spoken as it is.
impl Timers {
    pub fn set(&mut self, now: Time, seconds: f64, label: Option<&str>) -> Result<String, String> {
        if !(1.0..=LONGEST_SECONDS).contains(&seconds) {
            return Err("a timer can run for between one second and seven days".into());
        } else if self.0.len() >= MAX_TIMERS {
            return Err(format!("{MAX_TIMERS} timers are already running"));
        }
        let seconds = seconds.round() as u32;
        let label = label.map(str::trim).filter(|label| !label.is_empty());
        let label = label.map(|label| label.chars().take(MAX_LABEL_CHARS).collect());
        self.0.push(Timer { due: now.after(seconds * 1000), seconds, label });
        self.0.sort_by_key(|timer| timer.due);
        Ok(format!("Timer set for {}.", spoken_duration(seconds)))
    }

    pub fn list(&self, now: Time) -> String {
        let left = |timer: &Timer| {
            let left = spoken_duration(timer.due.since(now).div_ceil(1000));
            format!("The {} has {left} left.", timer.name())
        };
        match self.0.iter().map(left).collect::<Vec<_>>() {
            none if none.is_empty() => "No timers are running.".into(),
            some => some.join(" "),
        }
    }

    /// Cancels the timers whose name has the words of `which`, or all of them.
    pub fn cancel(&mut self, which: Option<&str>) -> String {
        let which = which.unwrap_or_default().trim().to_lowercase();
        let named = |timer: &mut Timer| {
            let name = format!("{} ", timer.name().to_lowercase());
            which.is_empty()
                || ["", "s"].iter().any(|end| name.contains(&format!(" {which}{end} ")))
        };
        match &self.0.extract_if(.., named).collect::<Vec<_>>()[..] {
            [] if which.is_empty() => "No timers are running.".into(),
            [] => format!("There is no timer for {which}."),
            [one] => format!("Cancelled the {}.", one.name()),
            many => format!("Cancelled {} timers.", many.len()),
        }
    }

    /// What to say about the first timer, once it is due.
    pub fn announcement(&self, clock: &mut Clock) -> Option<String> {
        let timer = self.0.first().filter(|timer| clock.reached(timer.due))?;
        let late_seconds = clock.now.since(timer.due) / 1000;
        let roughly = if late_seconds < 60 { late_seconds } else { late_seconds / 60 * 60 };
        Some(match clock.now.since(timer.due) < LATE_MS {
            true => format!("Your {} is done.", timer.name()),
            false => {
                format!(
                    "Sorry, this is late. Your {} ended {} ago.",
                    timer.name(),
                    spoken_duration(roughly)
                )
            }
        })
    }

    /// Takes the labels off the timers that were set at such a time. They run on.
    pub fn unlabel(&mut self, set_then: impl Fn(Time) -> bool) {
        for timer in &mut self.0 {
            timer.label.take_if(|_| set_then(timer.due.before(timer.seconds * 1000)));
        }
    }

    pub fn set_back(&mut self, ms: i64) {
        self.0.iter_mut().for_each(|timer| timer.due.0 -= ms);
    }

    pub fn remove_first(&mut self) {
        self.0.drain(..self.0.len().min(1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cancels_only_by_whole_words() {
        let mut timers = Timers::default();
        for label in [Some("the teacher"), Some("tea"), None] {
            timers.set(Time(0), 300.0, label).unwrap();
        }
        assert_eq!(timers.cancel(Some("tea")), "Cancelled the timer for tea.");
        assert_eq!(timers.cancel(Some("5 minute")), "Cancelled the timer for 5 minutes.");
    }
}
