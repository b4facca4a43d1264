//! The routes that a device calls.

use std::net::SocketAddr;

use axum::{
    Extension, Json,
    body::Body,
    extract::{
        ConnectInfo, FromRequest, Multipart, Request, State,
        ws::{Message, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    },
    http::{StatusCode, request::Parts},
    response::Response,
};
use runtime::Error;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};
use utoipa::IntoParams;

use super::driver::{Guest, converse};
use crate::{
    Server, Token,
    access::{Device, header, is_forwarded},
    error::{Answer, ApiError},
    extract::{Ready, read_body},
    routes::socket::{accept, send},
    tls::Secure,
};

const MAX_ID_CHARS: usize = 64;

#[derive(IntoParams)]
#[expect(dead_code, reason = "it only describes what `claimed` reads")]
#[into_params(parameter_in = Header)]
struct Ids {
    #[param(rename = "Device-Id", pattern = "^[A-Za-z0-9_.:-]{1,64}$")]
    device: String,
    #[param(rename = "Client-Id", pattern = "^[A-Za-z0-9_.:-]{1,64}$")]
    client: String,
}

/// A device asks at each boot where to connect. Until it is approved, it gets a code and no token.
#[utoipa::path(post, path = "/xiaozhi/ota/", responses((status = 200, body = Object)),
    params(Ids),
    operation_id = "xiaozhi_ota")]
pub(super) async fn xiaozhi_ota(
    State(server): State<Server>,
    Ready(station): Ready,
    Extension(ConnectInfo(address)): Extension<ConnectInfo<SocketAddr>>,
    parts: Parts,
    body: Body,
) -> Answer<Value> {
    let mut device = claimed(&parts)?;
    // A quote in the name of its Wi-Fi network makes a device send broken JSON.
    let about: Value =
        serde_json::from_slice(&read_body(&parts, body, 1, "the body").await?).unwrap_or_default();
    let board = about["board"]["name"].as_str().or(header(&parts.headers, "user-agent"));
    device.board = board.unwrap_or_default().chars().take(MAX_ID_CHARS).collect();

    let (now, token) = (station.clock().now(), token_of(&server, &device));
    let url = format!("{}/xiaozhi/v1/", own_address(&server, &parts).replacen("http", "ws", 1));
    let mut reply = json!({
        "websocket": {"url": url, "token": token.as_ref().map(Token::text).unwrap_or_default(), "version": 1},
        "server_time": {"timestamp": now, "timezone_offset": station.clock().local().offset().seconds() / 60},
    });
    if token.is_none() {
        let code = server.pending.add(now, device, address.ip().to_string());
        let code = code.map_err(ApiError::internal)?;
        // The challenge only makes the device poll: its answer uses a key that no station has.
        let message = format!("Approve {code} in Station");
        reply["activation"] = json!({"code": code, "message": message, "challenge": code});
    }
    Ok(Json(reply))
}

/// 202 while the device waits for approval, and 200 once it has it.
#[utoipa::path(post, path = "/xiaozhi/ota/activate",
    params(Ids),
    responses((status = 200, body = Object), (status = 202, body = Object)),
    operation_id = "xiaozhi_activate")]
pub(super) async fn xiaozhi_activate(
    State(server): State<Server>,
    parts: Parts,
) -> Result<(StatusCode, Json<Value>), ApiError> {
    let approved = token_of(&server, &claimed(&parts)?).is_some();
    let status = if approved { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, Json(json!({"approved": approved}))))
}

/// A WebSocket with the xiaozhi protocol, for an approved device.
#[utoipa::path(get, path = "/xiaozhi/v1/", responses((status = 101, description = "Connected")),
    operation_id = "xiaozhi_socket")]
pub(super) async fn xiaozhi_socket(
    State(server): State<Server>,
    Ready(station): Ready,
    parts: Parts,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let (token, device) = presented(&server, &parts)?;
    if !claimed(&parts)?.is(&device) {
        return Err(unapproved());
    }
    let (upgrade, cut) = (accept(upgrade)?, server.tokens.cut(&token, &server.stopping));
    let bot = station.bot_or_new(&token.bot.clone().unwrap_or_default())?.0;
    let vision_url = format!("{}/xiaozhi/vision", own_address(&server, &parts));
    let guest = Guest { id: device.device_id, vision_url, token: token.text() };
    Ok(upgrade.on_upgrade(async move |mut socket| {
        cut.run_until_cancelled(converse(&mut socket, station.clock(), &bot, guest)).await;
        send(&mut socket, Message::Close(None)).await;
    }))
}

/// Takes a JPEG of up to 1 MiB from a device's camera, as the form field `file`.
#[utoipa::path(post, path = "/xiaozhi/vision", responses((status = 200, body = Object)),
    operation_id = "xiaozhi_photo")]
pub(super) async fn xiaozhi_photo(
    State(server): State<Server>,
    Ready(station): Ready,
    parts: Parts,
    body: Body,
) -> Answer<Value> {
    let (token, device) = presented(&server, &parts)?;
    let form = read_body(&parts, body, 1, "a photo").await?;
    let jpeg = file_in(Request::from_parts(parts, form.into())).await;
    let jpeg = jpeg.filter(|jpeg| jpeg.starts_with(&[0xFF, 0xD8]));
    let jpeg = jpeg.ok_or_else(|| ApiError::bad_request("send a JPEG as the form field file"))?;
    let bot = station.bot(&token.bot.unwrap_or_default())?;
    if !bot.receive_frame(device.device_id, jpeg).await? {
        return Err(Error::Refused("the device is not connected: open /xiaozhi/v1/".into()).into());
    }
    Ok(Json(json!({"success": true})))
}

async fn file_in(request: Request) -> Option<Vec<u8>> {
    let mut form = Multipart::from_request(request, &()).await.ok()?;
    loop {
        let field = form.next_field().await.ok()??;
        if field.name() == Some("file") {
            return field.bytes().await.ok().map(Vec::from);
        }
    }
}

/// A header. A browser cannot set those on a WebSocket, and puts them in the query.
fn field(parts: &Parts, name: &str) -> Option<String> {
    let mut query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    let in_query = || query.find(|(key, _)| key == name).map(|(_, value)| value.into());
    header(&parts.headers, name).map(String::from).or_else(in_query)
}

fn claimed(parts: &Parts) -> Result<Device, ApiError> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.:".contains(c);
    let id = |name| {
        let id = field(parts, name).unwrap_or_default().to_lowercase();
        let valid = (1..=MAX_ID_CHARS).contains(&id.len()) && id.chars().all(plain);
        valid.then_some(id).ok_or_else(|| {
            ApiError::bad_request(format!(
                "the header {name} must be 1 to {MAX_ID_CHARS} letters, digits and _ - . :"
            ))
        })
    };
    Ok(Device { device_id: id("device-id")?, client_id: id("client-id")?, board: String::new() })
}

fn token_of(server: &Server, device: &Device) -> Option<Token> {
    let is_its = |token: &Token| token.device.as_ref().is_some_and(|known| known.is(device));
    server.tokens.all().into_iter().find(is_its)
}

fn presented(server: &Server, parts: &Parts) -> Result<(Token, Device), ApiError> {
    let text = field(parts, "authorization").unwrap_or_default();
    let token = server.tokens.verify(text.rsplit(' ').next().unwrap_or_default());
    token
        .and_then(|token| token.device.clone().map(|device| (token, device)))
        .ok_or_else(unapproved)
}

fn unapproved() -> ApiError {
    let how = "restart the device, and approve its code in the Studio";
    ApiError(StatusCode::UNAUTHORIZED, format!("this is not an approved device's token: {how}"))
}

/// The station as the caller reached it. The firmware leaves the port out of `Host`.
fn own_address(server: &Server, parts: &Parts) -> String {
    let host = header(&parts.headers, "host").unwrap_or("localhost");
    let tls = parts.extensions.get::<Secure>().is_some();
    let secure = tls || header(&parts.headers, "x-forwarded-proto") == Some("https");
    let port = match &server.lan {
        _ if host.contains(':') || is_forwarded(&parts.headers) => None,
        Some(base) if tls => Url::parse(base).ok().and_then(|base| base.port()),
        _ => server.http_port.get().copied(),
    };
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{host}{port}", if secure { "https" } else { "http" })
}
