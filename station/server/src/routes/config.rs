use axum::Json;
use runtime::{
    Llm, Probed,
    settings::{Entry, Settings},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use vocabulary::BotId;

use crate::{
    error::Answer,
    extract::{ForBot, Named, Nothing, Params, Ready},
};

#[derive(Serialize, ToSchema)]
pub(super) struct Config {
    entries: Vec<Entry>,
    /// Why a mute that is in force has not been saved. The station keeps trying.
    #[serde(rename = "saveError", skip_serializing_if = "Option::is_none")]
    save_error: Option<String>,
}

impl Config {
    fn new(settings: &Settings, bot: Option<&BotId>) -> Self {
        Self { entries: settings.entries(bot), save_error: settings.get_save_error() }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) struct Candidate {
    #[schema(min_length = 1)]
    llm_url: String,
    #[serde(default)]
    llm_model: String,
    /// By default the bot's own key, if that is for the same origin.
    llm_api_key: Option<String>,
}

/// Every setting, for the station or for one bot.
#[utoipa::path(get, path = "/api/config", params(("bot" = Option<BotId>, Query)),
    responses((status = 200, body = Config)),
    operation_id = "settings")]
pub(super) async fn settings(
    Ready(station): Ready,
    Named(bot): Named,
    _: Params<Nothing>,
) -> Answer<Config> {
    bot.as_ref().map(|bot| station.bot(bot)).transpose()?;
    Ok(Json(Config::new(station.settings(), bot.as_ref())))
}

/// Applies and saves all of the changes, or none. With `bot` they are that bot's overrides, and
/// create it if it is new. Null resets a setting. A mute applies even if it cannot be saved.
#[utoipa::path(patch, path = "/api/config", params(("bot" = Option<BotId>, Query)),
    request_body = HashMap<String, Value>, responses((status = 200, body = Config)),
    operation_id = "configure")]
pub(super) async fn configure(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, changes): ForBot<Map<String, Value>>,
) -> Answer<Config> {
    station.configure(bot.as_ref(), changes).await?;
    Ok(Json(Config::new(station.settings(), bot.as_ref())))
}

/// Asks a model to say hello, and saves nothing. 502 with the reason if it does not.
#[utoipa::path(post, path = "/api/config/test-model", params(("bot" = Option<BotId>, Query)),
    request_body = Candidate, responses((status = 200, body = Probed)),
    operation_id = "test_model")]
pub(super) async fn test_model(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Candidate { llm_url, llm_model, llm_api_key }): ForBot<Candidate>,
) -> Answer<Probed> {
    let settings = station.settings().of_bot(&bot.unwrap_or_default());
    let llm = Llm { url: llm_url, model: llm_model, ..Llm::default() };
    Ok(Json(llm.probe(llm_api_key.as_deref(), &settings).await?))
}
