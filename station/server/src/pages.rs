//! The Studio and the face. They hold no data, and get it all from the API.

use std::{env, path::PathBuf};

use axum::{
    Router,
    extract::Path,
    http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    response::{IntoResponse, Response},
    routing::get,
};

use crate::{Server, error::ApiError};

const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; \
    media-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

pub(crate) fn routes() -> Router<Server> {
    let asset = async |Path(name): Path<String>| {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        // Their names change with their contents.
        page(&format!("assets/{}", if plain { &name } else { "" }), "max-age=31536000, immutable")
            .await
    };
    Router::new()
        .route("/", get(async || page("index.html", "no-cache").await))
        .route("/face", get(async || page("face.html", "no-cache").await))
        .route("/assets/{name}", get(asset))
}

/// `STUDIO_DIR` serves a folder in place of the embedded files, for work on the pages.
async fn page(path: &str, caching: &str) -> Result<Response, ApiError> {
    let bytes = match env::var_os("STUDIO_DIR") {
        Some(dir) => tokio::fs::read(PathBuf::from(dir).join(path)).await.ok(),
        None => studio_ui::file(path).map(Vec::from),
    };
    let bytes = bytes.ok_or_else(|| ApiError::not_found("there is no such file".into()))?;
    let mime = mime_guess::from_path(path).first_or_octet_stream();
    let headers = [
        (CONTENT_TYPE, mime.as_ref()),
        (CACHE_CONTROL, caching),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, bytes).into_response())
}
