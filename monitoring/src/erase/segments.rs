//! Removes erased content from segments: their steps, prompts and snapshots.

use std::sync::{Arc, atomic::Ordering};

use brain::Brain;
use sqlx::{Connection, SqliteConnection};
use vocabulary::{BotId, Span, Time};

use super::SEGMENTS_PER_TRANSACTION;
use crate::{
    Journal, JournalError,
    recorder::{ERASED, json},
};

#[derive(Clone, Copy, sqlx::FromRow)]
struct SegmentExtent {
    id: i64,
    started_at: i64,
    ended_at: i64,
}

impl Journal {
    /// The id of the newest segment of any bot.
    pub fn get_last_segment(&self) -> i64 {
        self.last_segment.load(Ordering::Relaxed)
    }

    pub(super) async fn erase_segments(
        &self,
        bot: &BotId,
        spans: Vec<Span>,
        last_segment: i64,
    ) -> Result<(), JournalError> {
        let Some(earliest) = spans.iter().map(|span| span.start).min() else { return Ok(()) };
        self.flush().await;
        let query = sqlx::query_as(
            "SELECT id, started_at,
                    (SELECT at FROM steps WHERE segment = id ORDER BY step DESC LIMIT 1) AS ended_at
             FROM segments WHERE bot = ? AND id <= ? AND ended_at >= ? ORDER BY id",
        );
        let query = query.bind(bot.as_str()).bind(last_segment).bind(earliest.0);
        let segments: Vec<SegmentExtent> = query.fetch_all(&self.readers).await?;

        // The brain's state carries over from each segment to the next. So once a snapshot is
        // clean, those after it are too, up to the next of `spans`.
        let (spans, mut may_carry) = (Arc::new(spans), true);
        let (mut previous_end, mut index) = (earliest, 0);
        while let Some(next) = segments.get(index) {
            let since_previous = Span { start: previous_end, end: Time(next.ended_at) };
            let is_clean = !may_carry && !since_previous.touches(&spans);
            let count = if is_clean { 1 } else { SEGMENTS_PER_TRANSACTION };
            let batch = Vec::from_iter(segments[index..].iter().take(count).copied());
            index += batch.len();
            previous_end = Time(segments[index - 1].ended_at);
            if !is_clean {
                let spans = spans.clone();
                may_carry =
                    self.run_on_writer(|db| Box::pin(erase_batch(db, batch, spans))).await?;
            }
        }
        Ok(())
    }
}

/// Returns whether the last segment of `batch` had erased content.
async fn erase_batch(
    db: &mut SqliteConnection,
    batch: Vec<SegmentExtent>,
    spans: Arc<Vec<Span>>,
) -> Result<bool, JournalError> {
    let (mut transaction, mut had_content) = (db.begin().await?, false);
    for segment in batch {
        had_content = erase_segment(&mut transaction, segment, &spans).await?;
    }
    transaction.commit().await?;
    Ok(had_content)
}

/// Returns whether `segment` had erased content. One that had it only in its snapshot still
/// replays, since history decides nothing but prompts.
async fn erase_segment(
    db: &mut SqliteConnection,
    segment: SegmentExtent,
    spans: &[Span],
) -> Result<bool, JournalError> {
    let query = sqlx::query_as(
        "SELECT snapshot, EXISTS (SELECT 1 FROM parts WHERE segment = id)
         FROM segments WHERE id = ?",
    );
    let row: Option<(String, bool)> = query.bind(segment.id).fetch_optional(&mut *db).await?;
    // Retention may have removed it meanwhile.
    let Some((snapshot, has_prompts)) = row else { return Ok(true) };
    if !has_step_during(db, segment, spans).await?
        && let Ok(mut brain) = serde_json::from_str::<Brain>(&snapshot)
        && !brain.is_busy_with(spans)
    {
        if !brain.redact_snapshot(spans) {
            return Ok(false);
        } else if !has_prompts && !brain.has_prompt() {
            let update = sqlx::query("UPDATE segments SET snapshot = ? WHERE id = ?");
            update.bind(json(&brain)).bind(segment.id).execute(db).await?;
            return Ok(true);
        }
    }
    let empty = "DELETE FROM steps WHERE segment = ?1; DELETE FROM parts WHERE segment = ?1;
        UPDATE segments SET snapshot = '', format = ?2 WHERE id = ?1";
    sqlx::query(empty).bind(segment.id).bind(ERASED).execute(db).await?;
    Ok(true)
}

async fn has_step_during(
    db: &mut SqliteConnection,
    segment: SegmentExtent,
    spans: &[Span],
) -> sqlx::Result<bool> {
    if !(Span { start: Time(segment.started_at), end: Time(segment.ended_at) }).touches(spans) {
        return Ok(false);
    }
    let query = sqlx::query_scalar("SELECT at FROM steps WHERE segment = ?").bind(segment.id);
    Ok(query.fetch_all(db).await?.into_iter().any(|at| Span::at(Time(at)).touches(spans)))
}
