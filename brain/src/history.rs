use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Message, Span, TurnId};

/// About 3,000 tokens, which leaves room for tools and a reply in the 4,096 that small local
/// servers default to.
const MAX_BYTES: usize = 12_000;

/// The session's past turns. Only whole turns are dropped, so a tool call never loses its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History(VecDeque<Exchange>);

/// One past turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub turn: TurnId,
    /// From the end of its question to the end of its reply.
    #[serde(default)]
    pub span: Span,
    pub messages: Vec<Message>,
}

impl History {
    /// Adds a turn. Past a limit it drops a quarter at once, because every drop changes the start
    /// of the prompt and empties the provider's cache.
    pub fn push(&mut self, exchange: Exchange, max_turns: u32) {
        self.0.push_back(exchange);
        let max_turns = max_turns as usize;
        let over = |history: &Self, turns: usize, bytes: usize| {
            history.0.len() > turns || (history.0.len() > 1 && history.bytes() > bytes)
        };
        if over(self, max_turns, MAX_BYTES) {
            while over(self, max_turns - max_turns / 4, MAX_BYTES - MAX_BYTES / 4) {
                self.0.pop_front();
            }
        }
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.0.iter()
    }

    pub fn exchanges_mut(&mut self) -> impl Iterator<Item = &mut Exchange> {
        self.0.iter_mut()
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Exchange) -> bool) {
        self.0.retain(|exchange| !unwanted(exchange));
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.0.iter().flat_map(|exchange| &exchange.messages)
    }

    fn bytes(&self) -> usize {
        let size = |message: &Message| match message {
            Message::User { text } | Message::Tool { text, .. } => text.len(),
            Message::Assistant { text, calls } => {
                text.len() + calls.iter().map(|call| call.arguments.len()).sum::<usize>()
            }
        };
        self.messages().map(size).sum()
    }
}
