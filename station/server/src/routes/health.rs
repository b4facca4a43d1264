//! The health report and the metrics.

use axum::{Json, http::header::CONTENT_TYPE, response::IntoResponse};
use futures::future::join_all;
use monitoring::health::Health;
use runtime::Bot;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};
use vocabulary::BotId;

use crate::{
    Server,
    error::{Answer, ApiError},
    extract::{Known, Params, Ready, moment},
};

const MAX_DAYS: u32 = 365;

pub(crate) fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(health_report)).routes(routes!(metrics))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Periods {
    /// By default, `-1d`.
    from: Option<String>,
    /// By default, now.
    to: Option<String>,
    /// How many days before `from` to compare with: 0 to 365, and by default 7.
    #[param(maximum = 365)]
    days: Option<u32>,
}

/// How a bot has been doing, against the days before.
#[utoipa::path(get, path = "/api/observability/health",
    params(("bot" = Option<BotId>, Query), Periods), responses((status = 200, body = Health)),
    operation_id = "health_report")]
async fn health_report(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Periods { from, to, days }): Params<Periods>,
) -> Answer<Health> {
    bot.recorded().await?;
    let (now, days) = (station.clock().now(), days.unwrap_or(7));
    let from = moment(from.as_deref().unwrap_or("-1d"), now)?;
    let to = to.map_or(Ok(now), |to| moment(&to, now))?;
    if from > to || days > MAX_DAYS {
        let right = format!("from must not be after to, and days must be 0 to {MAX_DAYS}");
        return Err(ApiError::bad_request(right));
    }
    let limits = station.settings().health();
    Ok(Json(station.journal().health(bot.id(), (from, to), days, &limits).await?))
}

/// Counters since the station started, as Prometheus text.
#[utoipa::path(get, path = "/metrics",
    responses((status = 200, body = String, content_type = "text/plain")),
    operation_id = "metrics")]
async fn metrics(Ready(station): Ready) -> impl IntoResponse {
    let bots = join_all(station.bots().iter().map(Bot::info)).await;
    let peers = bots.into_iter().flatten().map(|bot| (bot.name, bot.peers.len()));
    let text = station.journal().metrics.scrape(peers);
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
