use brain::Effect;
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{BotId, ChatRequest, Time};

use crate::{Journal, JournalError, prompt::Stored, replay::parts};

/// What a model was given.
#[derive(Debug, Serialize, ToSchema)]
pub struct ModelRequest {
    pub at: Time,
    #[serde(flatten)]
    pub chat: ChatRequest,
}

impl Journal {
    /// A turn's requests, in order: one for each step, retry and merge.
    pub async fn requests(
        &self,
        bot: &BotId,
        turn: &str,
    ) -> Result<Vec<ModelRequest>, JournalError> {
        let mut db = self.readers.begin().await?;
        // A step's requests and its `llm:request` events come in the same order.
        let query = sqlx::query_as(
            "SELECT segment, e.at, effects,
                    (SELECT count(*) FROM events INDEXED BY events_by_segment
                     WHERE (segment, step, type) = (e.segment, e.step, e.type) AND seq < e.seq)
             FROM events AS e JOIN steps USING (segment, step)
             WHERE bot = ? AND type = 'llm:request' AND iif(json_valid(body), body ->> 'turnId') = ?
             ORDER BY seq",
        );
        let rows: Vec<(i64, i64, String, u32)> =
            query.bind(bot.as_str()).bind(turn).fetch_all(&mut *db).await?;
        let mut requests = Vec::new();
        for (segment, at, effects, earlier) in rows {
            let effects: Vec<Stored> = serde_json::from_str(&effects)?;
            let mut asks =
                effects.into_iter().filter(|effect| matches!(effect, Stored::Ask { .. }));
            if let Some(ask) = asks.nth(earlier as usize)
                && let Effect::Ask { chat, .. } = ask.restore(&parts(&mut db, segment).await?)?
            {
                requests.push(ModelRequest { at: Time(at), chat });
            }
        }
        Ok(requests)
    }
}
