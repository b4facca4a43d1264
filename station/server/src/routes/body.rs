//! Every route takes `bot` in the query or the body.

use std::collections::BTreeMap;

use axum::Json;
use bodylink::{Accepted, Aim, Holder, Step};
use brain::Output;
use runtime::{Acknowledged, BodyReport, EstopReport, LinkHealth, Motion, Station};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use crate::{
    error::{Answer, ApiError},
    extract::{ForBot, Known, Nothing, Params, Ready},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RawMove {
    parts: BTreeMap<String, Aim>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Sequence {
    #[schema(min_items = 1, max_items = 200)]
    steps: Option<Vec<Step>>,
    gesture: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Estop {
    on: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Trims {
    /// Degrees, by part.
    parts: BTreeMap<String, Trim>,
}

#[derive(Deserialize, ToSchema)]
#[schema(minimum = -45, maximum = 45)]
struct Trim(f64);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PeerCommand {
    /// By default, the peer that has the tool.
    peer: Option<String>,
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Moved {
    ok: bool,
    #[serde(flatten)]
    accepted: Accepted,
    output: Output,
    created: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Held {
    /// Null when the body is free.
    holder: Option<Holder>,
    /// 0 for idle motion, up to 3 for the emergency stop.
    priority: Option<u8>,
    until: Option<Time>,
}

/// Moves parts at the same time, within their limits. 409 if the body may not move.
#[utoipa::path(post, path = "/api/bodylink/command", params(("bot" = Option<BotId>, Query)),
    request_body = RawMove, responses((status = 200, body = Moved)),
    operation_id = "command")]
pub(super) async fn command(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, RawMove { parts }): ForBot<RawMove>,
) -> Answer<Moved> {
    start(&station, bot, Motion::Parts(parts)).await
}

/// Plays steps one after another, or a gesture. 409 if the body may not move.
#[utoipa::path(post, path = "/api/bodylink/play", params(("bot" = Option<BotId>, Query)),
    request_body = Sequence, responses((status = 200, body = Moved)),
    operation_id = "play")]
pub(super) async fn play(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, sequence): ForBot<Sequence>,
) -> Answer<Moved> {
    let motion = match sequence {
        Sequence { steps: Some(steps), gesture: None } => Motion::Steps(steps),
        Sequence { steps: None, gesture: Some(name) } => Motion::Gesture(name.to_lowercase()),
        _ => return Err(ApiError::bad_request("give either steps or gesture")),
    };
    start(&station, bot, motion).await
}

async fn start(station: &Station, bot: Option<BotId>, motion: Motion) -> Answer<Moved> {
    let (bot, created) = station.bot_or_new(&bot.unwrap_or_default())?;
    let (accepted, output) = bot.move_body(motion).await?;
    Ok(Json(Moved { ok: true, accepted, output, created }))
}

/// Holds every joint, and refuses all moves until it is released, even across a restart. `held`
/// says whether the body has acknowledged it, and `durable` whether it is synced to the disk.
#[utoipa::path(post, path = "/api/bodylink/estop", params(("bot" = Option<BotId>, Query)),
    request_body = Estop, responses((status = 200, body = EstopReport)),
    operation_id = "estop")]
pub(super) async fn estop(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Estop { on }): ForBot<Estop>,
) -> Answer<EstopReport> {
    // A mistyped name must not pass for a robot that was stopped.
    let bot = station.bot(&bot.unwrap_or_default())?;
    Ok(Json(bot.set_estop(on).await?.wait_for_confirmation().await?))
}

/// Clears a fault. If its cause remains, it is raised again.
#[utoipa::path(post, path = "/api/bodylink/recover", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = BodyReport)),
    operation_id = "recover")]
pub(super) async fn recover(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<BodyReport> {
    Ok(Json(station.bot(&bot.unwrap_or_default())?.recover().await?))
}

/// Sets trims, and saves them as the bot's `BODY_TRIM`.
#[utoipa::path(post, path = "/api/bodylink/trim", params(("bot" = Option<BotId>, Query)),
    request_body = Trims, responses((status = 200, body = BodyReport)),
    operation_id = "trim")]
pub(super) async fn trim(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Trims { parts }): ForBot<Trims>,
) -> Answer<BodyReport> {
    let bot = station.bot(&bot.unwrap_or_default())?;
    station.trim(&bot, parts.into_iter().map(|(part, Trim(by))| (part, by)).collect()).await?;
    Ok(Json(bot.body().await?))
}

/// The joints, and whatever keeps them from moving.
#[utoipa::path(get, path = "/api/bodylink/state", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = BodyReport)),
    operation_id = "state")]
pub(super) async fn state(Known(bot): Known, _: Params<Nothing>) -> Answer<BodyReport> {
    Ok(Json(bot.body().await?))
}

/// Who has the body.
#[utoipa::path(get, path = "/api/bodylink/holder", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = Held)),
    operation_id = "holder")]
pub(super) async fn holder(Known(bot): Known, _: Params<Nothing>) -> Answer<Held> {
    let (holder, until) = bot.lease().await?.map(|lease| (lease.holder, lease.until)).unzip();
    Ok(Json(Held { holder, priority: holder.map(|holder| holder as u8), until: until.flatten() }))
}

/// The link's round trip and loss, over 20 pings.
#[utoipa::path(method(get, post), path = "/api/bodylink/health-check",
    params(("bot" = Option<BotId>, Query)), responses((status = 200, body = LinkHealth)),
    operation_id = "health_check")]
pub(super) async fn health_check(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<LinkHealth> {
    Ok(Json(station.bot(&bot.unwrap_or_default())?.check_link().await?))
}

/// Calls one of a peer's tools with no model, and answers with its acknowledgement.
#[utoipa::path(post, path = "/api/bodylink/peer-command", params(("bot" = Option<BotId>, Query)),
    request_body = PeerCommand, responses((status = 200, body = Acknowledged)),
    operation_id = "peer_command")]
pub(super) async fn peer_command(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, PeerCommand { peer, name, arguments }): ForBot<PeerCommand>,
) -> Answer<Acknowledged> {
    let bot = station.bot(&bot.unwrap_or_default())?;
    Ok(Json(bot.command(peer, name, arguments.into()).await?))
}
