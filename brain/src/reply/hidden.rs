use serde::{Deserialize, Serialize};

/// Blocks that are not for the listener, by their opening and closing marks.
const BLOCKS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<tool_call>", "</tool_call>"),
    ("```", "```"),
];

/// Removes reasoning, tool markup and code from streaming text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Hidden {
    /// The end of the text so far, if it could be the start of a mark.
    held: String,
    /// The open block, as an index into `BLOCKS`.
    inside: Option<usize>,
}

pub(super) enum Shown {
    Text(String),
    /// A block closed that had been opened by the prompt, so all text before it was reasoning.
    Retract,
}

impl Hidden {
    pub fn push(&mut self, next: char) -> Shown {
        self.held.push(next);
        let marks = || BLOCKS.iter().flat_map(|&(open, close)| [open, close]);
        let starts = self.held.char_indices().map(|(index, _)| index);
        let mut candidates = starts.filter(|&i| marks().any(|m| m.starts_with(&self.held[i..])));
        let keep_from = candidates.next().unwrap_or(self.held.len());
        let passed: String = self.held.drain(..keep_from).collect();
        let held = self.held.as_str();
        match self.inside {
            Some(block) => {
                if held == BLOCKS[block].1 {
                    *self = Self::default();
                }
                Shown::Text(String::new())
            }
            None => {
                if let Some(block) = BLOCKS.iter().position(|&(open, _)| open == held) {
                    *self = Self { held: String::new(), inside: Some(block) };
                    Shown::Text(passed + " ")
                } else if BLOCKS.iter().any(|&(_, close)| close == held) {
                    self.held.clear();
                    Shown::Retract
                } else {
                    Shown::Text(passed)
                }
            }
        }
    }
}
