//! Each model request repeats the history, so a segment stores each part of a prompt once.

use std::collections::HashMap;

use brain::Effect;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vocabulary::{ChatRequest, RequestId};

use crate::recorder::json;

/// An effect as `steps` holds it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stored {
    Ask {
        request: RequestId,
        system: u32,
        tools: u32,
        messages: Vec<u32>,
        note: Option<String>,
    },
    #[serde(untagged)]
    Other(Box<Effect>),
}

/// The parts that a segment has stored, by their JSON.
#[derive(Default)]
pub(crate) struct Parts(HashMap<String, u32>);

impl Parts {
    /// Adds to `new` the parts that are not stored yet.
    pub fn store(&mut self, effect: &Effect, new: &mut Vec<(u32, String)>) -> Stored {
        let Effect::Ask { request, chat } = effect else {
            return Stored::Other(Box::new(effect.clone()));
        };
        let mut number = |body: String| {
            let next = self.0.len() as u32;
            *self.0.entry(body).or_insert_with_key(|body| {
                new.push((next, body.clone()));
                next
            })
        };
        Stored::Ask {
            request: *request,
            system: number(json(&chat.system)),
            tools: number(json(&chat.tools)),
            messages: chat.messages.iter().map(json).map(number).collect(),
            note: chat.note.clone(),
        }
    }
}

impl Stored {
    /// `parts` are the segment's, in order.
    pub fn restore(self, parts: &[String]) -> serde_json::Result<Effect> {
        fn read<T: DeserializeOwned>(parts: &[String], part: u32) -> serde_json::Result<T> {
            serde_json::from_str(parts.get(part as usize).map_or("", String::as_str))
        }
        match self {
            Self::Other(effect) => Ok(*effect),
            Self::Ask { request, system, tools, messages, note } => {
                let messages = messages.into_iter().map(|part| read(parts, part));
                let messages = messages.collect::<Result<_, _>>()?;
                let (system, tools) = (read(parts, system)?, read(parts, tools)?);
                let chat = ChatRequest { system, tools, messages, note, attachments: Vec::new() };
                Ok(Effect::Ask { request, chat })
            }
        }
    }
}
