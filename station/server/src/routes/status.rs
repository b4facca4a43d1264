use axum::{Json, extract::State};
use futures::future::join_all;
use runtime::{Bot, BotInfo};
use serde::Serialize;
use utoipa::{ToSchema, openapi::OpenApi};

use crate::{Server, error::Answer, extract::Ready};

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    ok: bool,
    version: &'static str,
    /// The voice detector in use: `silero` or `earshot`.
    detector: &'static str,
    /// False while the journal cannot be written. Conversation goes on.
    recording: bool,
    /// Why it cannot.
    problem: Option<String>,
    /// Whether callers on the station's own machine need a token too.
    #[serde(rename = "tokenRequired")]
    token_required: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Bots {
    bots: Vec<BotInfo>,
}

/// 200 once turns can run, and 503 with the progress before.
#[utoipa::path(get, path = "/healthz", responses((status = 200, body = Health)),
    operation_id = "health")]
pub(super) async fn health(State(server): State<Server>) -> Answer<Health> {
    let station = server.station()?;
    let (detector, problem) =
        (station.speech().detector.name(), station.journal().outage().cause());
    let version = env!("CARGO_PKG_VERSION");
    let (recording, token_required) = (problem.is_none(), server.require_token);
    Ok(Json(Health { ok: true, version, detector, recording, problem, token_required }))
}

/// The bots and their peers.
#[utoipa::path(get, path = "/api/bots", responses((status = 200, body = Bots)),
    operation_id = "bots")]
pub(super) async fn bots(Ready(station): Ready) -> Answer<Bots> {
    // A bot fails to answer only if it was deleted or restarted meanwhile.
    let bots = join_all(station.bots().iter().map(Bot::info)).await;
    Ok(Json(Bots { bots: bots.into_iter().flatten().collect() }))
}

/// This document.
#[utoipa::path(get, path = "/api/openapi.json", responses((status = 200, body = Object)),
    operation_id = "openapi")]
pub(super) async fn openapi() -> Json<OpenApi> {
    Json(crate::document())
}
