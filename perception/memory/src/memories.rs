//! Durable memories.

use serde::{Deserialize, Serialize};
use sqlx::{Connection, QueryBuilder, Sqlite, SqliteConnection};
use utoipa::ToSchema;
use vocabulary::{BotId, Quote, QuoteKind, Span, Time, TurnId, UtteranceId};

use crate::{
    Store, StoreError, facts::topic, store::Result, versions::update_superseding, words::sentences,
};

pub const MAX_MEMORY_CHARS: usize = 500;
/// Past this many, a bot keeps only what it is told to. A television is never short of facts.
const MAX_NOTICED: u32 = 50_000;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub id: i64,
    #[serde(flatten)]
    pub fact: Fact,
    /// The newer memory that is used in its place.
    pub superseded_by: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Fact {
    pub text: String,
    pub who: Option<String>,
    /// Whether it comes from speech that was not meant for the bot.
    pub overheard: bool,
    pub sources: Vec<Source>,
}

/// Where a memory came from: an utterance, a turn, or with neither, a caller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = MemorySource)]
pub struct Source {
    pub started_at: Time,
    pub ended_at: Time,
    pub utterance_id: Option<UtteranceId>,
    pub turn_id: Option<TurnId>,
    /// `debug-api` if it was injected.
    pub via: Option<String>,
}

impl Source {
    pub fn during(Span { start, end }: Span) -> Self {
        Self { started_at: start, ended_at: end, utterance_id: None, turn_id: None, via: None }
    }

    pub fn get_span(&self) -> Span {
        Span { start: self.started_at, end: self.ended_at }
    }
}

impl Fact {
    pub fn quote(&self) -> Quote {
        let start = self.sources.iter().map(|source| source.started_at).min().unwrap_or_default();
        let end = self.sources.iter().map(|source| source.ended_at).max().unwrap_or_default();
        let quote = Quote::new(QuoteKind::Memory, &self.text, Span { start, end });
        Quote { who: self.who.clone(), overheard: self.overheard, ..quote }
    }

    /// Whether `quote` is overheard speech on a topic that the bot was told about by this fact.
    pub fn overrides(&self, quote: &Quote) -> bool {
        let has_topic = |sentence| topic(sentence) == topic(&self.text);
        !self.overheard && quote.overheard && sentences(&quote.text).any(has_topic)
    }

    /// Adds it, unless it is already known.
    pub(crate) async fn notice(
        self,
        sql: &mut SqliteConnection,
        bot: &BotId,
    ) -> Result<Option<Memory>> {
        let known = sqlx::query_scalar(
            "SELECT (SELECT count(*) FROM memories WHERE bot = ?1) >= ?2 OR EXISTS (
                SELECT 1 FROM memories WHERE bot = ?1 AND topic = ?3 AND who IS ?4
                AND rtrim(lower(text), '.') = rtrim(lower(?5), '.')
                AND (superseded_by IS NULL OR ?6 AND EXISTS (
                    SELECT 1 FROM memories WHERE bot = ?1 AND topic = ?3 AND NOT overheard)))",
        );
        let known = known.bind(bot.as_str()).bind(MAX_NOTICED).bind(topic(&self.text));
        match known
            .bind(&self.who)
            .bind(&self.text)
            .bind(self.overheard)
            .fetch_one(&mut *sql)
            .await?
        {
            true => Ok(None),
            false => self.insert(sql, bot).await.map(Some),
        }
    }

    async fn insert(self, sql: &mut SqliteConnection, bot: &BotId) -> Result<Memory> {
        let (topic, span) = (topic(&self.text), self.quote().span());
        let add =
            sqlx::query("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)");
        let add = add.bind(bot.as_str()).bind(&self.text).bind(&self.who).bind(self.overheard);
        let add = add.bind(&topic).bind(span.start.0).bind(span.end.0);
        let added = add.bind(serde_json::to_string(&self.sources)?).execute(&mut *sql).await?;
        let id = added.last_insert_rowid();
        update_superseding(sql, bot, &self).await?;
        one(sql, id).await
    }
}

impl Store {
    pub async fn remember(&self, bot: BotId, fact: Fact) -> Result<Memory> {
        let fact = Fact { text: checked(&fact.text)?, ..fact };
        self.with(async move |db| {
            let mut sql = db.sql.begin().await?;
            let memory = fact.insert(&mut sql, &bot).await?;
            sql.commit().await?;
            Ok(memory)
        })
        .await
    }

    /// Newest first, from before the memory `before`.
    pub async fn memories(
        &self,
        bot: BotId,
        superseded: bool,
        before: i64,
        limit: u32,
    ) -> Result<Vec<Memory>> {
        self.with(async move |db| {
            let mut query = select();
            query.push("bot = ").push_bind(bot.as_str()).push(" AND id < ").push_bind(before);
            query.push(if superseded { "" } else { " AND superseded_by IS NULL" });
            query.push(" ORDER BY id DESC LIMIT ").push_bind(limit);
            fetch(query, &mut db.sql).await
        })
        .await
    }

    pub async fn has_memories(&self, bot: BotId) -> Result<bool> {
        self.with(async move |db| {
            let any = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM memories WHERE bot = ?)");
            Ok(any.bind(bot.as_str()).fetch_one(&mut db.sql).await?)
        })
        .await
    }

    /// The bot that has this memory.
    pub async fn owner(&self, id: i64) -> Result<BotId> {
        self.with(async move |db| {
            let query = sqlx::query_scalar("SELECT bot FROM memories WHERE id = ?").bind(id);
            let bot: Option<String> = query.fetch_optional(&mut db.sql).await?;
            bot.and_then(|bot| bot.try_into().ok()).ok_or(StoreError::Missing(id))
        })
        .await
    }
}

pub(crate) fn checked(text: &str) -> Result<String> {
    match text.trim().chars().count() {
        1..=MAX_MEMORY_CHARS => Ok(text.trim().into()),
        count => Err(StoreError::Invalid(format!(
            "a memory has 1 to {MAX_MEMORY_CHARS} characters, not {count}"
        ))),
    }
}

pub(crate) async fn one(sql: &mut SqliteConnection, id: i64) -> Result<Memory> {
    let mut query = select();
    query.push("id = ").push_bind(id);
    fetch(query, sql).await?.pop().ok_or(StoreError::Missing(id))
}

/// Wants a condition, and then [`fetch`].
pub(crate) fn select() -> QueryBuilder<Sqlite> {
    QueryBuilder::new(
        "SELECT id, text, who, overheard, sources, superseded_by FROM memories WHERE ",
    )
}

pub(crate) async fn fetch(
    mut query: QueryBuilder<Sqlite>,
    sql: &mut SqliteConnection,
) -> Result<Vec<Memory>> {
    type Row = (i64, String, Option<String>, bool, String, Option<i64>);
    let read = |(id, text, who, overheard, sources, superseded_by): Row| {
        let fact = Fact { text, who, overheard, sources: serde_json::from_str(&sources)? };
        Ok(Memory { id, fact, superseded_by })
    };
    query.build_query_as().fetch_all(sql).await?.into_iter().map(read).collect()
}
