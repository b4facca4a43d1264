use axum::{Extension, Json, extract::State};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use utoipa::{IntoParams, ToSchema};
use vocabulary::BotId;

use crate::{
    Server,
    access::Caller,
    call,
    error::{Answer, ApiError},
    extract::{ForBot, Named, Params},
};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    /// `offer`, or `answer`.
    #[serde(rename = "type")]
    kind: String,
    sdp: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct OfferQuery {
    /// The id of a connected peer. The call ends when that peer disconnects.
    peer: Option<String>,
}

/// Starts a WebRTC call as the bot's microphone and speaker. The offer needs one sendrecv Opus track.
#[utoipa::path(post, path = "/api/webrtc/offer", params(("bot" = Option<BotId>, Query), OfferQuery),
    request_body = Description, responses((status = 200, body = Description)),
    operation_id = "offer")]
pub(super) async fn offer(
    State(server): State<Server>,
    Extension(caller): Extension<Caller>,
    _: Named,
    Params(OfferQuery { peer }): Params<OfferQuery>,
    ForBot(bot, Description { kind, sdp }): ForBot<Description>,
) -> Answer<Description> {
    if kind != "offer" || call::opus_payload_type(&sdp).is_none() {
        return Err(ApiError::bad_request("send type \"offer\", with an sdp that has Opus audio"));
    }
    let (bot, _) = server.station()?.bot_or_new(&bot.unwrap_or_default())?;
    let peer_left = match peer {
        Some(peer) => bot.watch_peer(peer).await?,
        None => CancellationToken::new(),
    };
    let sdp = call::answer(bot, sdp, server.lan.is_some(), &caller.cut, peer_left).await;
    let sdp = sdp
        .map_err(|error| ApiError::bad_request(format!("the offer cannot be answered: {error}")))?;
    Ok(Json(Description { kind: "answer".into(), sdp }))
}
