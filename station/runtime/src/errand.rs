//! A question to a model that is no part of a conversation.

use engines::Chat;
use futures::StreamExt;
use tokio::time::{Duration, Instant, timeout};
use vocabulary::{ChatEvent, ChatRequest};

/// Enough for a local server to load its model.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_BYTES: usize = 32_000;

/// The reply, without any reasoning.
pub(crate) async fn whole_reply(model: &dyn Chat, request: ChatRequest) -> Result<String, String> {
    let (reply, _) = read_reply(model, request, MAX_BYTES).await?;
    Ok(reply.rsplit("</think>").next().unwrap_or_default().trim().into())
}

/// The reply until it ends or has `enough_bytes`, and how long it took to begin.
pub(crate) async fn read_reply(
    model: &dyn Chat,
    request: ChatRequest,
    enough_bytes: usize,
) -> Result<(String, Duration), String> {
    let mut events = model.answer(request);
    let (began, mut first, mut reply) = (Instant::now(), None, String::new());
    let read = async {
        while let Some(event) = events.next().await.filter(|_| reply.len() < enough_bytes) {
            first.get_or_insert(began.elapsed());
            match event {
                ChatEvent::Text(text) => reply += &text,
                ChatEvent::Failed { message, .. } => return Err(message),
                ChatEvent::Done { .. } => {}
            }
        }
        Ok(())
    };
    let late = |_| format!("the model did not answer in {PATIENCE:?}");
    timeout(PATIENCE, read).await.map_err(late)??;
    Ok((reply, first.unwrap_or_default()))
}
