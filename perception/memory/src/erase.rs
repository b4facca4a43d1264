//! Applies an erasure to the memories, the ring, the summary and the pictures.

use std::ops::AddAssign;

use serde::Serialize;
use sqlx::{Connection, SqliteConnection};
use utoipa::ToSchema;
use vocabulary::BotId;

use crate::{
    Fact, Memory, Outcome, Selection, Snapshot, Store,
    memories::{fetch, one, select},
    store::Result,
    terms::Terms,
    versions,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Removed {
    /// Memories, and versions of edited ones.
    pub memories: u64,
    /// Snapshots, and lines of the summary.
    pub snapshots: u64,
    pub pictures: u64,
    #[serde(skip)]
    pub memory_texts: Vec<String>,
}

/// Whether a change is made, or only reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Preview,
    Commit,
}

impl AddAssign for Removed {
    fn add_assign(&mut self, other: Self) {
        self.memories += other.memories;
        self.snapshots += other.snapshots;
        self.pictures += other.pictures;
        self.memory_texts.extend(other.memory_texts);
    }
}

impl Store {
    /// Returns the memory `id`, then its duplicates and the memories that those superseded. Each
    /// comes with its earlier versions.
    pub async fn find_forgotten_with(
        &self,
        bot: BotId,
        id: i64,
    ) -> Result<Vec<(Memory, Vec<Fact>)>> {
        self.with(async move |db| {
            let target = one(&mut db.sql, id).await?;
            let (terms, mut found) = (Terms::from_text(&target.fact.text), vec![target.clone()]);
            for candidate in db.by_words(&bot, &target.fact.text).await?.into_keys() {
                let candidate = one(&mut db.sql, candidate).await?;
                // Forgetting a superseded memory must not take the one in use.
                let is_forgettable = candidate.fact.overheard || target.superseded_by.is_none();
                let is_duplicate = Terms::from_text(&candidate.fact.text) == terms;
                if candidate.id != id && is_duplicate && is_forgettable && !terms.0.is_empty() {
                    found.push(candidate);
                }
            }
            let mut result = Vec::new();
            while let Some(memory) = found.get(result.len()).cloned() {
                let mut superseded = select();
                superseded.push("superseded_by = ").push_bind(memory.id);
                found.extend(fetch(superseded, &mut db.sql).await?);
                let versions = versions::list_versions(&mut db.sql, memory.id).await?;
                result.push((memory, versions.into_iter().map(|(_, fact)| fact).collect()));
            }
            Ok(result)
        })
        .await
    }

    /// Removes what `selection` covers from one bot, in one transaction.
    pub async fn erase(&self, bot: BotId, selection: Selection, mode: Mode) -> Result<Removed> {
        self.with(async move |db| {
            let mut sql = db.sql.begin().await?;
            let memory_texts = erase_memories(&mut sql, &bot, &selection).await?;
            let snapshots = erase_snapshots(&mut sql, &bot, &selection).await?;
            let mut pictures = 0;
            let instants = selection.item_spans.iter().filter(|span| span.millis() == 0);
            for span in selection.range.iter().chain(instants) {
                let delete =
                    sqlx::query("DELETE FROM pictures WHERE bot = ? AND taken_at BETWEEN ? AND ?");
                let delete = delete.bind(bot.as_str()).bind(span.start.0).bind(span.end.0);
                pictures += delete.execute(&mut *sql).await?.rows_affected();
            }
            if mode == Mode::Commit {
                sql.commit().await?;
                db.vectors.remove(&bot);
            }
            Ok(Removed { memories: memory_texts.len() as u64, snapshots, pictures, memory_texts })
        })
        .await
    }

    /// Deleted rows can linger in the index's page keys, in unused parts of pages and in the
    /// write-ahead log. This rebuilds all three, and syncs the result.
    pub async fn scrub(&self) -> Result<()> {
        let rebuild = "INSERT INTO memory_words (memory_words) VALUES ('rebuild'); VACUUM";
        self.with(async move |db| Ok(sqlx::raw_sql(rebuild).execute(&mut db.sql).await?)).await?;
        self.checkpoint().await
    }
}

/// Returns the text of each deleted memory and version.
async fn erase_memories(
    sql: &mut SqliteConnection,
    bot: &BotId,
    selection: &Selection,
) -> Result<Vec<String>> {
    let mut candidates = select();
    candidates.push("bot = ").push_bind(bot.as_str());
    candidates.push(" AND (id IN (SELECT value FROM json_each(");
    candidates.push_bind(serde_json::to_string(&selection.memory_ids)?).push("))");
    if let Some(range) = selection.range {
        let spans = || selection.item_spans.iter().chain([&range]);
        candidates.push(" OR ended_at >= ").push_bind(spans().map(|it| it.start.0).min());
        candidates.push(" AND started_at <= ").push_bind(spans().map(|it| it.end.0).max());
        candidates.push(" OR id IN (SELECT memory FROM memory_versions)");
    }
    candidates.push(")");

    let mut texts = Vec::new();
    for memory in fetch(candidates, sql).await? {
        let is_erased = |fact: &Fact| {
            selection.memory_ids.contains(&memory.id)
                || fact.sources.iter().any(|source| selection.covers(source.get_span()))
        };
        texts.extend(versions::delete_versions(sql, bot, &memory, is_erased).await?);
    }
    Ok(texts)
}

async fn erase_snapshots(
    sql: &mut SqliteConnection,
    bot: &BotId,
    selection: &Selection,
) -> Result<u64> {
    let query = sqlx::query_as("SELECT id, body FROM snapshots WHERE bot = ?").bind(bot.as_str());
    let (rows, mut count): (Vec<(i64, String)>, _) = (query.fetch_all(&mut *sql).await?, 0);
    for (id, body) in rows {
        let mut snapshot: Snapshot = serde_json::from_str(&body)?;
        let change =
            match selection.redact_quote(&mut snapshot.quote, snapshot.utterance_id.as_ref()) {
                Outcome::Kept => continue,
                Outcome::Redacted => sqlx::query("UPDATE snapshots SET body = ? WHERE id = ?")
                    .bind(serde_json::to_string(&snapshot)?),
                Outcome::Deleted => sqlx::query("DELETE FROM snapshots WHERE id = ?"),
            };
        count += change.bind(id).execute(&mut *sql).await?.rows_affected();
    }
    Ok(count)
}
