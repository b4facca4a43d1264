use std::{collections::HashMap, path::Path, sync::Arc};

use sqlx::{
    ConnectOptions, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use tokio::{runtime::Handle, sync::Mutex, task::spawn_blocking};
use vocabulary::BotId;

use crate::search::Vectors;

/// The database of what all bots have noticed and remember. Calls take turns, in order.
#[derive(Clone)]
pub struct Store(Arc<Mutex<Db>>);

pub(crate) struct Db {
    pub sql: SqliteConnection,
    /// The embeddings of the bots that have been searched.
    pub vectors: HashMap<BotId, Vectors>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the memory database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the memory database is from a newer or altered Station: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("a stored memory cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("the memory database stopped: {0}")]
    Stopped(#[from] tokio::task::JoinError),
    #[error("another process is reading the memory database, so its log cannot be emptied")]
    Busy,
    #[error("{0}")]
    Invalid(String),
    #[error("there is no memory {0}: /api/perception/memories lists them")]
    Missing(i64),
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

impl Store {
    pub const FILE: &str = "memory.db";

    pub async fn open(folder: &Path) -> Result<Self> {
        let mut sql = SqliteConnectOptions::new()
            .filename(folder.join(Self::FILE))
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal)
            .pragma("secure_delete", "on")
            // Otherwise VACUUM writes a copy outside the data directory.
            .pragma("temp_store", "memory")
            .disable_statement_logging()
            .connect()
            .await?;
        sqlx::migrate!().run(&mut sql).await?;
        Ok(Self(Arc::new(Mutex::new(Db { sql, vectors: HashMap::new() }))))
    }

    /// Returns once everything committed so far is on the disk. No reader can delay it.
    pub async fn sync(&self) -> Result<()> {
        // Only a commit that changes a page syncs the log.
        let commit = "PRAGMA synchronous = FULL; PRAGMA application_id = 0;
            PRAGMA synchronous = NORMAL";
        self.with(async move |db| Ok(sqlx::raw_sql(commit).execute(&mut db.sql).await.map(drop)?))
            .await
    }

    /// Moves the write-ahead log into the database file, syncs that, and empties the log.
    pub async fn checkpoint(&self) -> Result<()> {
        self.with(async move |db| {
            let checkpoint = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
            if checkpoint.fetch_one(&mut db.sql).await? { Err(StoreError::Busy) } else { Ok(()) }
        })
        .await
    }

    /// Runs `work` off the async threads. Once begun it finishes, even if its caller gives up.
    pub(crate) async fn with<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(&mut Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut db = self.0.clone().lock_owned().await;
        spawn_blocking(move || Handle::current().block_on(work(&mut db))).await?
    }
}
