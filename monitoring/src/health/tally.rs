//! What a stretch of the journal adds up to. SQLite does the counting, so that only the events of
//! turns are read one by one.

use std::collections::BTreeMap;

use brain::{Ending, Kind, Timings};
use serde::Deserialize;
use vocabulary::{BotId, Span, Time, TurnId};

use super::{LatencyTracker, Stage, TurnLatency};
use crate::{Journal, JournalError, events::parse_event};

/// The type that a failed attempt is counted as if the brain tried again.
pub(super) const RETRY_TYPE: &str = "retry";
/// The brain ends the message of such an attempt with this.
const RETRY_SUFFIX: &str = "; trying again";

pub(super) struct Tally {
    pub totals: Totals,
    /// In the order that they ended.
    pub turns: Vec<Turn>,
}

/// The sums of a range or of one turn.
#[derive(Default)]
pub(super) struct Totals {
    /// By type.
    counts: BTreeMap<String, i64>,
    /// Answers that came with no count of their tokens.
    pub unmetered: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
}

/// What is needed of a `turn:end`. Its reply and its tools' results can be long.
#[derive(Deserialize)]
pub(super) struct TurnEnd {
    pub at: Time,
    pub id: TurnId,
    pub state: Ending,
    pub why: String,
    pub timings: Timings,
}

pub(super) struct Turn {
    pub end: TurnEnd,
    pub latency: TurnLatency,
    pub totals: Totals,
}

impl Totals {
    /// Events of these types, with commas between. A `*` at the end of one stands for anything.
    pub fn count(&self, types: &str) -> f64 {
        let is = |label: &str, wanted: &str| {
            wanted.strip_suffix('*').map_or(label == wanted, |start| label.starts_with(start))
        };
        let counts = self.counts.iter().filter(|(label, _)| types.split(',').any(|t| is(label, t)));
        counts.map(|(_, count)| count).sum::<i64>() as f64
    }

    fn add_event(&mut self, kind: &Kind) {
        let label = match kind {
            Kind::Error { message, .. } if message.ends_with(RETRY_SUFFIX) => RETRY_TYPE.into(),
            other => other.label().1,
        };
        *self.counts.entry(label).or_default() += 1;
        match kind {
            Kind::Answered { usage: Some(usage), .. } => {
                self.prompt_tokens += i64::from(usage.prompt_tokens);
                self.completion_tokens += i64::from(usage.completion_tokens);
            }
            Kind::Answered { usage: None, .. } => self.unmetered += 1,
            _ => {}
        }
    }
}

impl Tally {
    /// By nearest rank.
    pub fn percentile(&self, stage: Stage, percent: usize) -> Option<f64> {
        let durations = self.turns.iter().filter_map(|turn| turn.latency.get_duration_ms(stage));
        let mut all = Vec::from_iter(durations);
        let rank = (all.len() * percent).div_ceil(100).checked_sub(1)?;
        Some((*all.select_nth_unstable(rank).1).into())
    }
}

impl Journal {
    pub(super) async fn tally(&self, bot: &BotId, span: Span) -> Result<Tally, JournalError> {
        // The index has the lane, so the rows of the other lanes are never read. A row of the
        // result is either one event with its body, or the count of all events of a type.
        let query = sqlx::query_as(
            "SELECT type, count(*), at, (
                     SELECT iif(type = 'turn:end' AND json_valid(body),
                         json_object('at', at, 'id', body -> 'turnId', 'state', body -> 'state',
                             'why', body -> 'why', 'timings', body -> 'timings'),
                         body)
                     FROM events WHERE seq = own_seq)
             FROM (SELECT type, at, iif(
                         lane IN ('model', 'tool', 'system') OR type GLOB 'barge:*'
                         OR type IN ('tts:start', 'queue:busy', 'drain:ran', 'merge:supersede'),
                     seq, NULL) AS own_seq
                 FROM events INDEXED BY events_by_time
                 WHERE bot = ? AND at >= ? AND at < ? AND lane NOT IN ('mode', 'face'))
             GROUP BY own_seq, type ORDER BY own_seq, type",
        );
        let query = query.bind(bot.as_str()).bind(span.start.0).bind(span.end.0);
        let rows: Vec<(String, i64, i64, Option<String>)> = query.fetch_all(&self.readers).await?;

        let mut tally = Tally { totals: Totals::default(), turns: Vec::new() };
        let (mut tracker, mut open_turns) =
            (LatencyTracker::default(), BTreeMap::<_, Totals>::new());
        for (label, count, at, body) in rows {
            match body {
                None => drop(tally.totals.counts.insert(label, count)),
                Some(body) if label == "turn:end" => {
                    let Ok(end) = serde_json::from_str::<TurnEnd>(&body) else { continue };
                    *tally.totals.counts.entry(label).or_default() += 1;
                    let latency = tracker.end_turn(Some(&end.id), end.at, &end.timings);
                    let totals = open_turns.remove(&end.id).unwrap_or_default();
                    tally.turns.push(Turn { end, latency, totals });
                }
                Some(body) => {
                    let event = parse_event(&body);
                    tracker.handle_event(Time(at), &event);
                    tally.totals.add_event(&event.kind);
                    if let Some(id) = event.turn_id {
                        open_turns.entry(id).or_default().add_event(&event.kind);
                    }
                }
            }
        }
        Ok(tally)
    }
}
