use std::cmp::Reverse;

use brain::Ending;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{BotId, Span, Time, TurnId};

use super::{
    Limits, Measure, Stage, StageTotal, Unit,
    measures::measures,
    tally::{Tally, Turn},
};
use crate::{Journal, JournalError};

const WORST_TURNS: usize = 5;
/// Slow turns are listed up to this count however many turns failed.
const MIN_SLOW_TURNS: usize = 3;
const DAY_MS: i64 = 86_400_000;

/// One bot over a range, against the days before.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = HealthReport)]
pub struct Health {
    pub bot: BotId,
    pub from: Time,
    pub to: Time,
    /// The baseline runs from here to `from`. Null if nothing earlier is recorded.
    pub baseline_from: Option<Time>,
    /// Whether no measure is in trouble.
    pub ok: bool,
    pub measures: Vec<Measure>,
    /// The latest failed turns, and then the slowest of the slow ones.
    pub worst: Vec<BadTurn>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = HealthTurn)]
pub struct BadTurn {
    pub turn_id: TurnId,
    pub started_at: Time,
    /// When it ended.
    pub at: Time,
    pub state: Ending,
    pub why: String,
    pub first_audio_ms: Option<u32>,
    /// What it waited longest for, before its first sound.
    #[serde(default)]
    pub slowest_stage: Option<StageTotal>,
}

impl Journal {
    /// Both ends of the range are included. The baseline is the `days` before it.
    pub async fn health(
        &self,
        bot: &BotId,
        (from, to): (Time, Time),
        days: u32,
        limits: &Limits,
    ) -> Result<Health, JournalError> {
        let first = sqlx::query_scalar("SELECT min(at) FROM events WHERE bot = ?");
        let first: Option<i64> = first.bind(bot.as_str()).fetch_one(&self.readers).await?;
        let start = first.unwrap_or(from.0).max(from.0.saturating_sub(DAY_MS * i64::from(days)));
        let (earlier, range) =
            (Span { start: Time(start), end: from }, Span { start: from, end: to.after(1) });
        let (before, tally) = tokio::try_join!(self.tally(bot, earlier), self.tally(bot, range))?;

        let mut rows = measures(&tally, limits);
        let baseline_from = (start < from.0).then_some(Time(start));
        if baseline_from.is_some() {
            let scale = ((to.0 - from.0) as f64 / (from.0 - start) as f64).min(1.0);
            for (row, old) in rows.iter_mut().zip(measures(&before, limits)) {
                let adds_up = matches!(row.unit, Unit::Count | Unit::Money);
                row.baseline = old.value.map(|value| if adds_up { value * scale } else { value });
            }
        }
        let ok = !rows.iter().any(|row| row.trouble);
        Ok(Health {
            bot: bot.clone(),
            from,
            to,
            baseline_from,
            ok,
            measures: rows,
            worst: list_worst_turns(&tally, limits),
        })
    }
}

fn list_worst_turns(Tally { turns, .. }: &Tally, limits: &Limits) -> Vec<BadTurn> {
    let get_wait_ms = |turn: &Turn| turn.latency.get_duration_ms(Stage::FirstAudio);
    let (mut failed, mut slow): (Vec<_>, Vec<_>) =
        turns.iter().partition(|turn| turn.end.state == Ending::Failed);
    failed.sort_by_key(|turn| Reverse(turn.end.at));
    failed.truncate(WORST_TURNS);
    slow.retain(|turn| get_wait_ms(turn) > Some(limits.slow_ms));
    slow.sort_by_key(|turn| Reverse(get_wait_ms(turn)));
    slow.truncate(MIN_SLOW_TURNS.max(WORST_TURNS - failed.len()));
    failed.into_iter().chain(slow).map(BadTurn::from).collect()
}

impl From<&Turn> for BadTurn {
    fn from(turn: &Turn) -> Self {
        Self {
            turn_id: turn.end.id.clone(),
            started_at: turn.end.at.before(turn.end.timings.total_ms),
            at: turn.end.at,
            state: turn.end.state,
            why: turn.end.why.clone(),
            first_audio_ms: turn.end.timings.first_audio_ms,
            slowest_stage: turn.latency.totals.first().cloned(),
        }
    }
}
