//! Index look-ups that tell an erasure which events to read.

use std::ops::RangeInclusive;

use vocabulary::{BotId, Span, Time};

use crate::{Journal, JournalError};

impl Journal {
    /// Returns the `seq` of the first and last of the bot's events during `span`, if it has any.
    pub async fn find_seq_range(
        &self,
        bot: &BotId,
        span: Span,
    ) -> Result<Option<RangeInclusive<i64>>, JournalError> {
        let query = sqlx::query_as(
            "SELECT min(seq), max(seq) FROM events INDEXED BY events_by_time
             WHERE bot = ? AND at BETWEEN ? AND ?",
        );
        let query = query.bind(bot.as_str()).bind(span.start.0).bind(span.end.0);
        let (first, last): (Option<i64>, Option<i64>) = query.fetch_one(&self.readers).await?;
        Ok(first.zip(last).map(|(first, last)| first..=last))
    }

    /// Returns the `seq` of each event whose content may derive from `span`.
    pub async fn find_derived_events(
        &self,
        bot: &BotId,
        span: Span,
    ) -> Result<Vec<i64>, JournalError> {
        let query = sqlx::query_scalar(
            "SELECT seq FROM event_sources WHERE bot = ? AND ended_at >= ? AND started_at <= ?",
        );
        let query = query.bind(bot.as_str()).bind(span.start.0).bind(span.end.0);
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// Returns the `seq` of the first event of a turn, or end of a session, after the event `seq`,
    /// whose time is `at`.
    pub async fn find_next_turn_event(
        &self,
        bot: &BotId,
        seq: i64,
        at: Time,
    ) -> Result<Option<i64>, JournalError> {
        let query = sqlx::query_scalar(
            "SELECT seq FROM events INDEXED BY events_by_time WHERE bot = ? AND at >= ? AND seq > ?
             AND lane IN ('model', 'mode') AND (lane = 'model' OR type = 'session:end')
             ORDER BY at, seq LIMIT 1",
        );
        Ok(query.bind(bot.as_str()).bind(at.0).bind(seq).fetch_optional(&self.readers).await?)
    }
}
