//! Captures, and the takes that they are saved as.

use axum::{
    Extension, Json,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use runtime::{
    CaptureState, Error, Station,
    takes::{Comparison, Phrase, Take, TakeName, Takes, Trial},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, Time};

use super::{inject::spoken, perception::AudioFile};
use crate::{
    detach::Disconnect,
    error::{Answer, ApiError},
    extract::{ForBot, Known, Named, Nothing, Params, Ready},
};

#[derive(Deserialize, IntoParams, ToSchema)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct WhichTake {
    name: TakeName,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct WhichFrame {
    name: TakeName,
    index: usize,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct SaveTake {
    name: TakeName,
    /// Up to ten minutes of the past. Without it: the last capture, or else half a minute.
    #[schema(minimum = 1, maximum = 600_000)]
    window_ms: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Correction {
    name: TakeName,
    /// Null removes it. An empty list says that nobody spoke.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    truth: Option<Vec<Phrase>>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct NamedTake {
    name: TakeName,
    #[serde(flatten)]
    take: Take,
}

#[derive(Serialize, ToSchema)]
pub(super) struct TakeList {
    takes: Vec<ListedTake>,
    /// Why each of the others cannot be read.
    unreadable: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ListedTake {
    name: TakeName,
    bot: BotId,
    started_at: Time,
    duration_ms: u32,
    utterances: usize,
    frames: usize,
    corrected: bool,
}

/// The capture that is recording, or else the last one.
#[utoipa::path(get, path = "/api/capture", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = CaptureState)),
    operation_id = "capture")]
pub(super) async fn capture(Known(bot): Known, _: Params<Nothing>) -> Answer<CaptureState> {
    Ok(Json(bot.capture().await?))
}

/// Starts recording audio and pictures, with replies suppressed. It stops after ten minutes.
#[utoipa::path(post, path = "/api/capture/start", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = CaptureState)),
    operation_id = "start_capture")]
pub(super) async fn start_capture(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<CaptureState> {
    Ok(Json(station.bot_or_new(&bot.unwrap_or_default())?.0.start_capture().await?))
}

/// Stops the capture, which `takes/save` then keeps.
#[utoipa::path(post, path = "/api/capture/stop", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = CaptureState)),
    operation_id = "stop_capture")]
pub(super) async fn stop_capture(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<CaptureState> {
    Ok(Json(station.bot(&bot.unwrap_or_default())?.stop_capture().await?))
}

/// The takes, of all bots unless one is named.
#[utoipa::path(get, path = "/api/perception/takes", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = TakeList)),
    operation_id = "list_takes")]
pub(super) async fn list_takes(
    Ready(station): Ready,
    Named(only): Named,
    _: Params<Nothing>,
) -> Answer<TakeList> {
    let list = move |takes: Takes| {
        let mut list = TakeList { takes: Vec::new(), unreadable: Vec::new() };
        for name in takes.names()? {
            match takes.load(&name) {
                Ok(take) if only.as_ref().is_some_and(|bot| *bot != take.bot) => {}
                Ok(Take { bot, started_at, duration_ms, heard, frames, truth, .. }) => {
                    let (utterances, frames, corrected) =
                        (heard.len(), frames.len(), truth.is_some());
                    list.takes.push(ListedTake {
                        name,
                        bot,
                        started_at,
                        duration_ms,
                        utterances,
                        frames,
                        corrected,
                    });
                }
                Err(why) => list.unreadable.push(why.to_string()),
            }
        }
        Ok(list)
    };
    with_takes(&station, list).await.map(Json)
}

/// Saves a capture or the recent past under a name. 409 if the name is taken.
#[utoipa::path(post, path = "/api/perception/takes/save", params(("bot" = Option<BotId>, Query)),
    request_body = SaveTake, responses((status = 200, body = NamedTake)),
    operation_id = "save_take")]
pub(super) async fn save_take(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, SaveTake { name, window_ms }): ForBot<SaveTake>,
) -> Answer<NamedTake> {
    let take =
        station.save_take(&station.bot(&bot.unwrap_or_default())?, name.clone(), window_ms).await?;
    Ok(Json(NamedTake { name, take }))
}

/// A take's transcript, snapshots and frames.
#[utoipa::path(get, path = "/api/perception/takes/load", params(WhichTake),
    responses((status = 200, body = NamedTake)),
    operation_id = "load_take")]
pub(super) async fn load_take(
    Ready(station): Ready,
    Params(WhichTake { name }): Params<WhichTake>,
) -> Answer<NamedTake> {
    with_takes(&station, |takes| Ok(NamedTake { take: takes.load(&name)?, name })).await.map(Json)
}

/// A take's audio.
#[utoipa::path(get, path = "/api/perception/takes/audio", params(WhichTake),
    responses((status = 200, body = AudioFile, content_type = "audio/wav")),
    operation_id = "take_audio")]
pub(super) async fn take_audio(
    Ready(station): Ready,
    Params(WhichTake { name }): Params<WhichTake>,
) -> Result<Response, ApiError> {
    let wav = with_takes(&station, move |takes| takes.wav(&name)).await?;
    Ok(([(CONTENT_TYPE, "audio/wav")], wav).into_response())
}

/// One of a take's frames.
#[utoipa::path(get, path = "/api/perception/takes/frame", params(WhichFrame),
    responses((status = 200, description = "A JPEG", content_type = "image/jpeg")),
    operation_id = "take_frame")]
pub(super) async fn take_frame(
    Ready(station): Ready,
    Params(WhichFrame { name, index }): Params<WhichFrame>,
) -> Result<Response, ApiError> {
    let jpeg = with_takes(&station, move |takes| takes.frame(&name, index)).await?;
    Ok(([(CONTENT_TYPE, "image/jpeg")], jpeg).into_response())
}

/// Hears a take again with other settings, and shows that beside what was heard at the time.
#[utoipa::path(post, path = "/api/perception/takes/replay", request_body = Trial,
    responses((status = 200, body = Comparison)),
    operation_id = "replay_take")]
pub(super) async fn replay_take(
    Ready(station): Ready,
    _: Params<Nothing>,
    Extension(disconnect): Extension<Disconnect>,
    ForBot(_, trial): ForBot<Trial>,
) -> Answer<Comparison> {
    let question = trial.question.map(spoken).transpose()?;
    Ok(Json(disconnect.cancel_with(station.replay_take(Trial { question, ..trial })).await??))
}

/// Sets what was really said in a take, which replays and sweeps are then scored against.
#[utoipa::path(post, path = "/api/perception/takes/correct", request_body = Correction,
    responses((status = 200, body = NamedTake)),
    operation_id = "correct_take")]
pub(super) async fn correct_take(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(_, Correction { name, truth }): ForBot<Correction>,
) -> Answer<NamedTake> {
    with_takes(&station, |takes| Ok(NamedTake { take: takes.correct(&name, truth)?, name }))
        .await
        .map(Json)
}

/// Deletes a take.
#[utoipa::path(post, path = "/api/perception/takes/delete", request_body = WhichTake,
    responses((status = 200, body = Object)),
    operation_id = "delete_take")]
pub(super) async fn delete_take(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(_, WhichTake { name }): ForBot<WhichTake>,
) -> Answer<serde_json::Value> {
    with_takes(&station, move |takes| takes.delete(&name)).await?;
    Ok(Json(serde_json::json!({"ok": true})))
}

async fn with_takes<T: Send + 'static>(
    station: &Station,
    work: impl FnOnce(Takes) -> Result<T, Error> + Send + 'static,
) -> Result<T, ApiError> {
    let takes = station.takes();
    Ok(tokio::task::spawn_blocking(|| work(takes)).await.map_err(ApiError::internal)??)
}
