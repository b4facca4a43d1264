//! The station hears a home, moves motors and spends API credit. Programs on its own machine may
//! call it freely, and anyone else needs a token. A web page is not such a program, even though the
//! browser is.

mod proxy;
mod token_name;
mod tokens;

use std::{future::pending, sync::Arc};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    middleware::Next,
    response::Response,
};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::{Host, Url};
use vocabulary::BotId;

pub(crate) use self::{proxy::is_forwarded, tokens::Device};
use self::{proxy::is_proxied, tokens::LAST_USE_RESOLUTION};
pub use self::{
    token_name::TokenName,
    tokens::{Token, Tokens},
};
use crate::{Server, connection::Connection, error::ApiError};

pub(crate) const COOKIE: &str = "station_token";
const OPEN_PATHS: [&str; 5] = ["/", "/face", "/healthz", "/api/pair", "/certificate.crt"];

/// Who a request is from.
#[derive(Clone)]
pub(crate) struct Caller {
    /// For a device, the one bot that it may name.
    pub only: Option<BotId>,
    /// Ends its sockets and streams, when the station stops or its token is revoked.
    pub cut: CancellationToken,
    /// `None` if the request needed no token.
    token_id: Option<String>,
}

impl Caller {
    /// Runs a socket's `session` until it ends or is cut, and keeps the token's last use current.
    pub async fn run_session<T>(
        &self,
        tokens: &Tokens,
        session: impl Future<Output = T>,
    ) -> Option<T> {
        let record_uses = async {
            while let Some(id) = &self.token_id {
                sleep(LAST_USE_RESOLUTION).await;
                tokens.record_use(id);
            }
            pending().await
        };
        tokio::select! {
            output = self.cut.run_until_cancelled(session) => output,
            never = record_uses => never,
        }
    }
}

pub(crate) async fn guard(
    State(server): State<Server>,
    Extension(connection): Extension<Arc<Connection>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (headers, path) = (request.headers(), request.uri().path());
    let token_reason = if !connection.peer_address.ip().to_canonical().is_loopback() {
        Some("a remote caller needs a token")
    } else if server.require_token {
        Some("with --require-token, every caller needs a token")
    } else if is_proxied(&connection, request.version(), headers).await {
        Some("a request from a reverse proxy, or in HTTP/1.0, needs a token")
    } else {
        None
    };
    refuse_other_sites(headers, token_reason.is_none())?;

    // The xiaozhi routes check their own tokens, from local callers too.
    let open =
        OPEN_PATHS.contains(&path) || path.starts_with("/assets/") || path.starts_with("/xiaozhi/");
    let caller = if let Some(reason) = token_reason.filter(|_| !open) {
        let text = presented(headers).ok_or_else(|| unauthorized(reason))?;
        let token = server
            .tokens
            .verify(text)
            .ok_or_else(|| unauthorized("this token is unknown or revoked"))?;
        let for_peers =
            ["/ws/peer", "/api/webrtc/offer"].contains(&path) || path.starts_with("/ws/audio/");
        if token.bot.is_some() && !for_peers || token.device.is_some() {
            return Err(forbidden(
                "a device token is only for connecting to its bot: use the admin token",
            ));
        }
        let cut = server.tokens.cut(&token, &server.stopping);
        Caller { cut, only: token.bot, token_id: Some(token.id) }
    } else {
        Caller { only: None, cut: server.stopping.clone(), token_id: None }
    };
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

fn unauthorized(why: &str) -> ApiError {
    let how = "run `station token` on the station's machine, and send it as Authorization: Bearer, \
        or give it to a command as --token";
    ApiError(StatusCode::UNAUTHORIZED, format!("{why}: {how}"))
}

pub(crate) fn forbidden(why: impl ToString) -> ApiError {
    ApiError(StatusCode::FORBIDDEN, why.to_string())
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub(crate) fn presented(headers: &HeaderMap) -> Option<&str> {
    let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let mut cookies = header(headers, "cookie").unwrap_or_default().split(';');
    let cookie =
        || cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='));
    bearer.map(|(_, token)| token.trim()).or_else(cookie)
}

/// A local caller's Host is checked too, since any site can point its own name at 127.0.0.1.
fn refuse_other_sites(headers: &HeaderMap, local: bool) -> Result<(), ApiError> {
    let host = header(headers, "host").unwrap_or("localhost");
    if local && !Url::parse(&format!("http://{host}")).is_ok_and(|url| is_loopback(&url)) {
        return Err(forbidden(format!("the Host {host:?} is foreign: use localhost or 127.0.0.1")));
    }
    let is_own = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, at)| at.eq_ignore_ascii_case(host))
    };
    if let Some(origin) = header(headers, "origin").filter(|origin| !is_own(origin)) {
        return Err(forbidden(format!(
            "the Origin {origin:?} is foreign: only the station's own may call"
        )));
    }
    // An audio or image tag sends no Origin. Following a link is harmless.
    let foreign = matches!(header(headers, "sec-fetch-site"), Some("cross-site" | "same-site"));
    if foreign && header(headers, "sec-fetch-dest") != Some("document") {
        return Err(forbidden("another site's page may not load this"));
    }
    Ok(())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
