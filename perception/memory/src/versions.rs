//! A memory's versions, and which memory supersedes which.

use sqlx::{Connection, SqliteConnection};
use vocabulary::BotId;

use crate::{
    Fact, Memory, Store,
    facts::topic,
    memories::{checked, fetch, one},
    store::Result,
};

impl Store {
    /// Makes `fact` the current version of the memory `id`. Returns the memory before and after.
    pub async fn edit(&self, bot: BotId, id: i64, fact: Fact) -> Result<(Memory, Memory)> {
        let text = checked(&fact.text)?;
        self.with(async move |db| {
            let mut sql = db.sql.begin().await?;
            let old = one(&mut sql, id).await?;
            let archive = sqlx::query(
                "INSERT INTO memory_versions (memory, text, who, overheard, sources)
                 SELECT id, text, who, overheard, sources FROM memories WHERE id = ?",
            );
            archive.bind(id).execute(&mut *sql).await?;
            let fact = Fact { text, who: old.fact.who.clone(), ..fact };
            replace_fact(&mut sql, &bot, &old, &fact).await?;
            let new = one(&mut sql, id).await?;
            sql.commit().await?;
            db.vectors.remove(&bot);
            Ok((old, new))
        })
        .await
    }
}

/// Returns the earlier versions of the memory `id` with their own ids, oldest first.
pub(crate) async fn list_versions(sql: &mut SqliteConnection, id: i64) -> Result<Vec<(i64, Fact)>> {
    let mut query = sqlx::QueryBuilder::new(
        "SELECT id, text, who, overheard, sources, NULL FROM memory_versions WHERE memory = ",
    );
    query.push_bind(id).push(" ORDER BY id");
    Ok(fetch(query, sql).await?.into_iter().map(|version| (version.id, version.fact)).collect())
}

/// Deletes each version of `memory` that `is_erased`, and returns their texts. The newest that
/// remains becomes current. If none does, the memory is deleted.
pub(crate) async fn delete_versions(
    sql: &mut SqliteConnection,
    bot: &BotId,
    memory: &Memory,
    is_erased: impl Fn(&Fact) -> bool,
) -> Result<Vec<String>> {
    let (mut removed, mut remaining): (Vec<_>, Vec<_>) =
        list_versions(sql, memory.id).await?.into_iter().partition(|(_, fact)| is_erased(fact));
    let mut texts = Vec::from_iter(removed.iter().map(|(_, fact)| fact.text.clone()));
    if is_erased(&memory.fact) {
        texts.push(memory.fact.text.clone());
        if let Some(restored) = remaining.pop() {
            replace_fact(sql, bot, memory, &restored.1).await?;
            removed.push(restored);
        } else {
            let delete = sqlx::query("DELETE FROM memories WHERE id = ?");
            delete.bind(memory.id).execute(&mut *sql).await?;
            update_superseding(sql, bot, &memory.fact).await?;
        }
    }
    for (id, _) in removed {
        sqlx::query("DELETE FROM memory_versions WHERE id = ?").bind(id).execute(&mut *sql).await?;
    }
    Ok(texts)
}

async fn replace_fact(
    sql: &mut SqliteConnection,
    bot: &BotId,
    memory: &Memory,
    fact: &Fact,
) -> Result<()> {
    let update = sqlx::query(
        "UPDATE memories SET text = ?, overheard = ?, topic = ?, started_at = ?, ended_at = ?,
             sources = ?, vector = NULL WHERE id = ?",
    );
    let span = fact.quote().span();
    let update = update.bind(&fact.text).bind(fact.overheard).bind(topic(&fact.text));
    let update = update.bind(span.start.0).bind(span.end.0);
    update.bind(serde_json::to_string(&fact.sources)?).bind(memory.id).execute(&mut *sql).await?;
    update_superseding(sql, bot, &memory.fact).await?;
    update_superseding(sql, bot, fact).await
}

/// Chains the memories with the topic and speaker of `fact`, so that only the last is in use.
/// What the bot was told comes after what it overheard, and otherwise the newer comes last.
pub(crate) async fn update_superseding(
    sql: &mut SqliteConnection,
    bot: &BotId,
    fact: &Fact,
) -> Result<()> {
    let update = sqlx::query(
        "UPDATE memories SET superseded_by = chain.successor FROM (
             SELECT id, lead(id) OVER (ORDER BY overheard DESC, ended_at, id) AS successor
             FROM memories INDEXED BY memories_by_topic WHERE bot = ? AND topic = ? AND who IS ?
         ) AS chain WHERE memories.id = chain.id AND superseded_by IS NOT chain.successor",
    );
    update.bind(bot.as_str()).bind(topic(&fact.text)).bind(&fact.who).execute(sql).await?;
    Ok(())
}
