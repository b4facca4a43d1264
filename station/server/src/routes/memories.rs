//! Durable memories, and erasing.

use axum::{Json, extract::State};
use memory::Memory;
use runtime::{Bot, Erased, Station};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, Span, Time};

use super::inject::spoken;
use crate::{
    Server,
    error::{Answer, ApiError},
    extract::{ForBot, Id, Known, Moment, Nothing, Params, Ready, flag, moment},
};

const USUAL_LIMIT: u32 = 100;
const MAX_LIMIT: u32 = 1000;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// Search by words and meaning, best first. Without it, the newest come first.
    q: Option<String>,
    /// List the superseded ones too.
    #[serde(deserialize_with = "flag")]
    all: bool,
    /// List those older than the memory with this id.
    before: Option<i64>,
    /// 100 unless given, and at most 1,000.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MemoryText {
    /// Up to 500 characters, not counting spaces around it.
    #[schema(min_length = 1)]
    text: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Memories {
    memories: Vec<Memory>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Erase {
    #[schema(value_type = Moment)]
    from: Value,
    /// By default, now.
    #[schema(value_type = Option<Moment>)]
    to: Option<Value>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Haste {
    /// Do not scrub the databases' files, so remnants of its words may stay there. For test bots.
    #[serde(default, deserialize_with = "flag")]
    quick: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EraseQuery {
    /// Change nothing, and answer with what would go.
    #[serde(default, deserialize_with = "flag")]
    preview: bool,
}

/// Lists or searches what a bot remembers.
#[utoipa::path(get, path = "/api/perception/memories", params(("bot" = Option<BotId>, Query), Wanted),
    responses((status = 200, body = Memories)),
    operation_id = "memories")]
pub(super) async fn memories(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Wanted { q, all, before, limit }): Params<Wanted>,
) -> Answer<Memories> {
    let limit = Some(limit.unwrap_or(USUAL_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    let limit = limit
        .ok_or_else(|| ApiError::bad_request(format!("limit must be from 1 to {MAX_LIMIT}")))?;
    let memories = match q.filter(|query| !query.trim().is_empty()) {
        Some(query) => {
            let found = bot.recall(&spoken(query)?).await?.into_iter();
            found.take(limit as usize).map(|found| found.memory).collect()
        }
        None => {
            station
                .memory()
                .memories(bot.id().clone(), all, before.unwrap_or(i64::MAX), limit)
                .await?
        }
    };
    Ok(Json(Memories { memories }))
}

/// Adds a memory, as "remember that" does.
#[utoipa::path(post, path = "/api/perception/memories", params(("bot" = Option<BotId>, Query)),
    request_body = MemoryText, responses((status = 200, body = Memory)),
    operation_id = "remember")]
pub(super) async fn remember(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, MemoryText { text }): ForBot<MemoryText>,
) -> Answer<Memory> {
    let (bot, _) = station.bot_or_new(&bot.unwrap_or_default())?;
    let memory = bot.remember(text, None).await?;
    bot.recorded().await?;
    Ok(Json(memory))
}

/// Gives a memory a new version, with this text.
#[utoipa::path(patch, path = "/api/perception/memories/{id}", params(("id" = i64, Path)),
    request_body = MemoryText, responses((status = 200, body = Memory)),
    operation_id = "edit")]
pub(super) async fn edit(
    Ready(station): Ready,
    Id(id): Id<i64>,
    _: Params<Nothing>,
    ForBot(_, MemoryText { text }): ForBot<MemoryText>,
) -> Answer<Memory> {
    let bot = owner(&station, id).await?;
    Ok(Json(bot.edit_memory(id, text).await?))
}

/// Forgets a memory, its duplicates and those that it superseded, and erases every sentence that
/// states them. It answers with those memories.
#[utoipa::path(delete, path = "/api/perception/memories/{id}", params(("id" = i64, Path)),
    responses((status = 200, body = Memories)),
    operation_id = "forget")]
pub(super) async fn forget(
    Ready(station): Ready,
    Id(id): Id<i64>,
    _: Params<Nothing>,
) -> Answer<Memories> {
    let bot = owner(&station, id).await?;
    let memories = bot.forget(id).await?;
    bot.recorded().await?;
    Ok(Json(Memories { memories }))
}

/// Erases a stretch of time from the journal, clips, ring, summary, memories, history and takes.
#[utoipa::path(post, path = "/api/perception/erase", params(("bot" = Option<BotId>, Query), EraseQuery),
    request_body = Erase, responses((status = 200, body = Erased)),
    operation_id = "erase")]
pub(super) async fn erase(
    Ready(station): Ready,
    Params(EraseQuery { preview }): Params<EraseQuery>,
    ForBot(bot, Erase { from, to }): ForBot<Erase>,
) -> Answer<Erased> {
    let (bot, now) = (station.bot(&bot.unwrap_or_default())?, station.clock().now());
    let read = |time: Value| -> Result<Time, ApiError> {
        moment(time.as_str().unwrap_or(&time.to_string()), now)
    };
    let span = Span { start: read(from)?, end: to.map_or(Ok(now), read)?.min(now) };
    if span.start > span.end {
        return Err(ApiError::bad_request("from must not be after to, or in the future"));
    }
    Ok(Json(if preview { bot.preview_erasure(span).await? } else { bot.erase(span).await? }))
}

/// Erases all of a bot: its past, memories, takes, device tokens, and own settings except a mute. `orbit` starts afresh.
#[utoipa::path(delete, path = "/api/bots/{bot}", params(("bot" = BotId, Path), Haste),
    responses((status = 200, body = Erased)),
    operation_id = "delete_bot")]
pub(super) async fn delete_bot(
    State(server): State<Server>,
    Ready(station): Ready,
    Known(bot): Known,
    Params(Haste { quick }): Params<Haste>,
) -> Answer<Erased> {
    // Otherwise its devices would connect again, and bring it back.
    for token in server.tokens.all().iter().filter(|token| token.bot.as_ref() == Some(bot.id())) {
        server.tokens.revoke(&token.id).map_err(ApiError::internal)?;
    }
    Ok(Json(match quick {
        true => station.delete_without_scrub(&bot).await?,
        false => station.delete(&bot).await?,
    }))
}

async fn owner(station: &Station, id: i64) -> Result<Bot, ApiError> {
    Ok(station.bot_or_new(&station.memory().owner(id).await?)?.0)
}
