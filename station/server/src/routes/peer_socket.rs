//! Bodies, faces and adapters.

use axum::{
    Extension,
    extract::{
        State,
        ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    },
    response::Response,
};
use bodylink::protocol::{FromPeer, Hello, ToPeer};
use runtime::{Error, PeerLink, Station};
use tokio::time::timeout;
use vocabulary::BotId;

use super::socket::{PATIENCE, accept, checked, send};
use crate::{
    Server,
    access::Caller,
    error::ApiError,
    extract::{MayCreate, Named, Ready},
};

const MAX_HELLO_BYTES: usize = 64 << 10;

/// A WebSocket with the JSON protocol of docs/peers.md.
#[utoipa::path(get, path = "/ws/peer", params(("bot" = Option<BotId>, Query),
        ("create" = Option<bool>, Query, description = "With false, an unknown bot is a 404.")),
    responses((status = 101, description = "Connected")),
    operation_id = "connect_peer")]
pub(super) async fn connect_peer(
    State(server): State<Server>,
    Ready(station): Ready,
    Extension(caller): Extension<Caller>,
    Named(bot): Named,
    MayCreate(may_create): MayCreate,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    Ok(accept(upgrade)?.on_upgrade(async move |mut socket| {
        let session = async {
            let hello = read_hello(bot, &mut socket).await.map_err(Error::Invalid)?;
            relay(&mut socket, greet_bot(&station, hello, may_create).await?).await;
            Ok(())
        };
        if let Some(Err(error)) = caller.run_session(&server.tokens, session).await {
            // A bot that is restarting or being deleted gives another answer to the next attempt.
            let fatal = !matches!(error, Error::Restarted);
            tell(&mut socket, &ToPeer::Error { error: error.to_string(), fatal }).await;
        }
        send(&mut socket, Message::Close(None)).await;
    }))
}

/// Returns the first message, with `named` as its bot if it names none.
async fn read_hello(named: Option<BotId>, socket: &mut WebSocket) -> Result<Hello, String> {
    let first = timeout(PATIENCE, socket.recv()).await.ok().flatten();
    let first = checked(socket, first).await;
    let text = first.and_then(|message| message.into_text().ok()).unwrap_or_default();
    if text.len() > MAX_HELLO_BYTES {
        return Err(format!("hello may have {MAX_HELLO_BYTES} bytes"));
    }
    let hello = match serde_json::from_str(&text) {
        Ok(FromPeer::Hello(hello)) => *hello,
        Ok(_) => return Err("the first message must be hello".into()),
        Err(error) => return Err(format!("the first message must be hello: {error}")),
    };
    hello.check()?;
    if named.is_some() && hello.bot.is_some() && named != hello.bot {
        return Err("hello names another bot than the address or the token does".into());
    }
    Ok(Hello { bot: named.or(hello.bot.clone()), ..hello })
}

async fn greet_bot(station: &Station, hello: Hello, may_create: bool) -> Result<PeerLink, Error> {
    let id = hello.bot.clone().unwrap_or_default();
    let (bot, created) =
        if may_create { station.bot_or_new(&id)? } else { (station.bot(&id)?, false) };
    bot.greet(hello, created).await
}

/// Returns when either side has gone.
async fn relay(socket: &mut WebSocket, mut link: PeerLink) -> Option<()> {
    loop {
        tokio::select! {
            message = socket.recv() => match checked(socket, message).await? {
                Message::Text(text) => link.receive(&text).await,
                Message::Binary(jpeg) => link.receive_frame(jpeg.into()).await,
                _ => {}
            },
            message = link.next() => tell(socket, &message?).await?,
        }
    }
}

async fn tell(socket: &mut WebSocket, message: &ToPeer) -> Option<()> {
    send(socket, Message::text(serde_json::to_string(message).ok()?)).await
}
