mod search;

use brain::{Event, Kind, Lane};
use serde::{Deserialize, Serialize};
use sqlx::QueryBuilder;
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use crate::{Journal, JournalError};

/// An event, with its place in the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Recorded {
    pub seq: i64,
    pub at: Time,
    pub bot: BotId,
    pub lane: Lane,
    #[serde(rename = "type")]
    pub label: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    pub bot: BotId,
    /// Both ends are included.
    pub from: Option<Time>,
    pub to: Option<Time>,
    /// Labels, in which `*` stands for any text. None means all.
    pub types: Vec<String>,
    /// Only events that have every word of this, whole or as a prefix, in their label or in any
    /// of their strings. Case, diacritics, punctuation and word order are ignored.
    pub search: Option<String>,
    pub after: i64,
    /// Only events with a lower `seq`.
    pub before: Option<i64>,
    pub limit: u32,
    /// Whether the limit keeps the last matches instead of the first.
    pub newest: bool,
}

impl Journal {
    /// The matching events, oldest first.
    pub async fn events(&self, query: &EventQuery) -> Result<Vec<Recorded>, JournalError> {
        let bot = query.bot.as_str();
        let (from, to) = (query.from.map_or(0, |t| t.0), query.to.map_or(i64::MAX, |t| t.0));
        let mut first = query.after.saturating_add(1);
        let mut last = query.before.map_or(i64::MAX, |before| before.saturating_sub(1));
        let has_time_range = query.from.is_some() || query.to.is_some();
        if has_time_range {
            let (earliest, latest) = self.seq_range(bot, from, to).await?;
            (first, last) = (first.max(earliest), last.min(latest));
        }
        let search = query.search.as_deref().map(str::trim).filter(|search| !search.is_empty());
        let terms = match search {
            Some(search) => search::parse_terms(&self.readers, search).await?,
            None => Vec::new(),
        };

        let mut sql = QueryBuilder::new("SELECT seq, at, body FROM ");
        if terms.is_empty() {
            sql.push("events INDEXED BY events_by_bot WHERE bot = ").push_bind(bot);
            sql.push(" AND seq BETWEEN ").push_bind(first).push(" AND ").push_bind(last);
            // Punctuation and symbols are not indexed, so a search for nothing else is a scan.
            if let Some(symbols) = search {
                sql.push(" AND instr(iif(json_valid(body), body ->> 'text'), ");
                sql.push_bind(symbols).push(")");
            }
        } else {
            sql.push("segments INDEXED BY segments_by_bot CROSS JOIN events NOT INDEXED");
            sql.push(" WHERE segments.bot = ").push_bind(bot);
            search::push_term_filter(&mut sql, &terms, (first, last));
        }
        if has_time_range {
            sql.push(" AND at BETWEEN ").push_bind(from).push(" AND ").push_bind(to);
        }
        if !query.types.is_empty() {
            sql.push(" AND (FALSE");
            for label in &query.types {
                sql.push(" OR type GLOB ").push_bind(label);
            }
            sql.push(")");
        }
        // A bot's segments are in the order of their events, so neither plan sorts all matches.
        sql.push(match (terms.is_empty(), query.newest) {
            (true, false) => " ORDER BY seq",
            (true, true) => " ORDER BY seq DESC",
            (false, false) => " ORDER BY segments.id, seq",
            (false, true) => " ORDER BY segments.id DESC, seq DESC",
        });
        sql.push(" LIMIT ").push_bind(query.limit);

        let mut rows: Vec<(i64, i64, String)> =
            sql.build_query_as().fetch_all(&self.readers).await?;
        rows.sort_by_key(|&(seq, ..)| seq);
        let read = |(seq, at, body): (i64, i64, String)| {
            let event = parse_event(&body);
            let (lane, label) = event.kind.label();
            Recorded { seq, at: Time(at), bot: query.bot.clone(), lane, label, event }
        };
        Ok(rows.into_iter().map(read).collect())
    }

    /// The `seq` of the newest event of any bot, or 0.
    pub async fn last_seq(&self) -> Result<i64, JournalError> {
        let query = sqlx::query_scalar("SELECT coalesce(max(seq), 0) FROM events");
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// Narrows a time range to a range of `seq`, so that the rest of the journal is not read.
    async fn seq_range(&self, bot: &str, from: i64, to: i64) -> sqlx::Result<(i64, i64)> {
        let query = sqlx::query_as(
            "SELECT coalesce(min(seq), 1), coalesce(max(seq), 0) FROM events
             INDEXED BY events_by_time WHERE bot = ? AND at BETWEEN ? AND ?",
        );
        query.bind(bot).bind(from).bind(to).fetch_one(&self.readers).await
    }
}

/// Parses a stored event. Returns [`Kind::Unreadable`] if `body` is malformed or of an unknown
/// kind, so that one row cannot fail a query.
pub(crate) fn parse_event(body: &str) -> Event {
    serde_json::from_str(body)
        .unwrap_or_else(|error| Kind::Unreadable { error: error.to_string() }.into())
}
