use axum::Json;
use brain::{Brain, Control, Conversation, Listening, QuietState};
use runtime::Injection;
use serde::Deserialize;
use utoipa::ToSchema;
use vocabulary::BotId;

use crate::{
    error::{Answer, ApiError},
    extract::{ForBot, Known, Nothing, Params, Ready},
};

const LONGEST_QUIET_MINUTES: f64 = 43_200.0;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SetQuiet {
    on: bool,
    /// Without it, quiet mode lasts until it is ended.
    #[schema(exclusive_minimum = 0, maximum = 43_200)]
    minutes: Option<f64>,
}

/// The mode, the window and the queue.
#[utoipa::path(get, path = "/api/brain/{bot}/conversation", params(("bot" = BotId, Path)),
    responses((status = 200, body = Conversation)),
    operation_id = "conversation")]
pub(super) async fn conversation(Known(bot): Known, _: Params<Nothing>) -> Answer<Conversation> {
    Ok(Json(bot.read(Brain::conversation).await?))
}

/// Whether speech would be taken as addressed now.
#[utoipa::path(get, path = "/api/brain/{bot}/listening", params(("bot" = BotId, Path)),
    responses((status = 200, body = Listening)),
    operation_id = "listening")]
pub(super) async fn listening(
    Ready(station): Ready,
    Known(bot): Known,
    _: Params<Nothing>,
) -> Answer<Listening> {
    if station.settings().of_bot(bot.id()).noticing.mute {
        return Ok(Json(Listening { listening: false, reason: "muted by PERCEPTION_MUTE".into() }));
    }
    Ok(Json(bot.read(Brain::listening).await?))
}

/// Whether quiet mode is on.
#[utoipa::path(get, path = "/api/brain/{bot}/quiet", params(("bot" = BotId, Path)),
    responses((status = 200, body = QuietState)),
    operation_id = "quiet")]
pub(super) async fn quiet(Known(bot): Known, _: Params<Nothing>) -> Answer<QuietState> {
    Ok(Json(bot.read(|brain, _| brain.quiet()).await?))
}

/// Turns quiet mode on or off.
#[utoipa::path(post, path = "/api/brain/{bot}/quiet", params(("bot" = BotId, Path)),
    request_body = SetQuiet, responses((status = 200, body = QuietState)),
    operation_id = "set_quiet")]
pub(super) async fn set_quiet(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, SetQuiet { on, minutes }): ForBot<SetQuiet>,
) -> Answer<QuietState> {
    if minutes.is_some_and(|minutes| minutes <= 0.0 || minutes > LONGEST_QUIET_MINUTES) {
        let right = format!("above 0 and at most {LONGEST_QUIET_MINUTES}, or left out");
        return Err(ApiError::bad_request(format!("minutes must be {right}")));
    }
    let (bot, _) = station.bot_or_new(&bot.unwrap_or_default())?;
    bot.inject(Injection::Control(Control::Quiet { on, minutes }), false).await?;
    bot.recorded().await?;
    Ok(Json(bot.read(|brain, _| brain.quiet()).await?))
}
