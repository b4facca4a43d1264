//! The one task that writes. It commits whatever is queued as one transaction.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use brain::Lane;
use sqlx::{Connection, Sqlite, SqliteConnection, query::Query, sqlite::SqliteArguments};
use tokio::sync::{mpsc, oneshot, watch};
use vocabulary::{BotId, Time};

use crate::{
    Journal, JournalError, Outage,
    erase::DatabaseFile,
    recorder::{FORMAT, json},
};

const BATCH: usize = 512;

pub(crate) enum Write {
    Step(Box<StepRow>),
    Clip { bot: BotId, started_at: Time, wav: Vec<u8> },
    Body { bot: BotId, kept: String },
    DurableBody { bot: BotId, kept: String, done: oneshot::Sender<Result<(), JournalError>> },
    Job(Job),
    Flush(oneshot::Sender<()>),
}

/// Work with transactions of its own, which runs between two batches.
type Job = Box<dyn for<'a> FnOnce(&'a mut SqliteConnection) -> JobFuture<'a, ()> + Send + Sync>;
type JobFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A segment, as its recorder and the writer both know it.
pub(crate) struct Head {
    pub id: i64,
    pub bot: BotId,
    /// Set when a step is lost. The steps after a lost one could not be replayed.
    pub broken: AtomicBool,
}

/// One call of the brain, as JSON.
pub(crate) struct StepRow {
    pub head: Arc<Head>,
    /// The brain before the step, if the step opens the segment.
    pub snapshot: Option<String>,
    pub step: u32,
    pub at: Time,
    pub input: String,
    pub effects: String,
    pub parts: Vec<(u32, String)>,
    /// Each after its lane and its type.
    pub events: Vec<((Lane, String), String)>,
    pub kept: Option<String>,
}

impl Write {
    /// Whether committing it shows that the disk takes writes.
    fn is_stored(&self) -> bool {
        match self {
            Self::Step(row) => !row.head.is_broken(),
            Self::Clip { .. } | Self::Body { .. } | Self::DurableBody { .. } => true,
            Self::Job(_) | Self::Flush(_) => false,
        }
    }
}

impl Head {
    pub fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    pub fn mark_broken(&self) {
        self.broken.store(true, Ordering::Relaxed);
    }
}

impl Journal {
    /// Runs `job` on the writer's connection, after everything queued so far.
    pub(crate) async fn run_on_writer<T: Send + 'static>(
        &self,
        job: impl for<'a> FnOnce(&'a mut SqliteConnection) -> JobFuture<'a, Result<T, JournalError>>
        + Send
        + Sync
        + 'static,
    ) -> Result<T, JournalError> {
        let (done, result) = oneshot::channel();
        let job: Job = Box::new(|db| Box::pin(async { drop(done.send(job(db).await)) }));
        self.writes.send(Write::Job(job)).await.ok();
        result.await.map_err(|_| sqlx::Error::WorkerCrashed)?
    }

    /// Runs `query` on the writer's connection, and returns how many rows it changed.
    pub(crate) async fn execute_write(
        &self,
        query: Query<'static, Sqlite, SqliteArguments>,
    ) -> Result<u64, JournalError> {
        self.run_on_writer(|db| Box::pin(async { Ok(query.execute(db).await?.rows_affected()) }))
            .await
    }
}

pub(crate) async fn run(
    mut db: SqliteConnection,
    file: DatabaseFile,
    mut queued: mpsc::Receiver<Write>,
    committed: watch::Sender<()>,
    outage: Arc<Outage>,
) {
    let mut batch = Vec::new();
    while queued.recv_many(&mut batch, BATCH).await > 0 {
        let result = commit(&mut db, &batch).await;
        if batch.iter().any(Write::is_stored) {
            outage.note_write(&result);
        }
        for write in batch.drain(..) {
            match write {
                Write::Step(row) if result.is_err() => row.head.mark_broken(),
                Write::Step(_) | Write::Clip { .. } | Write::Body { .. } => {}
                Write::DurableBody { done, .. } => {
                    let error = result.as_ref().err().map(ToString::to_string);
                    done.send(error.map_or(Ok(()), |it| Err(JournalError::Unwritten(it)))).ok();
                }
                Write::Job(job) => job(&mut db).await,
                Write::Flush(done) => drop(done.send(())),
            }
        }
        committed.send_replace(());
    }
    db.close().await.ok();
    drop(file);
}

/// Syncs the commit only if `batch` has a durable write, since a sync costs milliseconds and
/// wears flash storage.
async fn commit(db: &mut SqliteConnection, batch: &[Write]) -> sqlx::Result<()> {
    if !batch.iter().any(|write| matches!(write, Write::DurableBody { .. })) {
        return insert_batch(db, batch).await;
    }
    sqlx::raw_sql("PRAGMA synchronous = FULL").execute(&mut *db).await?;
    let result = insert_batch(db, batch).await;
    sqlx::raw_sql("PRAGMA synchronous = NORMAL").execute(db).await?;
    result
}

async fn insert_batch(db: &mut SqliteConnection, batch: &[Write]) -> sqlx::Result<()> {
    let mut transaction = db.begin().await?;
    for write in batch {
        match write {
            Write::Step(row) => insert(&mut transaction, row).await?,
            Write::Clip { bot, started_at, wav } => {
                sqlx::query("INSERT OR REPLACE INTO clips (bot, started_at, wav) VALUES (?, ?, ?)")
                    .bind(bot.as_str())
                    .bind(started_at.0)
                    .bind(wav)
                    .execute(&mut *transaction)
                    .await?;
            }
            Write::Body { bot, kept } | Write::DurableBody { bot, kept, .. } => {
                let query = sqlx::query("INSERT OR REPLACE INTO bodies VALUES (?, ?)");
                query.bind(bot.as_str()).bind(kept).execute(&mut *transaction).await?;
            }
            Write::Job(_) | Write::Flush(_) => {}
        }
    }
    transaction.commit().await
}

async fn insert(db: &mut SqliteConnection, row: &StepRow) -> sqlx::Result<()> {
    let (segment, bot) = (row.head.id, row.head.bot.as_str());
    if let Some(kept) = &row.kept {
        let query = sqlx::query("INSERT OR REPLACE INTO bots VALUES (?, ?)");
        query.bind(bot).bind(kept).execute(&mut *db).await?;
    }
    if row.head.is_broken() {
        return Ok(());
    }
    if let Some(snapshot) = &row.snapshot {
        let query = sqlx::query("INSERT INTO segments VALUES (?, ?, ?, ?, ?)").bind(segment);
        query.bind(bot).bind(row.at.0).bind(FORMAT).bind(snapshot).execute(&mut *db).await?;
    }
    let query =
        sqlx::query("INSERT INTO steps VALUES (?, ?, ?, ?, ?)").bind(segment).bind(row.step);
    query.bind(row.at.0).bind(&row.input).bind(&row.effects).execute(&mut *db).await?;
    for (part, body) in &row.parts {
        let query = sqlx::query("INSERT INTO parts VALUES (?, ?, ?)").bind(segment);
        query.bind(part).bind(body).execute(&mut *db).await?;
    }
    for ((lane, label), body) in &row.events {
        let query = sqlx::query("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ? ->> '$', ?, ?)")
            .bind(segment);
        let query = query.bind(row.step).bind(row.at.0).bind(bot).bind(json(lane));
        query.bind(label).bind(body).execute(&mut *db).await?;
    }
    Ok(())
}
