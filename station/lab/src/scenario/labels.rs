//! The labels of events. A mistyped one is refused, since it could never be seen.

use std::sync::LazyLock;

use brain::{Event, Kind, Lane};

static LABELS: LazyLock<Vec<(Lane, String)>> = LazyLock::new(Kind::labels);

pub(crate) fn verdicts() -> impl Iterator<Item = &'static str> {
    LABELS.iter().filter(|(lane, _)| *lane == Lane::Verdict).map(|(_, label)| label.as_str())
}

fn all() -> impl Iterator<Item = &'static str> {
    LABELS.iter().map(|(_, label)| label.as_str())
}

pub(super) fn covers(wanted: &str, label: &str) -> bool {
    wanted.strip_suffix('*').map_or(wanted == label, |start| label.starts_with(start))
}

pub(super) fn known(label: &str) -> Result<String, String> {
    let label = label.to_lowercase();
    if all().any(|known| covers(&label, known) || covers(known, &label)) {
        return Ok(label);
    }
    let label: String = label.chars().take(64).collect();
    let distance = |known: &&str| match known.split_once(':') {
        Some((_, name)) if name == label => 0,
        _ => strsim::levenshtein(known, &label),
    };
    let nearest = all().min_by_key(distance).unwrap_or_default();
    Err(format!("no event is labelled {label:?}: the nearest is {nearest}"))
}

/// Whether a strict scenario has to expect it.
pub(crate) fn is_decision(event: &Event) -> bool {
    event.kind.label().0 == Lane::Verdict
        || matches!(
            event.kind,
            Kind::Mode { .. }
                | Kind::Quiet { .. }
                | Kind::Planned { .. }
                | Kind::TurnEnd(_)
                | Kind::ToolCall { .. }
                | Kind::Error { .. }
                | Kind::BargeHold
                | Kind::BargeSilence { .. }
                | Kind::BargeResume { .. }
                | Kind::BargeStop
                | Kind::BargeYield
        )
}
