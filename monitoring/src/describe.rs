//! Events as lines of text. Whatever was heard or written, a line stays one inert line.

mod gate;

use brain::{Check, Event, Judgement, Kind, Report};
use serde_json::{Value, json};
use vocabulary::get_serialized_name;

pub use self::gate::{GateDescription, describe_gate};

const TEXT_BYTES: usize = 280;
const LINE_BYTES: usize = 900;
/// Fields that the label or the line's time already gives, or that only a program needs.
const UNSHOWN: [&str; 6] = ["kind", "mode", "expression", "startedAt", "endedAt", "sessionId"];

/// The event's label, text and details.
pub fn describe(event: &Event) -> String {
    let (_, label) = event.kind.label();
    let injected = event.via.map(|_| "💉".into());
    let text = event.text.as_deref().map(quoted);
    let details = Some(details(&event.kind)).filter(|details| !details.is_empty());
    inert(&Vec::from_iter([Some(label), injected, text, details].into_iter().flatten()).join(" "))
}

fn details(kind: &Kind) -> String {
    match kind {
        Kind::Verdict(judgement) => describe_judgement(judgement),
        Kind::Transcript { started_at, ended_at, confidence, voiced_ms, .. } => {
            let voiced = voiced_ms.map_or(String::new(), |ms| format!(", {ms} ms voiced"));
            format!("confidence {confidence:.2}, {} ms long{voiced}", ended_at.since(*started_at))
        }
        Kind::TurnEnd(report) => ending(report),
        Kind::Memory { quotes, .. } => {
            Vec::from_iter(quotes.iter().map(|quote| quoted(&quote.text))).join(" ")
        }
        other => fields(&json!(other)),
    }
}

fn describe_judgement(judgement: &Judgement) -> String {
    let Judgement { why, check: Check { gate, value, threshold }, .. } = judgement;
    let GateDescription { setting, unit, .. } = describe_gate(judgement);
    let (gate, space) = (setting.as_ref().unwrap_or(gate), if unit.is_empty() { "" } else { " " });
    match value.zip(*threshold) {
        Some((value, threshold)) => {
            format!("{why} [{gate}: {value}{space}{unit} against {threshold}{space}{unit}]")
        }
        None => format!("{why} [{gate}]"),
    }
}

fn ending(Report { state, why, reply, heard, timings, .. }: &Report) -> String {
    let played = if heard == reply { String::new() } else { format!(" played={}", quoted(heard)) };
    let (state, why) = (get_serialized_name(state), shortened(why, TEXT_BYTES));
    format!("{state} ({why}) {} reply={}{played}", fields(&json!(timings)), quoted(reply))
}

fn fields(object: &Value) -> String {
    let fields = object.as_object().into_iter().flatten();
    let shown = fields.filter(|(name, value)| !value.is_null() && !UNSHOWN.contains(&&name[..]));
    Vec::from_iter(shown.map(|(name, value)| format!("{name}={}", brief(value)))).join(" ")
}

/// JSON, cut short if it is long.
pub(crate) fn brief(value: &Value) -> String {
    value.as_str().map_or_else(|| shortened(&value.to_string(), TEXT_BYTES), quoted)
}

pub(crate) fn quoted(text: &str) -> String {
    json!(shortened(text, TEXT_BYTES)).to_string()
}

/// Escapes whatever could end a line or a Markdown code span, or steer a terminal.
pub(crate) fn inert(line: &str) -> String {
    let mut safe = String::new();
    for letter in shortened(line, LINE_BYTES).chars() {
        let steers = matches!(letter, '`' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match steers || letter.is_control() {
            true => safe.extend(letter.escape_unicode()),
            false => safe.push(letter),
        }
    }
    shortened(&safe, LINE_BYTES)
}

fn shortened(text: &str, bytes: usize) -> String {
    match text.len() <= bytes {
        true => text.into(),
        false => format!("{}…", &text[..text.floor_char_boundary(bytes - '…'.len_utf8())]),
    }
}
