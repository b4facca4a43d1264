//! Finds memories by their words and by their meaning.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;
use vocabulary::BotId;

use crate::{
    Keywords, Memory, Store,
    memories::{fetch, select},
    store::{Db, Result},
    words::is_first_person,
};

/// How many each of the two searches puts forward.
const CANDIDATES: usize = 100;
/// Bounds the work on a very long question.
const MAX_TERMS: usize = 24;
/// What the best match by words adds to a cosine. More lets a shared word beat a shared meaning.
const WORDS_WEIGHT: f32 = 0.1;
/// What it adds that a person asks about themselves, and the memory is about its speaker too.
const OWN_WEIGHT: f32 = 0.08;
/// This many of the best told facts outrank what was overheard on their topics.
const OVERRIDING_FACTS: usize = 3;
/// No dimension of a sentence's embedding comes near a third.
const BYTE_SCALE: f32 = 384.0;

/// Embeddings by memory, with a signed byte for each dimension.
pub(crate) type Vectors = BTreeMap<i64, Vec<u8>>;

pub struct Match {
    pub memory: Memory,
    /// Under 0.2 it is unrelated, and from about 0.45 on the same subject.
    pub score: f32,
}

impl Store {
    /// The best first. `meaning` is the query's embedding.
    pub async fn search(
        &self,
        bot: BotId,
        query: String,
        meaning: Option<Vec<f32>>,
    ) -> Result<Vec<Match>> {
        self.with(async move |db| {
            let by_words = db.by_words(&bot, &query).await?;
            let mut by_meaning = match meaning.as_deref().map(quantize) {
                Some(wanted) => Vec::from_iter(
                    db.vectors(&bot)
                        .await?
                        .iter()
                        .map(|(&id, vector)| (id, cosine(&wanted, vector))),
                ),
                None => Vec::new(),
            };
            let cosines = HashMap::<i64, f32>::from_iter(by_meaning.iter().copied());
            by_meaning.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            let nearest = by_meaning.iter().take(CANDIDATES).map(|(id, _)| id);
            let ids = json!(Vec::from_iter(nearest.chain(by_words.keys()))).to_string();

            let mut candidates = select();
            candidates.push("+superseded_by IS NULL AND id IN (SELECT value FROM json_each(");
            candidates.push_bind(ids).push("))");
            let (asked, about_self) = (Keywords::of(&query), is_first_person(&query));
            let score = |memory: Memory| {
                let shared = || 0.2 + 0.4 * asked.share_in(&Keywords::of(&memory.fact.text));
                let meaning = cosines.get(&memory.id).copied().unwrap_or_else(shared);
                let words = by_words.get(&memory.id).copied().unwrap_or_default();
                let own = f32::from(about_self && is_first_person(&memory.fact.text));
                Match { score: meaning + WORDS_WEIGHT * words + OWN_WEIGHT * own, memory }
            };
            let mut matches =
                Vec::from_iter(fetch(candidates, &mut db.sql).await?.into_iter().map(score));
            matches.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.memory.id.cmp(&a.memory.id)));
            // Superseding covers one speaker's memories, and an overheard speaker may be unknown.
            let told = matches.iter().map(|found| found.memory.fact.clone());
            let told = Vec::from_iter(told.filter(|fact| !fact.overheard).take(OVERRIDING_FACTS));
            matches.sort_by_cached_key(|found| {
                let quote = found.memory.fact.quote();
                told.iter().any(|fact| fact.overrides(&quote))
            });
            Ok(matches)
        })
        .await
    }

    /// Some of the memories that have no embedding yet.
    pub async fn unembedded(&self, bot: BotId) -> Result<Vec<(i64, String)>> {
        self.with(async move |db| {
            let query = sqlx::query_as(
                "SELECT id, text FROM memories WHERE bot = ? AND vector IS NULL LIMIT 64",
            );
            Ok(query.bind(bot.as_str()).fetch_all(&mut db.sql).await?)
        })
        .await
    }

    /// Does nothing if the memory no longer has this text.
    pub async fn keep_embedding(
        &self,
        bot: BotId,
        (id, text): (i64, String),
        meaning: &[f32],
    ) -> Result<()> {
        let vector = quantize(meaning);
        self.with(async move |db| {
            let keep = sqlx::query("UPDATE memories SET vector = ? WHERE id = ? AND text = ?");
            if keep.bind(&vector).bind(id).bind(text).execute(&mut db.sql).await?.rows_affected()
                > 0
            {
                db.vectors(&bot).await?.insert(id, vector);
            }
            Ok(())
        })
        .await
    }
}

impl Db {
    async fn vectors(&mut self, bot: &BotId) -> Result<&mut Vectors> {
        if !self.vectors.contains_key(bot) {
            let query = sqlx::query_as(
                "SELECT id, vector FROM memories WHERE bot = ? AND vector IS NOT NULL",
            );
            let rows: Vec<(i64, Vec<u8>)> =
                query.bind(bot.as_str()).fetch_all(&mut self.sql).await?;
            self.vectors.insert(bot.clone(), rows.into_iter().collect());
        }
        Ok(self.vectors.entry(bot.clone()).or_default())
    }

    /// BM25 scores, as shares of the best.
    pub(crate) async fn by_words(&mut self, bot: &BotId, query: &str) -> Result<HashMap<i64, f32>> {
        // Keywords have only letters and digits, so in quotes they are never syntax.
        let terms = Keywords::spelled(query).take(MAX_TERMS).map(|word| format!("\"{word}\""));
        let terms = Vec::from_iter(terms).join(" OR ");
        if terms.is_empty() {
            return Ok(HashMap::new());
        }
        let query = sqlx::query_as(
            "SELECT id, rank FROM memory_words CROSS JOIN memories ON id = memory_words.rowid
             WHERE memory_words MATCH ? AND bot = ? AND superseded_by IS NULL ORDER BY rank LIMIT ?",
        );
        let query = query.bind(terms).bind(bot.as_str()).bind(CANDIDATES as u32);
        let ranks: Vec<(i64, f32)> = query.fetch_all(&mut self.sql).await?;
        Ok(ranks.iter().map(|&(id, rank)| (id, rank / ranks[0].1)).collect())
    }
}

fn quantize(meaning: &[f32]) -> Vec<u8> {
    meaning.iter().map(|value| ((value * BYTE_SCALE).round() as i8).cast_unsigned()).collect()
}

fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let product = |(a, b): (&u8, &u8)| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
    a.iter().zip(b).map(product).sum::<i32>() as f32 / (BYTE_SCALE * BYTE_SCALE)
}
