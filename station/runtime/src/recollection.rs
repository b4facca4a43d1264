use std::{sync::Arc, time::Duration};

use engines::{Embedder, Priority};
use memory::{Match, Store, StoreError};
use tokio::{sync::Mutex, time::timeout};
use vocabulary::BotId;

/// How long a caller who is not a turn waits for the embedding model, which may be downloading.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// A memory that scores less has nothing to do with the question.
const RELATED: f32 = 0.2;

/// The memory store, and the model that lets it be searched by meaning.
#[derive(Clone)]
pub(crate) struct Recollection {
    pub store: Store,
    embedder: Option<Embedder>,
    indexing: Arc<Mutex<()>>,
}

impl Recollection {
    pub fn new(store: Store, embedder: Option<Embedder>) -> Self {
        Self { store, embedder, indexing: Arc::default() }
    }

    /// The related memories, best first. Past `patience` it goes by their words alone.
    pub async fn search(
        &self,
        bot: &BotId,
        query: &str,
        patience: Duration,
    ) -> Result<Vec<Match>, StoreError> {
        if !self.store.has_memories(bot.clone()).await? {
            return Ok(Vec::new());
        }
        let embed =
            async { self.embedder.as_ref()?.embed(query.into(), Priority::Transcript).await.ok() };
        let meaning = timeout(patience, embed).await.ok().flatten();
        let mut found = self.store.search(bot.clone(), query.into(), meaning).await?;
        found.retain(|found| found.score >= RELATED);
        Ok(found)
    }

    /// Embeds the bot's new memories in the background. The future waits a while for that.
    pub fn index(&self, bot: &BotId) -> impl Future<Output = ()> + use<> {
        let (this, bot) = (self.clone(), bot.clone());
        let indexing = tokio::spawn(async move {
            if let Err(error) = this.embed_new(&bot).await {
                tracing::warn!(%bot, "{error}");
            }
        });
        async { drop(timeout(PATIENCE, indexing).await) }
    }

    /// Loads whatever the bot's first question would otherwise wait for.
    pub async fn warm(self, bot: BotId) {
        self.index(&bot).await;
        self.search(&bot, "", PATIENCE).await.ok();
    }

    async fn embed_new(&self, bot: &BotId) -> Result<(), StoreError> {
        let Some(embedder) = &self.embedder else { return Ok(()) };
        let _alone = self.indexing.lock().await;
        while let new @ [_, ..] = &self.store.unembedded(bot.clone()).await?[..] {
            for (id, text) in new {
                // The embedder has said why. The next new memory or start tries again.
                let Ok(meaning) = embedder.embed(text.clone(), Priority::Background).await else {
                    return Ok(());
                };
                self.store.keep_embedding(bot.clone(), (*id, text.clone()), &meaning).await?;
            }
        }
        Ok(())
    }
}
