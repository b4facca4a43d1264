//! Puts two hearings of the same audio side by side.

use serde::Serialize;
use utoipa::ToSchema;

use super::Line;
use crate::word_error::words;

/// The lines of each side that overlap in time.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = TakeRow)]
pub struct Row {
    pub a: Vec<Line>,
    pub b: Vec<Line>,
    /// Null if the two agree.
    pub change: Option<Change>,
}

/// The first of these that sets B apart from A.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = TakeChange)]
pub enum Change {
    Missing,
    Extra,
    /// It was cut into a different number of utterances.
    Cuts,
    /// A gate drops it on one side only, or another gate does.
    Gate,
    /// Case and punctuation do not count.
    Words,
}

pub(super) fn rows(a: &[Line], b: &[Line]) -> Vec<Row> {
    let mut lines =
        Vec::from_iter(a.iter().map(|line| (0, line)).chain(b.iter().map(|line| (1, line))));
    lines.sort_by_key(|(_, line)| line.phrase.start_ms);
    let (mut groups, mut end_ms) = (Vec::<[Vec<Line>; 2]>::new(), 0);
    for (side, line) in lines {
        if groups.is_empty() || line.phrase.start_ms >= end_ms {
            groups.push(Default::default());
        }
        end_ms = end_ms.max(line.phrase.end_ms);
        groups.last_mut().into_iter().for_each(|group| group[side].push(line.clone()));
    }
    groups.into_iter().map(|[a, b]| Row { change: change(&a, &b), a, b }).collect()
}

fn change(a: &[Line], b: &[Line]) -> Option<Change> {
    let pairs = || a.iter().zip(b);
    let changes = [
        (Change::Missing, b.is_empty()),
        (Change::Extra, a.is_empty()),
        (Change::Cuts, a.len() != b.len()),
        (Change::Gate, pairs().any(|(a, b)| a.dropped != b.dropped)),
        (Change::Words, pairs().any(|(a, b)| words(&a.phrase.text) != words(&b.phrase.text))),
    ];
    changes.into_iter().find_map(|(change, applies)| applies.then_some(change))
}

#[cfg(test)]
mod tests {
    use super::{super::Phrase, *};

    #[test]
    fn lines_pair_up_by_time() {
        let lines = |lines: &[(&str, u32, u32)]| {
            let line = |&(text, start_ms, end_ms): &(&str, u32, u32)| Line {
                phrase: Phrase { text: text.into(), start_ms, end_ms },
                confidence: 1.0,
                dropped: None,
            };
            Vec::from_iter(lines.iter().map(line))
        };
        let a = lines(&[("Hi.", 0, 10), ("one two", 20, 40), ("gone", 50, 60), ("cat", 80, 90)]);
        let b = lines(&[
            ("hi", 1, 9),
            ("one", 20, 28),
            ("two", 32, 40),
            ("new", 60, 70),
            ("hat", 80, 90),
        ]);
        let changes = Vec::from_iter(rows(&a, &b).into_iter().map(|row| row.change));
        use Change::*;
        assert_eq!(changes, [None, Some(Cuts), Some(Missing), Some(Extra), Some(Words)]);
    }
}
