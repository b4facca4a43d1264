use axum::{
    Json,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use runtime::FaceReport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Duration, interval};
use utoipa::ToSchema;
use vocabulary::BotId;

use super::inject::{Words, spoken};
use crate::{
    error::{Answer, ApiError},
    extract::{ForBot, Id, Known, Named, Nothing, Params, Ready},
};

const MAX_PICTURES: u32 = 100;
const LONGEST_FILM_MS: u32 = 60_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Expression {
    expression: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Film {
    #[schema(minimum = 1, maximum = 100)]
    count: u32,
    /// A film lasts up to a minute.
    #[schema(maximum = 60_000)]
    every_ms: u32,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Filmed {
    run_id: String,
    files: Vec<String>,
}

/// The expression that is intended, and the one that the face says it shows.
#[utoipa::path(get, path = "/api/brain/{bot}/debug/face", params(("bot" = BotId, Path)),
    responses((status = 200, body = FaceReport)),
    operation_id = "face")]
pub(super) async fn face(Known(bot): Known, _: Params<Nothing>) -> Answer<FaceReport> {
    Ok(Json(bot.face().await?))
}

/// Forces an expression, until the bot next falls idle.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/face", params(("bot" = BotId, Path)),
    request_body = Expression, responses((status = 200, body = FaceReport)),
    operation_id = "set_face")]
pub(super) async fn set_face(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Expression { expression }): ForBot<Expression>,
) -> Answer<FaceReport> {
    let (bot, _) = station.bot_or_new(&bot.unwrap_or_default())?;
    Ok(Json(bot.set_face(expression).await?))
}

/// Saves JPEGs of the face page over time, under `debug/face` in the data folder.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/face/film", params(("bot" = BotId, Path)),
    request_body = Film, responses((status = 200, body = Filmed)),
    operation_id = "film")]
pub(super) async fn film(
    Ready(station): Ready,
    Known(bot): Known,
    _: Params<Nothing>,
    ForBot(_, Film { count, every_ms }): ForBot<Film>,
) -> Answer<Filmed> {
    if !(1..=MAX_PICTURES).contains(&count)
        || every_ms.saturating_mul(count.max(2) - 1) > LONGEST_FILM_MS
    {
        let limits = format!("1 to {MAX_PICTURES} pictures, over at most {LONGEST_FILM_MS} ms");
        return Err(ApiError::bad_request(format!("a film has {limits}")));
    }
    let run_id = format!("{}-{}", bot.id(), station.clock().now().0);
    let folder = station.settings().folder().join("debug").join("face").join(&run_id);
    let (mut pace, mut files) =
        (interval(Duration::from_millis(every_ms.max(1).into())), Vec::new());
    for index in 0..count {
        pace.tick().await;
        let result = bot.command_face("snapshot", json!({})).await?;
        let jpeg = result["jpeg"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
        let jpeg = jpeg.ok_or(runtime::Error::Remote("the face sent no base64 jpeg".into()))?;
        let file = folder.join(format!("{index:03}.jpg"));
        let saved = async {
            tokio::fs::create_dir_all(&folder).await?;
            tokio::fs::write(&file, jpeg).await
        };
        saved
            .await
            .map_err(|why| ApiError::internal(format!("cannot write {}: {why}", file.display())))?;
        files.push(file.display().to_string());
    }
    Ok(Json(Filmed { run_id, files }))
}

/// Has the face page send this as if it were typed there.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/face/say", params(("bot" = BotId, Path)),
    request_body = Words, responses((status = 200, body = Object)),
    operation_id = "face_say")]
pub(super) async fn face_say(
    Known(bot): Known,
    _: Params<Nothing>,
    ForBot(_, Words { text }): ForBot<Words>,
) -> Answer<Value> {
    bot.command_face("say", json!({"text": spoken(text)?})).await?;
    Ok(Json(json!({"ok": true, "reached": ["face"]})))
}

/// The latest picture from a peer's camera. Without `bot`, every bot's peers are searched.
#[utoipa::path(get, path = "/api/perception/frame/{peerId}",
    params(("peerId" = String, Path), ("bot" = Option<BotId>, Query)),
    responses((status = 200, description = "A JPEG", content_type = "image/jpeg")),
    operation_id = "frame")]
pub(super) async fn frame(
    Ready(station): Ready,
    Named(only): Named,
    Id(peer): Id<String>,
) -> Result<Response, ApiError> {
    for bot in station.bots().iter().filter(|bot| only.as_ref().is_none_or(|id| id == bot.id())) {
        if let Some(jpeg) = bot.frame(peer.clone()).await? {
            return Ok(([(CONTENT_TYPE, "image/jpeg")], jpeg).into_response());
        }
    }
    Err(ApiError::not_found(format!(
        "no peer {peer:?} has sent a picture: /api/bots lists the peers"
    )))
}
