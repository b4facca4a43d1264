//! The ring and its summary.

use axum::{
    Json,
    extract::{Path, rejection::PathRejection},
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use memory::Snapshot;
use runtime::{Bot, Station, Summarized};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, Quote, Span, Time};

use super::inject::{Receipt, spoken};
use crate::{
    error::{Answer, ApiError},
    extract::{ForBot, Known, Nothing, Params, Ready, moment},
};

const MAX_WHO_CHARS: usize = 64;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Speech {
    #[schema(min_length = 1, max_length = 8000)]
    text: String,
    #[schema(max_length = 64)]
    who: Option<String>,
    /// Whether it was meant for the bot. It starts no turn either way.
    #[serde(default)]
    addressed: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Overheard {
    ok: bool,
    snapshot: Snapshot,
    #[serde(flatten)]
    receipt: Receipt,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Between {
    /// Epoch milliseconds, RFC 3339, or a time before now such as -15m.
    from: Option<String>,
    to: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Snapshots {
    snapshots: Vec<Snapshot>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = RingSummary)]
pub(super) struct Summary {
    /// The lines as one text.
    summary: String,
    lines: Vec<Quote>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SummaryRun {
    #[serde(flatten)]
    run: Summarized,
    #[serde(flatten)]
    summary: Summary,
}

/// Puts speech into the ring, as the recogniser does. It never reaches the brain.
#[utoipa::path(post, path = "/api/perception/debug/speech", params(("bot" = Option<BotId>, Query)),
    request_body = Speech, responses((status = 200, body = Overheard)),
    operation_id = "speech")]
pub(super) async fn speech(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Speech { text, who, addressed }): ForBot<Speech>,
) -> Answer<Overheard> {
    if who.as_ref().is_some_and(|who| who.chars().count() > MAX_WHO_CHARS) {
        return Err(ApiError::bad_request(format!("who may have {MAX_WHO_CHARS} characters")));
    }
    let (text, who) = (spoken(text)?, who.filter(|who| !who.trim().is_empty()));
    let (bot, created) = station.bot_or_new(&bot.unwrap_or_default())?;
    let snapshot = bot.overhear(text, who, addressed).await?;
    Ok(Json(Overheard {
        ok: true,
        snapshot,
        receipt: Receipt::new(&bot, created, &["ring"]).await?,
    }))
}

/// The ring, oldest first: the last 500 snapshots, within RETAIN_RING_HOURS.
#[utoipa::path(get, path = "/api/perception/snapshots", params(("bot" = Option<BotId>, Query), Between),
    responses((status = 200, body = Snapshots)),
    operation_id = "snapshots")]
pub(super) async fn snapshots(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Between { from, to }): Params<Between>,
) -> Answer<Snapshots> {
    let read = |text: Option<String>, otherwise| {
        text.map_or(Ok(Time(otherwise)), |text| moment(&text, station.clock().now()))
    };
    let span = Span { start: read(from, 0)?, end: read(to, i64::MAX)? };
    Ok(Json(Snapshots { snapshots: station.memory().snapshots(bot.id().clone(), span).await? }))
}

/// The rolling summary.
#[utoipa::path(get, path = "/api/perception/summary", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = Summary)),
    operation_id = "summary")]
pub(super) async fn summary(
    Ready(station): Ready,
    Known(bot): Known,
    _: Params<Nothing>,
) -> Answer<Summary> {
    Summary::of(&station, &bot).await.map(Json)
}

/// Runs the summarizer now.
#[utoipa::path(post, path = "/api/perception/summarize", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = SummaryRun)),
    operation_id = "summarize")]
pub(super) async fn summarize(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<SummaryRun> {
    let bot = station.bot(&bot.unwrap_or_default())?;
    let run = bot.summarize().await?;
    bot.recorded().await?;
    Ok(Json(SummaryRun { run, summary: Summary::of(&station, &bot).await? }))
}

/// A picture that is in the ring, or that a model was shown.
#[utoipa::path(get, path = "/api/perception/picture/{bot}/{takenAt}",
    params(("bot" = BotId, Path), ("takenAt" = i64, Path, description = "A frame's `startedAt`, or an event's `takenAt`")),
    responses((status = 200, description = "A JPEG", content_type = "image/jpeg")),
    operation_id = "picture")]
pub(super) async fn picture(
    Ready(station): Ready,
    Known(bot): Known,
    path: Result<Path<(String, i64)>, PathRejection>,
) -> Result<Response, ApiError> {
    let Path((_, at)) =
        path.map_err(|_| ApiError::bad_request("takenAt must be epoch milliseconds"))?;
    let jpeg = station.memory().picture(bot.id().clone(), Time(at)).await?.ok_or_else(|| {
        let why = "the last 100 are kept, for RETAIN_AUDIO_DAYS";
        ApiError::not_found(format!("{} has no picture from {at}: {why}", bot.id()))
    })?;
    Ok(([(CONTENT_TYPE, "image/jpeg")], jpeg).into_response())
}

impl Summary {
    async fn of(station: &Station, bot: &Bot) -> Result<Self, ApiError> {
        let lines = station.memory().lately(bot.id().clone()).await?.summary;
        let lines = Vec::from_iter(lines.into_iter().map(|line| line.quote));
        let summary = Vec::from_iter(lines.iter().map(|line| line.text.as_str())).join("\n");
        Ok(Self { summary, lines })
    }
}
