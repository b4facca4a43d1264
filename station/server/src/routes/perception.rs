use axum::{
    Extension, Json,
    extract::{Path, rejection::PathRejection},
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use runtime::{Feed, Heard};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, Time};

use super::inject::Receipt;
use crate::{
    detach::Disconnect,
    error::{Answer, ApiError},
    extract::{Known, Named, Params, Ready, flag},
    upload::Upload,
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct FeedParams {
    /// Address every utterance.
    #[serde(deserialize_with = "flag")]
    tap: bool,
    /// Answer when the turns have settled, with their reports.
    #[serde(deserialize_with = "flag")]
    wait: bool,
    /// Play it at its own pace, in place of the microphone. Only then can it barge in.
    #[serde(deserialize_with = "flag")]
    realtime: bool,
}

/// WAV, FLAC, MP3, M4A, Ogg or WebM, of at most 100 MiB and 30 minutes.
#[derive(Serialize, ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct AudioFile(Vec<u8>);

#[derive(Serialize, ToSchema)]
pub(super) struct Fed {
    ok: bool,
    utterances: Vec<Heard>,
    #[serde(flatten)]
    receipt: Receipt,
}

/// Feeds an audio file through voice detection, endpointing and recognition, dated to end now.
#[utoipa::path(post, path = "/api/perception/debug/audio",
    params(("bot" = Option<BotId>, Query), FeedParams),
    request_body(content = AudioFile, content_type = "application/octet-stream"),
    responses((status = 200, body = Fed)),
    operation_id = "feed")]
pub(super) async fn feed(
    Ready(station): Ready,
    Extension(disconnect): Extension<Disconnect>,
    Named(bot): Named,
    Params(FeedParams { tap, wait, realtime }): Params<FeedParams>,
    Upload { samples, fields, room: _room }: Upload,
) -> Answer<Fed> {
    if let Some(name) = fields.keys().next() {
        let why =
            format!("unknown field `{name}`: the form takes only `file`, and the query the rest");
        return Err(ApiError::bad_request(why));
    }
    let (bot, created) = station.bot_or_new(&bot.unwrap_or_default())?;
    let feed = bot.feed(samples, Feed { tap, wait, realtime });
    // A real-time feed is a microphone, which ends with its connection.
    let utterances = if realtime { disconnect.cancel_with(feed).await? } else { feed.await }?.heard;
    let receipt = Receipt::new(&bot, created, &["perception", "ring", "brain"]).await?;
    Ok(Json(Fed { ok: true, utterances, receipt }))
}

/// An utterance's audio, even if it was dropped.
#[utoipa::path(get, path = "/api/perception/utterance-audio/{bot}/{audioStartMs}",
    params(("bot" = BotId, Path), ("audioStartMs" = i64, Path, description = "Its `startedAt`")),
    responses((status = 200, body = AudioFile, content_type = "audio/wav")),
    operation_id = "clip")]
pub(super) async fn clip(
    Ready(station): Ready,
    Known(bot): Known,
    path: Result<Path<(String, i64)>, PathRejection>,
) -> Result<Response, ApiError> {
    let right = "audioStartMs must be an utterance's startedAt, in epoch milliseconds";
    let Path((_, started_at)) = path.map_err(|_| ApiError::bad_request(right))?;
    let wav = station.journal().clip(bot.id(), Time(started_at)).await?.ok_or_else(|| {
        let why = "typed text has none, and clips go after RETAIN_AUDIO_DAYS";
        ApiError::not_found(format!("{} has no clip that starts at {started_at}: {why}", bot.id()))
    })?;
    Ok(([(CONTENT_TYPE, "audio/wav")], wav).into_response())
}
