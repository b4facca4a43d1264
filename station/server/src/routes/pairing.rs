use std::io;

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::SET_COOKIE},
    response::IntoResponse,
};
use qrcode::{QrCode, render::svg};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use crate::{
    Server,
    access::{COOKIE, Token, TokenName, presented},
    error::{Answer, ApiError},
    extract::{ForBot, Id, Nothing, Params},
    tls::Secure,
};

/// The longest that browsers keep a cookie.
const COOKIE_SECONDS: u32 = 400 * 86_400;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pair {
    token: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenLabel {
    name: Option<TokenName>,
}

/// A token, without its secret.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grant {
    id: String,
    /// Null for the admin token.
    bot: Option<BotId>,
    name: Option<TokenName>,
    created_at: Time,
    /// Accurate to a minute. Null if no use has been recorded.
    last_used_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Grants {
    tokens: Vec<Grant>,
    /// Whether the station runs with `--lan`, which pairing needs.
    lan: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invitation {
    id: String,
    token: String,
    /// The link that pairs a phone.
    url: String,
    qr_svg: String,
}

impl From<Token> for Grant {
    fn from(Token { id, bot, name, created_at, last_used_at, .. }: Token) -> Self {
        Self { id, bot, name, created_at, last_used_at }
    }
}

/// Keeps a token in a cookie, since a browser's WebSockets cannot send it as a header.
///
/// A device token creates its bot, and does not replace a valid admin token. The answer is the token
/// in the cookie.
#[utoipa::path(post, path = "/api/pair", request_body = Pair, responses((status = 200, body = Grant)),
    operation_id = "pair")]
pub(super) async fn pair(
    State(server): State<Server>,
    secure: Option<Extension<Secure>>,
    headers: HeaderMap,
    ForBot(_, Pair { token }): ForBot<Pair>,
) -> Result<impl IntoResponse, ApiError> {
    let message = "this token is unknown or revoked: ask for a new one";
    let token = server.tokens.verify(token.trim());
    let token = token.ok_or_else(|| ApiError(StatusCode::UNAUTHORIZED, message.into()))?;
    if let (Some(bot), Ok(station)) = (&token.bot, server.station()) {
        station.bot_or_new(bot)?;
    }
    let current = presented(&headers).and_then(|text| server.tokens.verify(text));
    let token = current.filter(|it| it.bot.is_none() && token.bot.is_some()).unwrap_or(token);
    let secure = if secure.is_some() { "; Secure" } else { "" };
    let cookie = format!(
        "{COOKIE}={}; Path=/; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Strict{secure}",
        token.text()
    );
    Ok(([(SET_COOKIE, cookie)], Json(Grant::from(token))))
}

/// The tokens that remote callers can use.
#[utoipa::path(get, path = "/api/tokens", responses((status = 200, body = Grants)),
    operation_id = "tokens")]
pub(super) async fn tokens(State(server): State<Server>, _: Params<Nothing>) -> Answer<Grants> {
    let tokens = server.tokens.list().into_iter().map(Grant::from).collect();
    Ok(Json(Grants { tokens, lan: server.lan.is_some() }))
}

/// Makes a device token for one bot, and the QR code that pairs a phone with it.
#[utoipa::path(post, path = "/api/tokens", params(("bot" = Option<BotId>, Query)),
    request_body = TokenLabel, responses((status = 200, body = Invitation)),
    operation_id = "invite")]
pub(super) async fn invite(
    State(server): State<Server>,
    _: Params<Nothing>,
    ForBot(bot, TokenLabel { name }): ForBot<TokenLabel>,
) -> Answer<Invitation> {
    let unreachable =
        || runtime::Error::Refused("no phone can reach this station: start it with --lan".into());
    let base = server.lan.as_ref().ok_or_else(unreachable)?;
    let token =
        server.tokens.create(Some(bot.unwrap_or_default()), name).map_err(ApiError::internal)?;
    let url = token.link(base);
    let qr_svg = QrCode::new(&url).map_err(ApiError::internal)?.render::<svg::Color>().build();
    Ok(Json(Invitation { token: token.text(), id: token.id, url, qr_svg }))
}

/// Sets a token's name. Null removes it.
#[utoipa::path(patch, path = "/api/tokens/{id}", params(("id" = String, Path)),
    request_body = TokenLabel, responses((status = 200, body = Grant)),
    operation_id = "rename_token")]
pub(super) async fn rename_token(
    State(server): State<Server>,
    Id(id): Id<String>,
    ForBot(_, TokenLabel { name }): ForBot<TokenLabel>,
) -> Answer<Grant> {
    to_grant(&id, server.tokens.rename_token(&id, name))
}

/// Revokes a token, and hangs up on whoever is using it.
#[utoipa::path(delete, path = "/api/tokens/{id}", params(("id" = String, Path)),
    responses((status = 200, body = Grant)),
    operation_id = "revoke")]
pub(super) async fn revoke(State(server): State<Server>, Id(id): Id<String>) -> Answer<Grant> {
    to_grant(&id, server.tokens.revoke(&id))
}

fn to_grant(id: &str, token: io::Result<Option<Token>>) -> Answer<Grant> {
    let token = token.map_err(ApiError::internal)?;
    let unknown =
        || ApiError::not_found(format!("there is no token {id:?}: /api/tokens lists them"));
    Ok(Json(token.ok_or_else(unknown)?.into()))
}
