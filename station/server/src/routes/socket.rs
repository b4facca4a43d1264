//! What the WebSockets have in common.

use axum::extract::ws::{
    CloseFrame, Message, WebSocketUpgrade, close_code, rejection::WebSocketUpgradeRejection,
};
use futures::{Sink, SinkExt};
use tokio::time::{Duration, timeout};

use crate::error::ApiError;

/// Half a minute of audio, or a large picture.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_REASON_BYTES: usize = 123;
const READ_BUFFER_BYTES: usize = 4096;
/// A peer that neither sends nor takes anything for this long has lost its power or its network.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn accept(
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<WebSocketUpgrade, ApiError> {
    let upgrade = upgrade.map_err(|_| ApiError::bad_request("connect to this as a WebSocket"))?;
    let upgrade = upgrade.max_frame_size(MAX_MESSAGE_BYTES).max_message_size(MAX_MESSAGE_BYTES);
    Ok(upgrade.read_buffer_size(READ_BUFFER_BYTES))
}

/// What was received, if it is a message. One that is too large or malformed closes the socket with
/// the reason.
pub(crate) async fn checked(
    socket: &mut (impl Sink<Message> + Unpin),
    received: Option<Result<Message, axum::Error>>,
) -> Option<Message> {
    let mut reason = match received? {
        Ok(message) => return Some(message),
        Err(error) => error.to_string(),
    };
    reason.truncate(reason.floor_char_boundary(MAX_REASON_BYTES));
    let frame = CloseFrame { code: close_code::POLICY, reason: reason.into() };
    send(socket, Message::Close(Some(frame))).await;
    None
}

pub(crate) async fn send(
    socket: &mut (impl Sink<Message> + Unpin),
    message: Message,
) -> Option<()> {
    timeout(PATIENCE, socket.send(message)).await.ok()?.ok()
}
