//! A replay's outcome, in words.

use std::fmt;

use brain::Effect;
use serde_json::{Value, json};
use vocabulary::{ChatRequest, Message};

use super::{Divergence, Replayed};
use crate::{
    describe,
    describe::{brief, inert, quoted},
};

/// The effects that `others` lacks, or all of them if only their order differs.
pub(super) fn only(effects: &[Effect], others: &[Effect]) -> Vec<String> {
    let reordered = effects.len() == others.len() && effects.iter().all(|e| others.contains(e));
    let own = effects.iter().filter(|effect| reordered || !others.contains(effect));
    let line = |effect: &Effect| {
        let twin = others.iter().find(|other| show(other) == show(effect) && *other != effect);
        let detail = twin.map(|twin| format!(" ({})", contrast(&json!(effect), &json!(twin))));
        inert(&(show(effect) + &detail.unwrap_or_default()))
    };
    own.map(line).collect()
}

pub(super) fn asked(chat: &ChatRequest) -> String {
    quoted(chat.messages.last().map_or("", Message::text))
}

fn show(effect: &Effect) -> String {
    match effect {
        Effect::Event(event) => describe(event),
        Effect::Ask { chat, .. } => format!("ask the model {}", asked(chat)),
        Effect::Keep => "save the history and timers".into(),
        other => brief(&json!(other)),
    }
}

/// The first place where a value is not like the other, and what it has there.
fn contrast(value: &Value, other: &Value) -> String {
    let inner = match (value, other) {
        (Value::Object(fields), Value::Object(_)) => {
            let mut pairs = fields.iter().map(|(name, value)| (name.clone(), value, &other[name]));
            pairs.find(|(_, value, other)| value != other)
        }
        (Value::Array(items), Value::Array(others)) if items.len() != others.len() => {
            return format!(" has {} items", items.len());
        }
        (Value::Array(items), Value::Array(others)) => {
            let place = items.iter().zip(others).position(|(item, other)| item != other);
            place.map(|place| (place.to_string(), &items[place], &others[place]))
        }
        _ => None,
    };
    match inner {
        Some((name, value, other)) => format!("/{name}{}", contrast(value, other)),
        None => format!(" is {}", brief(value)),
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(difference) = &self.difference else {
            write!(f, "identical ({} steps", self.steps)?;
            if self.steps_left_out > 0 {
                write!(f, "; the export left out {} more", self.steps_left_out)?;
            }
            return write!(
                f,
                "{})",
                if self.erased { "; part of the range was erased" } else { "" }
            );
        };
        let Divergence { at, offset, before, input, recorded, replayed, then, needs } = difference;
        write!(f, "first difference at {offset} s ({})", at.0)?;
        let listed = |lines: &[String]| match lines {
            [] => vec!["nothing".into()],
            lines => lines.to_vec(),
        };
        for (heading, lines) in [
            ("before", before),
            ("input", &vec![input.clone()]),
            ("recorded", &listed(recorded)),
            ("replayed", &listed(replayed)),
            ("then", then),
        ] {
            for (index, line) in lines.iter().enumerate() {
                write!(f, "\n  {:<10}{line}", if index == 0 { heading } else { "" })?;
            }
        }
        needs.iter().try_for_each(|needs| {
            write!(f, "\nThe replay stops here. It needs {needs}, which was never recorded.")
        })
    }
}
