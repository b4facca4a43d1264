use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use crate::{Journal, JournalError};

/// How busy each lane was over a range, for drawing more events than are worth fetching.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub from: Time,
    pub to: Time,
    pub bucket_ms: i64,
    pub total: u32,
    /// The time of the bot's oldest event, in the range or not.
    pub first: Option<Time>,
    /// The count of events in each bucket, for the lanes that have any.
    pub lanes: BTreeMap<String, Vec<u32>>,
}

impl Journal {
    pub async fn overview(
        &self,
        bot: &BotId,
        (from, to): (Time, Time),
        buckets: u32,
    ) -> Result<Overview, JournalError> {
        let bucket_ms = to.0.saturating_sub(from.0) / i64::from(buckets) + 1;
        let query = sqlx::query_as(
            "SELECT lane, (at - ?2) / ?4 AS bucket, count(*) FROM events
             WHERE bot = ?1 AND at BETWEEN ?2 AND ?3 GROUP BY lane, bucket",
        );
        let query = query.bind(bot.as_str()).bind(from.0).bind(to.0).bind(bucket_ms);
        let rows: Vec<(String, u32, u32)> = query.fetch_all(&self.readers).await?;
        let first = sqlx::query_scalar("SELECT min(at) FROM events WHERE bot = ?");
        let first: Option<i64> = first.bind(bot.as_str()).fetch_one(&self.readers).await?;

        let (mut lanes, mut total) = (BTreeMap::new(), 0);
        for (lane, bucket, count) in rows {
            lanes.entry(lane).or_insert_with(|| vec![0; buckets as usize])[bucket as usize] = count;
            total += count;
        }
        Ok(Overview { from, to, bucket_ms, total, first: first.map(Time), lanes })
    }
}
