//! One turn's events, and where they have text.

use brain::{Cause, Ending, Event, Kind, Report};
use memory::{Redactor, redact_json};
use monitoring::Recorded;
use vocabulary::Span;

use super::trace::Exposure;

/// The events of a turn that have been read so far. There is at least one.
#[derive(Default)]
pub(super) struct OpenTurn {
    pub events: Vec<Recorded>,
    pub has_erased_quote: bool,
}

impl OpenTurn {
    pub fn get_span(&self) -> Span {
        Span { start: self.events[0].at, end: self.events[self.events.len() - 1].at }
    }

    pub fn get_cause(&self) -> Option<Cause> {
        self.events.iter().find_map(|it| match it.event.kind {
            Kind::TurnOpen { cause } | Kind::Planned { cause } => Some(cause),
            _ => None,
        })
    }

    pub fn get_report(&self) -> Option<&Report> {
        if let Kind::TurnEnd(report) = &self.events.last()?.event.kind {
            Some(report)
        } else {
            None
        }
    }

    /// Whether its model may have written text that is only in the brain's inputs.
    pub fn is_cut_short(&self) -> bool {
        let count = |is_kind: fn(&Kind) -> bool| {
            self.events.iter().filter(|it| is_kind(&it.event.kind)).count()
        };
        self.get_report().is_none_or(|report| report.state != Ending::Done)
            || count(|it| matches!(it, Kind::FirstToken { .. }))
                > count(|it| matches!(it, Kind::Answered { .. }))
    }
}

/// Returns whether `event` changed. A person's question loses only a forgotten fact.
pub(super) fn redact_turn_event(
    event: &mut Event,
    redactor: &Redactor,
    exposure: Exposure,
    whole_reply: &str,
) -> bool {
    let redact = |text: &mut String| exposure.redact(redactor, text, "");
    let redact_spoken = |text: &mut String| exposure.redact(redactor, text, whole_reply);
    let text = event.text.as_mut();
    match &mut event.kind {
        Kind::TurnOpen { .. } => text.is_some_and(|text| redactor.redact_statements(text)),
        Kind::Piece { .. } => text.is_some_and(redact_spoken),
        Kind::ToolResult { .. } => text.is_some_and(redact),
        Kind::ToolCall { arguments, .. } | Kind::PeerCommand { arguments, .. } => {
            redact_json(arguments, &redact)
        }
        Kind::TurnEnd(Report { reply, heard, tools, .. }) => {
            let mut is_changed = redact_spoken(reply) | redact_spoken(heard);
            for tool in tools {
                is_changed |= redact_json(&mut tool.arguments, &redact) | redact(&mut tool.result);
            }
            is_changed
        }
        _ => false,
    }
}
