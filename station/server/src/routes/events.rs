use axum::{
    BoxError, Extension, Json,
    http::HeaderMap,
    response::sse::{self, KeepAlive, Sse},
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use monitoring::{EventQuery, Journal, Recorded};
use runtime::Bot;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, Time};

use crate::{
    access::Caller,
    error::{Answer, ApiError},
    extract::{Known, Params, Ready, flag, moment},
};

const PAGE: u32 = 1000;
const MAX_PAGE: u32 = 10_000;
const MAX_TYPES: usize = 64;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// Epoch milliseconds, RFC 3339, or a time ago such as `-15m`.
    from: Option<String>,
    to: Option<String>,
    /// Labels, separated by commas. `*` stands for any text, as in `skip:*`.
    #[serde(rename = "type")]
    types: Option<String>,
    /// Only events with a higher `seq`.
    after: Option<i64>,
    /// Only events with a lower `seq`. With `newest`, it pages backwards.
    before: Option<i64>,
    /// 1 to 10,000. By default 1,000.
    #[param(minimum = 1, maximum = 10_000)]
    limit: Option<u32>,
    /// Only events that have every one of these words, or a word that begins with it, in their
    /// label, text, reply, tool call, error or quotes. Case, accents and punctuation are ignored.
    q: Option<String>,
    /// Keep the last `limit` matches instead of the first.
    #[serde(default, deserialize_with = "flag")]
    newest: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Page {
    events: Vec<Recorded>,
    /// The `after` for the next page. Null if this one is empty.
    next: Option<i64>,
}

/// A bot's timeline, oldest first.
#[utoipa::path(get, path = "/api/observability/events",
    params(("bot" = Option<BotId>, Query), Filter), responses((status = 200, body = Page)),
    operation_id = "events")]
pub(super) async fn events(
    Ready(station): Ready,
    Known(bot): Known,
    Params(filter): Params<Filter>,
) -> Answer<Page> {
    let query = filter.query(&bot, station.clock().now())?;
    bot.recorded().await?;
    let events = station.journal().events(&query).await?;
    Ok(Json(Page { next: events.last().map(|event| event.seq), events }))
}

/// The timeline as server-sent events: from now, or from `after`, `from` or `Last-Event-ID`.
#[utoipa::path(get, path = "/api/observability/stream",
    params(("bot" = Option<BotId>, Query), Filter),
    responses((status = 200, body = Recorded, content_type = "text/event-stream")),
    operation_id = "stream")]
pub(super) async fn stream(
    Ready(station): Ready,
    Extension(caller): Extension<Caller>,
    Known(bot): Known,
    Params(mut filter): Params<Filter>,
    headers: HeaderMap,
) -> Result<Sse<impl Stream<Item = Result<sse::Event, BoxError>>>, ApiError> {
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    filter.after = resumed.or(filter.after);
    if filter.after.is_none() && filter.from.is_none() {
        filter.after = Some(station.journal().last_seq().await?);
    }
    let query = filter.query(&bot, station.clock().now())?;
    let send = |event: Recorded| async move {
        Ok(sse::Event::default().id(event.seq.to_string()).json_data(event)?)
    };
    let opening = stream::iter([Ok(sse::Event::default().comment("connected"))]);
    let events = opening.chain(follow(station.journal().clone(), query).and_then(send));
    Ok(Sse::new(events.take_until(caller.cut.cancelled_owned())).keep_alive(KeepAlive::new()))
}

/// Reads from the journal, so a slow reader holds up nothing and misses nothing.
fn follow(journal: Journal, query: EventQuery) -> impl Stream<Item = Result<Recorded, BoxError>> {
    let pages = stream::try_unfold((journal, query), |(journal, mut query)| async move {
        let mut commits = journal.commits();
        loop {
            commits.mark_unchanged();
            let newest = journal.last_seq().await?;
            let page = journal.events(&query).await?;
            query.after = page.last().map_or(newest.max(query.after), |event| event.seq);
            query.newest = false;
            if !page.is_empty() {
                return Ok::<_, BoxError>(Some((stream::iter(page).map(Ok), (journal, query))));
            }
            commits.changed().await?;
        }
    });
    pages.try_flatten()
}

impl Filter {
    fn query(self, bot: &Bot, now: Time) -> Result<EventQuery, ApiError> {
        let time = |text: Option<String>| text.map(|text| moment(&text, now)).transpose();
        let (from, to, limit) = (time(self.from)?, time(self.to)?, self.limit.unwrap_or(PAGE));
        let types = self.types.iter().flat_map(|types| types.split(','));
        let types = Vec::from_iter(types.map(|label| label.trim().to_lowercase()));
        if !(1..=MAX_PAGE).contains(&limit) {
            Err(ApiError::bad_request(format!("limit must be from 1 to {MAX_PAGE}")))
        } else if types.len() > MAX_TYPES {
            Err(ApiError::bad_request(format!("type may list at most {MAX_TYPES} labels")))
        } else if from.zip(to).is_some_and(|(from, to)| from > to) {
            Err(ApiError::bad_request("from must not be after to"))
        } else {
            let (after, search, newest) = (self.after.unwrap_or(0), self.q, self.newest);
            let (bot, before) = (bot.id().clone(), self.before);
            Ok(EventQuery { bot, from, to, types, search, after, before, limit, newest })
        }
    }
}
