//! The recogniser as a service: on a station, or alone.

use std::time::Instant;

use axum::{
    Extension, Json, Router,
    http::HeaderMap,
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use runtime::Transcriber;
use serde::Serialize;
use serde_json::json;
use tokio::net::TcpListener;
use utoipa::ToSchema;

use super::perception::AudioFile;
use crate::{
    Server, access,
    connection::serve_connections,
    detach::Disconnect,
    error::ApiError,
    extract::{Known, Nothing, Params, Ready},
    upload::Upload,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transcription {
    text: String,
    confidence: f32,
    latency_ms: u32,
}

/// The words in an audio file, sent as the body or as the multipart field `file`. No bot hears it.
#[utoipa::path(post, path = "/transcribe",
    request_body(content = AudioFile, content_type = "application/octet-stream"),
    responses((status = 200, body = Transcription)),
    operation_id = "transcribe")]
pub(super) async fn transcribe(
    Ready(station): Ready,
    Known(bot): Known,
    _: Params<Nothing>,
    Extension(disconnect): Extension<Disconnect>,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response, ApiError> {
    let settings = station.settings().of_bot(bot.id());
    // Otherwise a station whose STT_URL is its own would ask itself without end.
    if headers.contains_key(engines::RELAY_HEADER) && !settings.stt.url.is_empty() {
        let why = "this station hears through its own STT_URL: point at that server instead";
        return Err(ApiError::bad_request(why));
    }
    disconnect.cancel_with(answer(&station.transcriber(&settings), upload)).await?
}

async fn answer(
    transcriber: &Transcriber,
    Upload { samples, fields, room: _room }: Upload,
) -> Result<Response, ApiError> {
    let format = fields.get("response_format").map_or("json", String::as_str);
    if !matches!(format, "json" | "text") {
        return Err(ApiError::bad_request("response_format must be json or text"));
    }
    let began = Instant::now();
    let heard = transcriber.transcribe(&samples).await?;
    let (text, confidence) = (heard.text, heard.confidence);
    let latency_ms = began.elapsed().as_millis() as u32;
    Ok(match format {
        "text" => text.into_response(),
        _ => Json(Transcription { text, confidence, latency_ms }).into_response(),
    })
}

impl Server {
    /// Serves only the transcription routes and `/healthz`, under a station's rules of access.
    pub async fn serve_recognizer(self, listener: TcpListener, transcriber: Transcriber) {
        let transcribe = post(async move |upload: Upload| answer(&transcriber, upload).await);
        let only = async || {
            ApiError::not_found("this is only a recogniser: POST audio to /transcribe".into())
        };
        let stopping = self.stopping.clone();
        let router = Router::new()
            .route("/transcribe", transcribe.clone())
            .route("/v1/audio/transcriptions", transcribe)
            .route("/healthz", get(async || Json(json!({"ok": true}))))
            .fallback(only)
            .method_not_allowed_fallback(super::wrong_method)
            .layer(middleware::from_fn_with_state(self.clone(), access::guard))
            .with_state(self);
        serve_connections(listener, None, router, stopping).await;
    }
}
