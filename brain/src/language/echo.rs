use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Span, Time};

use super::words::{Word, words};
use crate::spans::MEMORY_ITEMS;

/// How far a word's echo can be from where the word is reckoned to have been played: the path's
/// delay, plus the error of placing words by their length.
const SLACK_MS: u32 = 1200;
/// An echo that begins after playback has ended can only be of what was played this recently.
const TAIL_MS: u32 = 700;
/// Nobody repeats this many words and finishes together with the bot.
const UNISON_WORDS: usize = 5;
/// Longer than any utterance, so that what it overlapped is still known when it is judged.
const MEMORY_MS: u32 = 45_000;
/// More than anyone says in one utterance. Bounds the work on injected text.
const MAX_ALIGNED_WORDS: usize = 150;

/// The pieces that the bot played lately, or is about to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Played(VecDeque<(Span, String)>);

impl Played {
    pub fn push(&mut self, span: Span, text: String) {
        self.0.retain(|(old, _)| span.start.since(old.end) < MEMORY_MS);
        self.0.drain(..self.0.len().saturating_sub(MEMORY_ITEMS));
        self.0.push_back((span, text));
    }

    pub fn remove(&mut self, unwanted: impl Fn(Span) -> bool) {
        self.0.retain(|(span, _)| !unwanted(*span));
    }

    /// Playback stopped at `now`.
    pub fn cut(&mut self, now: Time) {
        self.0.retain(|(span, _)| span.start < now);
        if let Some((span, text)) = self.0.back_mut().filter(|(span, _)| span.end > now) {
            text.truncate(spoken_by(text, *span, now.after(SLACK_MS / 4)).len());
            span.end = now;
        }
    }

    /// The words of an utterance that are not an echo of what was being played.
    pub fn unexplained(&self, said: &[Word], heard: Span) -> Vec<Word> {
        let pieces = || self.0.iter().filter(|(span, _)| span.end.after(SLACK_MS) > heard.start);
        let played: Vec<(Time, String)> = pieces().flat_map(timed_words).collect();
        let pairs = align(said, &played);
        let (Some(&(_, first)), Some(&(_, last))) = (pairs.first(), pairs.last()) else {
            return said.to_vec();
        };
        let (first_at, last_at) = (played[first].0, played[last].0);
        let during = pieces().any(|(span, _)| span.start <= heard.end && heard.start < span.end);
        let starts_together = match during {
            true => heard.start.since(first_at).max(first_at.since(heard.end)) <= SLACK_MS,
            // A single word just after a question is its answer: "Tea or coffee?" "Coffee."
            false => {
                pairs.len() > 1 && first_at <= heard.end && heard.start.since(first_at) <= TAIL_MS
            }
        };
        let ends_together =
            pairs.len() >= UNISON_WORDS && heard.end.0.abs_diff(last_at.0) <= SLACK_MS.into();
        let echoed = |index: usize| pairs.iter().any(|&(said, _)| said == index);
        let own =
            |&(index, _): &(usize, &Word)| !(starts_together || ends_together) || !echoed(index);
        said.iter().enumerate().filter(own).map(|(_, word)| word.clone()).collect()
    }
}

/// The start of `text` that has been said by `now`, in whole words.
pub(crate) fn spoken_by(text: &str, span: Span, now: Time) -> &str {
    let reached =
        text.len() as u64 * u64::from(now.since(span.start)) / u64::from(span.millis().max(1));
    let ends = text.match_indices(' ').map(|(index, _)| index).chain([text.len()]);
    &text[..ends.take_while(|&end| end as u64 <= reached).last().unwrap_or(0)]
}

fn timed_words((span, text): &(Span, String)) -> impl Iterator<Item = (Time, String)> {
    words(text).into_iter().map(move |word| {
        let offset = u64::from(span.millis()) * word.range.start as u64 / text.len() as u64;
        (span.start.after(offset as u32), word.text)
    })
}

/// The best run of said words that follows the played words in order, as pairs of indices. The run
/// may skip a word or two on either side, but a person's words that are scattered through the
/// reply do not make one.
fn align(said: &[Word], played: &[(Time, String)]) -> Vec<(usize, usize)> {
    let alike = |a: &str, b: &str| {
        a == b || a.len().min(b.len()) > 3 && strsim::normalized_levenshtein(a, b) >= 0.7
    };
    let run_from = |start: usize| {
        let (mut pairs, mut next, mut reach) = (Vec::new(), start, 1);
        for (index, word) in said.iter().enumerate().take(MAX_ALIGNED_WORDS) {
            let mut ahead = played.iter().enumerate().skip(next).take(reach);
            match ahead.find(|(_, (_, text))| alike(text, &word.text)) {
                Some((at, _)) => {
                    pairs.push((index, at));
                    (next, reach) = (at + 1, 3);
                }
                None if !pairs.is_empty() => reach = (reach + 1).min(6),
                None => {}
            }
        }
        pairs
    };
    (0..played.len()).rev().map(run_from).max_by_key(Vec::len).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: i64, end: i64) -> Span {
        Span { start: Time(start), end: Time(end) }
    }

    #[test]
    fn only_words_that_line_up_in_time_are_echo() {
        let mut played = Played::default();
        played.push(span(0, 3000), "The kettle is on and the cups are out.".into());
        played.push(span(3000, 5000), "Would you like tea or coffee?".into());
        for (case, text, heard, expected) in [
            ("as it plays", "the kettle is on", span(150, 1400), ""),
            ("misheard", "the kettles on and a cups", span(150, 2400), "a"),
            ("the tail", "or coffee", span(5000, 5400), ""),
            ("an answer", "coffee", span(5000, 5500), "coffee"),
            ("a later repeat", "tea or coffee", span(6000, 7000), "tea or coffee"),
            ("said long after it was played", "kettle", span(4000, 4400), "kettle"),
            ("said long before it is played", "coffee", span(500, 900), "coffee"),
            ("a stop over the echo", "the cups stop are out", span(1800, 3200), "stop"),
        ] {
            let own = played.unexplained(&words(text), heard);
            let own: Vec<&str> = own.iter().map(|word| word.text.as_str()).collect();
            assert_eq!(own.join(" "), expected, "{case}");
        }
    }

    #[test]
    fn heard_text_ends_on_a_whole_word() {
        let heard = |now| spoken_by("one two three four", span(0, 1800), Time(now));
        assert_eq!([heard(0), heard(900), heard(1799)], ["", "one two", "one two three"]);
        assert_eq!(heard(1800), "one two three four");
    }
}
