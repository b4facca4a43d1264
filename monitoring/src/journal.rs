mod files;
mod responses;

use std::{
    path::Path,
    sync::{Arc, atomic::AtomicI64},
};

use brain::Kept;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{
    ConnectOptions, SqlitePool,
    sqlite::{
        SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions,
        SqliteSynchronous,
    },
};
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use vocabulary::{BotId, Time};

use crate::{
    Outage,
    erase::DatabaseFile,
    health::Metrics,
    recorder::json,
    writer::{self, Write},
};

/// Writes that can wait for the disk: several seconds' worth under the heaviest load.
const BACKLOG: usize = 16_384;

/// The database. Writes are queued and never wait; [`Journal::flush`] waits for them.
#[derive(Clone)]
pub struct Journal {
    pub(crate) readers: SqlitePool,
    pub(crate) writes: mpsc::Sender<Write>,
    pub(crate) last_segment: Arc<AtomicI64>,
    pub(crate) file: DatabaseFile,
    /// Held by work that rearranges or depends on the pages of the file.
    pub(crate) maintenance: Arc<Mutex<()>>,
    pub metrics: Metrics,
    outage: Arc<Outage>,
    commits: watch::Receiver<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("the database is from a newer or altered Station: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("a reader is keeping the write-ahead log from being emptied")]
    Busy,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the write was not committed: {0}")]
    Unwritten(String),
    #[error("the write queue is full, because the disk is not keeping up")]
    QueueFull,
    #[error("a stored record cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error(transparent)]
    BadBot(#[from] vocabulary::BadBotName),
    #[error("the segment has format {0}, which this version cannot replay")]
    Format(u32),
}

impl Journal {
    pub async fn open(path: &Path) -> Result<Self, JournalError> {
        let is_new = path.metadata().map_or(0, |file| file.len()) == 0;
        if !is_new && let Err(error) = Self::compact_if_insecure(path).await {
            tracing::warn!("the journal was not compacted, which the next start tries: {error}");
        }
        let options = SqliteConnectOptions::new().filename(path).disable_statement_logging();
        let mut connection = options
            .clone()
            .create_if_missing(true)
            .auto_vacuum(SqliteAutoVacuum::Incremental)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal)
            .pragma("journal_size_limit", "8388608")
            .pragma("secure_delete", "on")
            // Otherwise statement journals would put rows in files outside the data directory.
            .pragma("temp_store", "memory")
            .connect()
            .await?;
        sqlx::migrate!().run(&mut connection).await?;
        if is_new {
            sqlx::raw_sql(files::MARK_SECURE).execute(&mut connection).await?;
        }
        let last: i64 = sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM segments")
            .fetch_one(&mut connection)
            .await?;
        let file = DatabaseFile::open(path, &mut connection).await?;
        let (writes, queued) = mpsc::channel(BACKLOG);
        let (committed, commits) = watch::channel(());
        let outage = Arc::<Outage>::default();
        tokio::spawn(writer::run(connection, file.clone(), queued, committed, outage.clone()));
        let readers = SqlitePoolOptions::new().max_connections(4).connect_lazy_with(options);
        Ok(Self {
            readers,
            writes,
            last_segment: Arc::new(last.into()),
            file,
            maintenance: Arc::default(),
            metrics: Metrics::default(),
            outage,
            commits,
        })
    }

    /// Waits until everything queued so far has been committed, or has failed to be.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        if self.writes.send(Write::Flush(done)).await.is_ok() {
            flushed.await.ok();
        }
    }

    pub fn outage(&self) -> &Outage {
        &self.outage
    }

    /// Returns false if the disk is too far behind to take it.
    pub(crate) fn queue(&self, write: Write) -> bool {
        self.writes.try_send(write).inspect_err(|_| self.outage.note_loss()).is_ok()
    }

    /// Changes after each commit.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.commits.clone()
    }

    /// Every bot, with what it kept.
    pub async fn bots(&self) -> Result<Vec<(BotId, Kept)>, JournalError> {
        self.kept("SELECT name, kept FROM bots").await
    }

    /// What was last given to [`Journal::keep_body`], for each bot.
    pub async fn bodies<T: DeserializeOwned>(&self) -> Result<Vec<(BotId, T)>, JournalError> {
        self.kept("SELECT bot, kept FROM bodies").await
    }

    async fn kept<T: DeserializeOwned>(
        &self,
        sql: &'static str,
    ) -> Result<Vec<(BotId, T)>, JournalError> {
        let rows: Vec<(String, String)> = sqlx::query_as(sql).fetch_all(&self.readers).await?;
        let read =
            |(name, kept): (String, String)| Ok((name.try_into()?, serde_json::from_str(&kept)?));
        rows.into_iter().map(read).collect()
    }

    pub fn keep_body(&self, bot: &BotId, kept: &impl Serialize) {
        self.queue(Write::Body { bot: bot.clone(), kept: json(kept) });
    }

    /// Like [`Self::keep_body`], but the future resolves once `state` is synced to the disk, or
    /// to the error if it is not. The write is queued by this call, so calls commit in order.
    pub fn save_body_durably<T: Serialize>(
        &self,
        bot: &BotId,
        state: &T,
    ) -> impl Future<Output = Result<(), JournalError>> + use<T> {
        let (done, saved) = oneshot::channel();
        self.queue(Write::DurableBody { bot: bot.clone(), kept: json(state), done });
        async { saved.await.map_err(|_| JournalError::QueueFull)? }
    }

    /// Stores an utterance's audio, unless the disk is too far behind.
    pub fn keep_clip(&self, bot: &BotId, started_at: Time, wav: Vec<u8>) {
        // Clips are large, so they give up long before the steps do.
        let has_room = self.writes.capacity() > BACKLOG - BACKLOG / 16;
        let clip = Write::Clip { bot: bot.clone(), started_at, wav };
        if !has_room || self.writes.try_send(clip).is_err() {
            tracing::warn!(%bot, "the disk is behind, so a clip was not kept");
        }
    }

    pub async fn clip(
        &self,
        bot: &BotId,
        started_at: Time,
    ) -> Result<Option<Vec<u8>>, JournalError> {
        let query = sqlx::query_scalar("SELECT wav FROM clips WHERE bot = ? AND started_at = ?");
        Ok(query.bind(bot.as_str()).bind(started_at.0).fetch_optional(&self.readers).await?)
    }
}
