//! Removes rows from the journal. Each step is a short transaction, so that recording goes on
//! between them, and can be repeated, so that an interrupted erasure can run again.

mod scrub;
mod segments;
mod sources;

use brain::{Event, Input, Kind};
use sqlx::{Connection, SqliteConnection};
use vocabulary::{BotId, Span, Time};

pub(crate) use self::scrub::DatabaseFile;
pub use self::scrub::ScrubScope;
use crate::{Journal, JournalError, recorder::json};

/// These bound the size of a transaction, and so of the write-ahead log, to about 10 MB.
const EVENTS_PER_TRANSACTION: usize = 1000;
const CLIPS_PER_TRANSACTION: usize = 8;
const SEGMENTS_PER_TRANSACTION: usize = 8;

/// The changes that one erasure makes to a bot's journal.
#[derive(Clone, Debug, Default)]
pub struct JournalErasure {
    /// Every event and clip from this time is deleted.
    pub range: Option<Span>,
    /// Further events to delete, by `seq`.
    pub deleted_events: Vec<i64>,
    /// Events that lost some text, by `seq`.
    pub redacted_events: Vec<(i64, Event)>,
    /// Further clips to delete, by their start.
    pub deleted_clips: Vec<Time>,
    /// Further times at which the brain's inputs had erased content.
    pub input_spans: Vec<Span>,
}

/// How many rows an erasure deletes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DeletedRows {
    pub events: u64,
    pub clips: u64,
}

impl Journal {
    /// Returns what [`Self::apply_erasure`] would delete.
    pub async fn count_erased(
        &self,
        bot: &BotId,
        erasure: &JournalErasure,
    ) -> Result<DeletedRows, JournalError> {
        let query = sqlx::query_as(
            "SELECT (SELECT count(*) FROM events WHERE bot = ?1 AND at BETWEEN ?2 AND ?3)
                  + (SELECT count(*) FROM events WHERE seq IN (SELECT value FROM json_each(?4))
                     AND NOT coalesce(at BETWEEN ?2 AND ?3, FALSE)),
                    (SELECT count(*) FROM clips WHERE bot = ?1 AND (started_at BETWEEN ?2 AND ?3
                     OR started_at IN (SELECT value FROM json_each(?5))))",
        );
        let (start, end) = erasure.range.map(|range| (range.start.0, range.end.0)).unzip();
        let query = query.bind(bot.as_str()).bind(start).bind(end);
        let query = query.bind(json(&erasure.deleted_events)).bind(json(&erasure.deleted_clips));
        let (events, clips) = query.fetch_one(&self.readers).await?;
        Ok(DeletedRows { events, clips })
    }

    /// Applies `erasure`. A segment whose inputs had erased content keeps its other events, but no
    /// longer replays. First have the brain erase it, and [cut](crate::Recorder::cut) its segment.
    ///
    /// `last_segment` is [`Self::get_last_segment`] at that cut. The events that `erasure` was
    /// computed from go last, so that it can be computed again after a crash.
    pub async fn apply_erasure(
        &self,
        bot: &BotId,
        erasure: &JournalErasure,
        last_segment: i64,
    ) -> Result<DeletedRows, JournalError> {
        let deleted = self.count_erased(bot, erasure).await?;
        let spans = [erasure.range.as_slice(), &erasure.input_spans].concat();
        self.erase_segments(bot, spans, last_segment).await?;
        for events in erasure.redacted_events.rchunks(EVENTS_PER_TRANSACTION).map(Vec::from) {
            self.run_on_writer(|db| Box::pin(rewrite_events(db, events))).await?;
        }
        let clips =
            "DELETE FROM clips WHERE bot = ? AND started_at IN (SELECT value FROM json_each(?))";
        for starts in erasure.deleted_clips.chunks(CLIPS_PER_TRANSACTION) {
            self.execute_write(sqlx::query(clips).bind(bot.to_string()).bind(json(&starts)))
                .await?;
        }
        let events = "DELETE FROM events WHERE seq IN (SELECT value FROM json_each(?))";
        for seqs in erasure.deleted_events.rchunks(EVENTS_PER_TRANSACTION) {
            self.execute_write(sqlx::query(events).bind(json(&seqs))).await?;
        }
        if let Some(range) = erasure.range {
            self.delete_range(bot, range).await?;
        }
        Ok(deleted)
    }

    /// Deletes all of a bot. Its task must have ended.
    pub async fn delete_bot(&self, bot: &BotId) -> Result<DeletedRows, JournalError> {
        let state = "DELETE FROM bots WHERE name = ?1; DELETE FROM bodies WHERE bot = ?1";
        self.execute_write(sqlx::query(state).bind(bot.to_string())).await?;
        let deleted = self.delete_range(bot, Span::ALWAYS).await?;
        let segments = "DELETE FROM segments WHERE id IN (
            SELECT id FROM segments WHERE bot = ? AND started_at BETWEEN ? AND ? LIMIT ?)";
        self.delete_in_batches(segments, bot, Span::ALWAYS, SEGMENTS_PER_TRANSACTION).await?;
        Ok(deleted)
    }

    async fn delete_range(&self, bot: &BotId, range: Span) -> Result<DeletedRows, JournalError> {
        let clips = "DELETE FROM clips WHERE id IN (
            SELECT id FROM clips WHERE bot = ? AND started_at BETWEEN ? AND ? LIMIT ?)";
        let events = "DELETE FROM events WHERE seq IN (
            SELECT seq FROM events WHERE bot = ? AND at BETWEEN ? AND ? LIMIT ?)";
        Ok(DeletedRows {
            clips: self.delete_in_batches(clips, bot, range, CLIPS_PER_TRANSACTION).await?,
            events: self.delete_in_batches(events, bot, range, EVENTS_PER_TRANSACTION).await?,
        })
    }

    /// Runs `statement`, whose parameters are the bot, a range and a limit, until it deletes no
    /// row. Returns how many it deleted.
    async fn delete_in_batches(
        &self,
        statement: &'static str,
        bot: &BotId,
        range: Span,
        batch_size: usize,
    ) -> Result<u64, JournalError> {
        let mut total = 0;
        loop {
            let query = sqlx::query(statement).bind(bot.to_string()).bind(range.start.0);
            match self.execute_write(query.bind(range.end.0).bind(batch_size as i64)).await? {
                0 => return Ok(total),
                row_count => total += row_count,
            }
        }
    }
}

async fn rewrite_events(
    db: &mut SqliteConnection,
    events: Vec<(i64, Event)>,
) -> Result<(), JournalError> {
    let mut transaction = db.begin().await?;
    for (seq, event) in events {
        let update = sqlx::query("UPDATE events SET body = ? WHERE seq = ?");
        update.bind(json(&event)).bind(seq).execute(&mut *transaction).await?;
        // A memory event is a note, and so is also the input of its step, which still replays.
        if matches!(event.kind, Kind::Memory { .. }) {
            let update = sqlx::query(
                "UPDATE steps SET input = ?
                 WHERE (segment, step) = (SELECT segment, step FROM events WHERE seq = ?)",
            );
            update.bind(json(&Input::Note(event))).bind(seq).execute(&mut *transaction).await?;
        }
    }
    Ok(transaction.commit().await?)
}
