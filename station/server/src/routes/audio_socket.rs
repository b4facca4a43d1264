//! The simplest peer: raw audio both ways.

use axum::{
    Extension,
    extract::State,
    extract::ws::{
        CloseFrame, Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection,
    },
    response::Response,
};
use perception::audio::{PcmReader, to_pcm};
use runtime::{AudioPeer, Role, ToSpeaker};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Duration, Instant, interval_at};
use utoipa::IntoParams;
use vocabulary::BotId;

use super::socket::{PATIENCE, accept, checked, send};
use crate::{
    Server,
    access::Caller,
    error::ApiError,
    extract::{Named, Params, Ready},
};

const PING_EVERY: Duration = Duration::from_secs(10);
const REPLACED: u16 = 4001;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct As {
    #[serde(default)]
    role: Role,
}

/// A WebSocket. After `{"type":"ready"}`, binary frames carry 16 kHz mono s16le both ways, and
/// `{"type":"clear"}` means drop the queued audio.
#[utoipa::path(get, path = "/ws/audio/{bot}", params(("bot" = BotId, Path), As),
    responses((status = 101, description = "Connected")),
    operation_id = "connect")]
pub(super) async fn connect(
    State(server): State<Server>,
    Ready(station): Ready,
    Extension(caller): Extension<Caller>,
    Named(bot): Named,
    Params(As { role }): Params<As>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let upgrade = accept(upgrade)?;
    let name = bot.unwrap_or_default();
    // Listening only reads, so a page left open cannot bring a deleted bot back.
    let (bot, created) = match role {
        Role::Listen | Role::Speaker => (station.bot(&name)?, false),
        Role::Device | Role::Studio => station.bot_or_new(&name)?,
    };
    let peer = bot.connect("ws-audio", role).await?;
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let ready = json!({"type": "ready", "bot": bot.id(), "created": created});
        if send(&mut socket, Message::text(ready.to_string())).await.is_some() {
            caller.run_session(&server.tokens, relay(&mut socket, peer)).await;
        }
        send(&mut socket, Message::Close(None)).await;
    }))
}

/// Returns when either side has gone.
async fn relay(socket: &mut WebSocket, mut peer: AudioPeer) -> Option<()> {
    let mut pcm = PcmReader::default();
    let mut heard_at = Instant::now();
    let mut pings = interval_at(heard_at + PING_EVERY, PING_EVERY);
    loop {
        let outgoing = tokio::select! {
            message = socket.recv() => {
                heard_at = Instant::now();
                if let Message::Binary(bytes) = checked(socket, message).await? {
                    peer.hear(pcm.read(&bytes)).await;
                }
                continue;
            }
            order = peer.next() => match order? {
                ToSpeaker::Audio(samples) => Message::binary(to_pcm(&samples)),
                ToSpeaker::Clear => Message::text(r#"{"type":"clear"}"#),
                ToSpeaker::Replaced => {
                    send(socket, Message::text(r#"{"type":"replaced"}"#)).await?;
                    let reason = "a newer peer took over this bot".into();
                    Message::Close(Some(CloseFrame { code: REPLACED, reason }))
                }
            },
            _ = pings.tick() => (heard_at.elapsed() < PATIENCE).then(|| Message::Ping(Default::default()))?,
        };
        send(socket, outgoing).await?;
    }
}
