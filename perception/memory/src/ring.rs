//! The ring: what has lately gone on around a bot. The summary's lines are stored the same way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;
use utoipa::ToSchema;
use vocabulary::{BotId, Quote, QuoteKind, Span, Time, UtteranceId};

use crate::{Store, store::Result};

const MAX_SNAPSHOTS: u32 = 500;
const MAX_LINES: u32 = 24;
const MAX_PICTURES: u32 = 100;
/// More than a prompt has room for.
const LATEST: u32 = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    #[serde(flatten)]
    pub quote: Quote,
    /// `debug-api` if it was injected.
    pub via: Option<String>,
    pub utterance_id: Option<UtteranceId>,
}

/// What a turn may be told without a search. Each list is oldest first.
pub struct Lately {
    pub snapshots: Vec<Snapshot>,
    pub summary: Vec<Snapshot>,
}

impl From<Quote> for Snapshot {
    fn from(quote: Quote) -> Self {
        Self { quote, via: None, utterance_id: None }
    }
}

impl Store {
    pub async fn add_snapshot(&self, bot: BotId, snapshot: Snapshot) -> Result<()> {
        self.with(async move |db| insert(&mut db.sql, &bot, &snapshot).await).await
    }

    /// Those that touch the span, oldest first.
    pub async fn snapshots(&self, bot: BotId, span: Span) -> Result<Vec<Snapshot>> {
        let all = self.with(async move |db| last(&mut db.sql, &bot, false, MAX_SNAPSHOTS).await);
        Ok(all.await?.into_iter().filter(|it| it.quote.span().touches(&[span])).collect())
    }

    pub async fn lately(&self, bot: BotId) -> Result<Lately> {
        self.with(async move |db| {
            Ok(Lately {
                snapshots: last(&mut db.sql, &bot, false, LATEST).await?,
                summary: last(&mut db.sql, &bot, true, MAX_LINES).await?,
            })
        })
        .await
    }

    pub async fn add_picture(&self, bot: BotId, taken_at: Time, jpeg: Arc<[u8]>) -> Result<()> {
        self.with(async move |db| {
            let add = sqlx::query("INSERT OR REPLACE INTO pictures VALUES (NULL, ?, ?, ?)");
            add.bind(bot.as_str()).bind(taken_at.0).bind(&jpeg[..]).execute(&mut db.sql).await?;
            let trim = sqlx::query(
                "DELETE FROM pictures WHERE bot = ?1 AND taken_at <= (SELECT taken_at FROM pictures
                 WHERE bot = ?1 ORDER BY taken_at DESC LIMIT 1 OFFSET ?2)",
            );
            trim.bind(bot.as_str()).bind(MAX_PICTURES).execute(&mut db.sql).await?;
            Ok(())
        })
        .await
    }

    pub async fn picture(&self, bot: BotId, taken_at: Time) -> Result<Option<Vec<u8>>> {
        self.with(async move |db| {
            let query =
                sqlx::query_scalar("SELECT jpeg FROM pictures WHERE bot = ? AND taken_at = ?");
            Ok(query.bind(bot.as_str()).bind(taken_at.0).fetch_optional(&mut db.sql).await?)
        })
        .await
    }

    /// Removes every bot's snapshots and summary lines from before `words_before`, pictures from
    /// before `pictures_before`, and all that derives from speech overheard before
    /// `overheard_before`.
    pub async fn sweep(
        &self,
        words_before: Time,
        pictures_before: Time,
        overheard_before: Time,
    ) -> Result<()> {
        self.with(async move |db| {
            let words = sqlx::query(
                "DELETE FROM snapshots WHERE ended_at < ? OR ended_at < ? AND body ->> 'overheard'",
            );
            words.bind(words_before.0).bind(overheard_before.0).execute(&mut db.sql).await?;
            let memories = sqlx::query_as(
                "DELETE FROM memories WHERE overheard AND ended_at < ? RETURNING bot, id",
            );
            let expired: Vec<(String, i64)> =
                memories.bind(overheard_before.0).fetch_all(&mut db.sql).await?;
            for (bot, id) in expired {
                let vectors = BotId::try_from(bot).ok().and_then(|bot| db.vectors.get_mut(&bot));
                vectors.and_then(|vectors| vectors.remove(&id));
            }
            let pictures = sqlx::query("DELETE FROM pictures WHERE taken_at < ?");
            pictures.bind(pictures_before.0).execute(&mut db.sql).await?;
            Ok(())
        })
        .await
    }
}

pub(crate) async fn insert(sql: &mut SqliteConnection, bot: &BotId, new: &Snapshot) -> Result<()> {
    let Quote { kind, ref text, started_at, ended_at, .. } = new.quote;
    let in_summary = kind == QuoteKind::Summary;
    let fresh = matches!(kind, QuoteKind::Speech | QuoteKind::Sound) && !text.is_empty();
    let add = sqlx::query("INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?)");
    let add = add.bind(bot.as_str()).bind(in_summary).bind(started_at.0).bind(ended_at.0);
    add.bind(fresh).bind(serde_json::to_string(new)?).execute(&mut *sql).await?;
    let trim = sqlx::query(
        "DELETE FROM snapshots WHERE bot = ?1 AND in_summary = ?2 AND id <= (SELECT id FROM
         snapshots WHERE bot = ?1 AND in_summary = ?2 ORDER BY id DESC LIMIT 1 OFFSET ?3)",
    );
    let most = if in_summary { MAX_LINES } else { MAX_SNAPSHOTS };
    trim.bind(bot.as_str()).bind(in_summary).bind(most).execute(sql).await?;
    Ok(())
}

async fn last(
    sql: &mut SqliteConnection,
    bot: &BotId,
    in_summary: bool,
    count: u32,
) -> Result<Vec<Snapshot>> {
    let query = sqlx::query_scalar(
        "SELECT body FROM snapshots WHERE bot = ? AND in_summary = ? ORDER BY id DESC LIMIT ?",
    );
    let rows: Vec<String> =
        query.bind(bot.as_str()).bind(in_summary).bind(count).fetch_all(sql).await?;
    rows.iter().rev().map(|body| Ok(serde_json::from_str(body)?)).collect()
}
