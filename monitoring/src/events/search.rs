//! Queries the full-text index that `migrations/0003_search.sql` maintains.

use sqlx::{QueryBuilder, Sqlite, SqlitePool};

/// Bounds the size of the SQL statement. A longer search is matched by its longest terms.
const MAX_TERM_COUNT: u32 = 64;

/// One term of a search. It matches every indexed term that it is a prefix of.
#[derive(sqlx::FromRow)]
pub(super) struct SearchTerm {
    term: String,
    first_bucket: i64,
    last_bucket: i64,
}

/// Tokenizes `search` as events are tokenized. Returns no terms if it has no letter or digit.
pub(super) async fn parse_terms(db: &SqlitePool, search: &str) -> sqlx::Result<Vec<SearchTerm>> {
    let query = sqlx::query_as(
        "SELECT DISTINCT term, bucket AS first_bucket,
             bucket + iif(length(term) = 1, 127, 0) AS last_bucket
         FROM search_input_terms WHERE input = ? ORDER BY length(term) DESC LIMIT ?",
    );
    query.bind(search).bind(MAX_TERM_COUNT).fetch_all(db).await
}

/// Restricts a join of `segments` and `events` to the events in `seq_range` that have all `terms`.
pub(super) fn push_term_filter(
    sql: &mut QueryBuilder<Sqlite>,
    terms: &[SearchTerm],
    (first_seq, last_seq): (i64, i64),
) {
    // Skips a segment that lacks a term before any postings are read. The OFFSET keeps SQLite from
    // turning the subquery into a join, which it may then run after the postings.
    for term in terms {
        sql.push(" AND EXISTS (SELECT 1 FROM search_terms WHERE ");
        term.push_condition(sql);
        sql.push(" LIMIT 1 OFFSET 0)");
    }
    for (index, term) in terms.iter().enumerate() {
        sql.push(if index == 0 { " AND seq IN (" } else { " INTERSECT " });
        sql.push("SELECT seq FROM search_terms CROSS JOIN search_postings");
        sql.push(" ON term_id = search_terms.id WHERE ");
        term.push_condition(sql);
        sql.push(" AND seq BETWEEN ").push_bind(first_seq).push(" AND ").push_bind(last_seq);
    }
    sql.push(")");
}

impl SearchTerm {
    /// A term has only letters and digits, so it needs no escaping as a GLOB pattern.
    fn push_condition(&self, sql: &mut QueryBuilder<Sqlite>) {
        sql.push("segment = segments.id AND bucket BETWEEN ").push_bind(self.first_bucket);
        sql.push(" AND ").push_bind(self.last_bucket);
        sql.push(" AND term GLOB ").push_bind(format!("{}*", self.term));
    }
}
