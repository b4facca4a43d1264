use sqlx::SqliteConnection;
use vocabulary::{Time, setting::Kind, settings};

use crate::{Journal, recorder::SEGMENT_MS};

const DAY_MS: i64 = 86_400_000;
/// So long a gap in the journal may be a wrong clock, which is given a day to be put right.
const LEAP_MS: i64 = 7 * DAY_MS;

settings! {
    /// How much of the past is kept.
    pub struct Retention {
        /// Utterances' clips and cameras' pictures are deleted after this many days. 0 keeps none.
        "RETAIN_AUDIO_DAYS" audio_days: u32 = 3, Kind::Whole(0, 36_500);
        /// Events, the inputs that replay them, and memories of overheard speech are deleted after
        /// this many days.
        "RETAIN_EVENTS_DAYS" events_days: u32 = 30, Kind::Whole(0, 36_500);
        /// The ring's snapshots and the summary's lines are deleted after this many hours.
        "RETAIN_RING_HOURS" ring_hours: u32 = 24, Kind::Whole(0, 876_000);
        /// The journal's size limit. The oldest clips go first, and then the oldest events.
        "DATA_MAX_MB" max_mb: u32 = 2000, Kind::Whole(1, 10_000_000);
    }
}

impl Journal {
    /// Removes whatever is past its age or the size limit. Returns the time that ages were counted
    /// to, or `None` if the journal cannot be written.
    pub async fn sweep(&self, now: Time, retention: Retention) -> Option<Time> {
        let _no_scrub = self.maintenance.lock().await;
        self.flush().await;
        // The step that would show a leap in time may be among those that were lost.
        if self.outage().cause().is_some() {
            return None;
        }
        self.run_on_writer(move |db| Box::pin(async move { Ok(retention.sweep(db, now).await?) }))
            .await
            .inspect_err(|error| tracing::error!("old recordings could not be removed: {error}"))
            .ok()
    }
}

impl Retention {
    pub fn clips_from(&self, now: Time) -> Time {
        Time(now.0 - i64::from(self.audio_days) * DAY_MS)
    }

    pub fn events_from(&self, now: Time) -> Time {
        Time(now.0 - i64::from(self.events_days) * DAY_MS)
    }

    pub fn ring_from(&self, now: Time) -> Time {
        Time(now.0 - i64::from(self.ring_hours) * DAY_MS / 24)
    }

    async fn sweep(&self, db: &mut SqliteConnection, now: Time) -> sqlx::Result<Time> {
        let trusted = before_leap(db, now).await?.unwrap_or(now);
        let old_clips = sqlx::query("DELETE FROM clips WHERE started_at < ?");
        old_clips.bind(self.clips_from(trusted).0).execute(&mut *db).await?;
        let old_segments = sqlx::query("DELETE FROM segments WHERE started_at < ?");
        old_segments.bind(self.events_from(trusted).before(SEGMENT_MS).0).execute(&mut *db).await?;

        while used_bytes(db).await? > i64::from(self.max_mb) * 1_000_000 {
            if !remove_oldest(db, now.before(SEGMENT_MS)).await? {
                break;
            }
        }
        sqlx::raw_sql("PRAGMA incremental_vacuum").execute(db).await?;
        Ok(trusted)
    }
}

/// When the journal broke off, if it has resumed within the last day after a leap.
async fn before_leap(db: &mut SqliteConnection, now: Time) -> sqlx::Result<Option<Time>> {
    let query = sqlx::query_as(
        "SELECT max(started_at) FILTER (WHERE started_at <= ?1),
                min(started_at) FILTER (WHERE started_at > ?1)
         FROM segments WHERE started_at <= ?2",
    );
    let (before, after): (Option<i64>, Option<i64>) =
        query.bind(now.0 - DAY_MS).bind(now.0).fetch_one(db).await?;
    Ok(before.filter(|before| after.is_some_and(|after| after - before > LEAP_MS)).map(Time))
}

async fn used_bytes(db: &mut SqliteConnection) -> sqlx::Result<i64> {
    let query = sqlx::query_scalar(
        "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    );
    query.fetch_one(db).await
}

/// Removes the oldest clip, or else the oldest segment that is no longer being written.
async fn remove_oldest(db: &mut SqliteConnection, closed: Time) -> sqlx::Result<bool> {
    let clip = sqlx::query("DELETE FROM clips WHERE id = (SELECT min(id) FROM clips)");
    if clip.execute(&mut *db).await?.rows_affected() > 0 {
        return Ok(true);
    }
    let segment = sqlx::query(
        "DELETE FROM segments WHERE id = (
             SELECT id FROM segments AS old
             WHERE started_at < ?
                OR EXISTS (SELECT 1 FROM segments WHERE bot = old.bot AND id > old.id)
             ORDER BY id LIMIT 1)",
    );
    Ok(segment.bind(closed.0).execute(db).await?.rows_affected() > 0)
}
