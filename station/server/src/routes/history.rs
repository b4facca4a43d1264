//! Views of the journal that are more than a list of events.

use axum::Json;
use monitoring::{ModelRequest, Overview};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::BotId;

use crate::{
    error::{Answer, ApiError},
    extract::{Known, Params, Ready, moment},
};

const MAX_BUCKETS: u32 = 10_000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Range {
    /// By default, `-1d`.
    from: Option<String>,
    /// By default, now.
    to: Option<String>,
    /// 1 to 10,000. By default 500.
    #[param(minimum = 1, maximum = 10_000)]
    buckets: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct OfTurn {
    #[param(min_length = 1)]
    turn_id: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Requests {
    requests: Vec<ModelRequest>,
}

/// Counts of events, by lane and by time.
#[utoipa::path(get, path = "/api/observability/overview",
    params(("bot" = Option<BotId>, Query), Range), responses((status = 200, body = Overview)),
    operation_id = "overview")]
pub(super) async fn overview(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Range { from, to, buckets }): Params<Range>,
) -> Answer<Overview> {
    let (now, buckets) = (station.clock().now(), buckets.unwrap_or(500));
    let from = moment(from.as_deref().unwrap_or("-1d"), now)?;
    let to = to.map_or(Ok(now), |to| moment(&to, now))?;
    if from > to || !(1..=MAX_BUCKETS).contains(&buckets) {
        let right = format!("from must not be after to, and buckets must be 1 to {MAX_BUCKETS}");
        return Err(ApiError::bad_request(right));
    }
    Ok(Json(station.journal().overview(bot.id(), (from, to), buckets).await?))
}

/// What the model was given, apart from grounding and pictures, in a turn.
#[utoipa::path(get, path = "/api/observability/requests",
    params(("bot" = Option<BotId>, Query), OfTurn), responses((status = 200, body = Requests)),
    operation_id = "requests")]
pub(super) async fn requests(
    Ready(station): Ready,
    Known(bot): Known,
    Params(OfTurn { turn_id }): Params<OfTurn>,
) -> Answer<Requests> {
    bot.recorded().await?;
    Ok(Json(Requests { requests: station.journal().requests(bot.id(), &turn_id).await? }))
}
