//! The words of an utterance so far, and how a newer transcript takes their place.

use serde::{Deserialize, Serialize};
use vocabulary::{Recognition, Time};

use crate::language::words;

/// How much of an utterance a transcript covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub end: Time,
    pub voiced_ms: u32,
    /// Whether it ends at a pause, and not in the middle of a word.
    pub whole: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub heard: Recognition,
    pub extent: Extent,
    /// The end of the first transcript that had all these words. Sound since then was not speech.
    pub words_end: Time,
    /// How long it took, if it is worth checking: it has words, and lacks the last one's tail.
    pub hasty_ms: Option<u32>,
}

impl Transcript {
    /// Keeps what the transcript before had, where this one adds no words.
    pub fn following(mut self, before: Self) -> Self {
        let (old, new) = (words(&before.heard.text), words(&self.heard.text));
        // A tail can only mend the last word. Other changes are chance, and not worth a new draft.
        let compared = if self.extent == before.extent { 1 } else { usize::MAX };
        let [old_end, new_end] =
            [&old, &new].map(|words| words.iter().rev().take(compared).map(|word| &word.text));
        let same = old_end.eq(new_end);
        let barren = match self.extent.whole {
            true => before.extent.whole && !old.is_empty() && (same || new.is_empty()),
            false => new.len() <= old.len(),
        };
        if barren {
            self.words_end = before.words_end;
            if self.extent.whole || new.is_empty() {
                let finished = self.heard.finished.max(before.heard.finished);
                self.heard = Recognition { finished, ..before.heard };
            }
        }
        self
    }
}
