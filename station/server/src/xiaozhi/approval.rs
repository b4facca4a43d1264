//! The owner's side: which devices may connect, and as which bot.

use axum::{Json, extract::State};
use runtime::{Error, Station};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use super::pending::Waiting;
use crate::{
    Server, Token,
    error::{Answer, ApiError},
    extract::{ForBot, Id, Nothing, Params, Ready},
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = XiaozhiDevices)]
pub(super) struct Devices {
    /// What to enter on a device as its custom OTA URL. Null without `--lan`.
    ota_url: Option<String>,
    pending: Vec<Waiting>,
    approved: Vec<Approved>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = XiaozhiApproved)]
pub(super) struct Approved {
    id: String,
    device_id: String,
    board: String,
    bot: BotId,
    approved_at: Time,
    /// False while it sleeps, which is most of the time.
    connected: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = XiaozhiApproval)]
pub(super) struct Approval {
    code: String,
}

impl Approved {
    /// `None` for a token that is not a xiaozhi device's.
    async fn of(station: &Station, token: Token) -> Option<Self> {
        let (device, bot) = token.device.zip(token.bot)?;
        let peers = async { station.bot(&bot).ok()?.info().await.ok().map(|info| info.peers) };
        let peers = peers.await.unwrap_or_default();
        let connected = peers.iter().any(|peer| peer.id.as_ref() == Some(&device.device_id));
        let (id, approved_at) = (token.id, token.created_at);
        Some(Self {
            id,
            device_id: device.device_id,
            board: device.board,
            bot,
            approved_at,
            connected,
        })
    }
}

/// The xiaozhi devices that wait for approval, and those that have it.
#[utoipa::path(get, path = "/api/xiaozhi/devices", responses((status = 200, body = Devices)),
    operation_id = "xiaozhi_devices")]
pub(super) async fn xiaozhi_devices(
    State(server): State<Server>,
    Ready(station): Ready,
    _: Params<Nothing>,
) -> Answer<Devices> {
    let mut approved = Vec::new();
    for token in server.tokens.all() {
        approved.extend(Approved::of(&station, token).await);
    }
    let lan = server.lan.as_ref().and_then(|base| Url::parse(base).ok());
    let ota_url = lan.and_then(|lan| {
        Some(format!("http://{}:{}/xiaozhi/ota/", lan.host()?, server.http_port.get()?))
    });
    Ok(Json(Devices { ota_url, pending: server.pending.list(station.clock().now()), approved }))
}

/// Lets the waiting device with this code be a bot's microphone, speaker, face and body.
#[utoipa::path(post, path = "/api/xiaozhi/devices", params(("bot" = Option<BotId>, Query)),
    request_body = Approval, responses((status = 200, body = Approved)),
    operation_id = "approve_xiaozhi")]
pub(super) async fn approve_xiaozhi(
    State(server): State<Server>,
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Approval { code }): ForBot<Approval>,
) -> Answer<Approved> {
    let approve = |device| {
        let bot = station.bot_or_new(&bot.unwrap_or_default())?.0.id().clone();
        server.tokens.create_for(Some(bot), Some(device)).map_err(ApiError::internal)
    };
    let token = server.pending.approve(code.trim(), approve).ok_or_else(|| {
        ApiError::not_found(format!(
            "no device waits with the code {code:?}: GET /api/xiaozhi/devices lists them"
        ))
    })??;
    Ok(Json(Approved::of(&station, token).await.expect("the token was made for a device")))
}

/// Withdraws a device's approval, and hangs up on it.
#[utoipa::path(delete, path = "/api/xiaozhi/devices/{id}", params(("id" = String, Path)),
    responses((status = 200, body = Approved)),
    operation_id = "forget_xiaozhi")]
pub(super) async fn forget_xiaozhi(
    State(server): State<Server>,
    Ready(station): Ready,
    Id(id): Id<String>,
) -> Answer<Approved> {
    let token = server.tokens.all().into_iter().find(|token| token.id == id);
    let approved = async { Approved::of(&station, token?).await }.await.ok_or_else(|| {
        ApiError::not_found(format!("there is no device {id:?}: /api/xiaozhi/devices lists them"))
    })?;
    server.tokens.revoke(&id).map_err(ApiError::internal)?;
    Ok(Json(Approved { connected: false, ..approved }))
}

/// Refuses if the bot's voice is a xiaozhi device, and that is asleep.
pub(crate) async fn check_awake(server: &Server, bot: Option<&BotId>) -> Result<(), ApiError> {
    let id = bot.cloned().unwrap_or_default();
    let is_its = |token: &Token| token.device.is_some() && token.bot.as_ref() == Some(&id);
    if !server.tokens.all().iter().any(is_its) {
        return Ok(());
    }
    let peers = server.station()?.bot_or_new(&id)?.0.info().await?.peers;
    if peers.iter().any(|peer| peer.id.is_none()) {
        return Ok(());
    }
    let remedy = "only a person can wake it, and XIAOZHI_STAY_AWAKE then keeps it connected";
    Err(Error::Refused(format!("{id}'s xiaozhi device is asleep and cannot be reached: {remedy}"))
        .into())
}
