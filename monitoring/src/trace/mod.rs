//! Traces: what happened in one run, as patterns and the experience trace read it.

mod experience;
mod pattern;

use std::io;

use brain::{Ending, Event, Kind, Via};
use serde::{Deserialize, Serialize};
use vocabulary::Time;

pub use self::{
    experience::{Appraisals, Experience, Feelings, Moment},
    pattern::{Outcome, Pattern},
};
use crate::{
    Recorded,
    describe::{inert, quoted},
    incident::relative,
};

/// A trace file is this as JSON. A page of events and an incident's `json` have the same shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    #[serde(default)]
    pub name: String,
    pub events: Vec<Mark>,
}

/// As much of an event as a trace needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub at: Time,
    #[serde(rename = "type")]
    pub label: String,
    /// How the turn ended, for a `turn:end`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Ending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Trace {
    pub fn of(name: String, events: &[Recorded]) -> Self {
        let events = events.iter().map(|recorded| Mark::new(recorded.at, &recorded.event));
        Self { name, events: events.collect() }
    }
}

impl Mark {
    pub fn new(at: Time, event: &Event) -> Self {
        let state = match &event.kind {
            Kind::TurnEnd(report) => Some(report.state),
            _ => None,
        };
        Self { at, label: event.kind.label().1, state, via: event.via, text: event.text.clone() }
    }

    /// One line, with the time in seconds from `zero`.
    pub fn describe(&self, zero: Time) -> String {
        let injected = if self.via.is_some() { " 💉" } else { "" };
        let text = self.text.as_deref().map(quoted).unwrap_or_default();
        let line = format!("{} {}{injected} {text}", relative(self.at, zero), self.full_label());
        inert(line.trim_end())
    }

    /// The label, and after it any state, as in `turn:end:failed`.
    fn full_label(&self) -> String {
        let with = |state| format!("{}:{}", self.label, vocabulary::get_serialized_name(state));
        self.state.map_or_else(|| self.label.clone(), with)
    }

    /// Whether the label fits, with or without the state. `*` stands for any text.
    fn is(&self, glob: &str) -> bool {
        fits(&self.label, glob) || self.state.is_some() && fits(&self.full_label(), glob)
    }
}

fn fits(label: &str, glob: &str) -> bool {
    let Some((first, rest)) = glob.split_once('*') else { return label == glob };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = label.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let after = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, after).is_some())
}

/// Writes one row for each moment of each named trace.
pub fn write_csv<'a>(
    out: impl io::Write,
    traces: impl IntoIterator<Item = (&'a str, &'a [Moment])>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["trace", "at", "type", "via", "text"].iter().chain(&Feelings::NAMES))?;
    for (name, moments) in traces {
        for Moment { mark, levels, .. } in moments {
            let via = serde_json::json!(mark.via).as_str().unwrap_or_default().into();
            let text = cell(mark.text.as_deref().unwrap_or_default());
            let row = [cell(name), mark.at.0.to_string(), cell(&mark.full_label()), via, text];
            let levels = levels.values().map(|level| format!("{level:.3}"));
            csv.write_record(row.into_iter().chain(levels))?;
        }
    }
    csv.flush()
}

/// A spreadsheet would run a cell that starts like a formula.
fn cell(text: &str) -> String {
    match text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}
