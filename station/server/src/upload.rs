use std::collections::HashMap;

use axum::{
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request},
    http::header::CONTENT_TYPE,
};
use perception::audio;
use tokio::sync::Semaphore;

use crate::{Server, error::ApiError, room::Room};

const MAX_MIB: usize = 100;

/// Half an hour of audio takes 115 MB once decoded, so few files are worked on at once.
static DECODING: Semaphore = Semaphore::const_new(2);

/// An audio file, sent as the body or as the multipart field `file`.
pub(crate) struct Upload {
    pub samples: Vec<f32>,
    /// The other multipart fields.
    pub fields: HashMap<String, String>,
    /// To be kept as long as the samples are.
    pub room: Room,
}

impl FromRequest<Server> for Upload {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &Server) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let (mut file, file_room) = Room::read(&parts, body, MAX_MIB, "an audio file").await?;
        let mut fields = HashMap::new();
        let content_type = parts.headers.get(CONTENT_TYPE).map(|value| value.as_bytes());
        if content_type.is_some_and(|value| value.starts_with(b"multipart/")) {
            file = unpack(Request::from_parts(parts, Body::from(file)), &mut fields).await?;
        }
        if file.is_empty() {
            let how = "send an audio file with curl --data-binary @FILE or -F file=@FILE";
            return Err(ApiError::bad_request(format!("there is no audio: {how}")));
        }
        let _turn = DECODING.acquire().await;
        let decoded = tokio::task::spawn_blocking(|| audio::decode(file.into())).await;
        let samples = decoded.map_err(ApiError::internal)??;
        drop(file_room);
        Ok(Self { room: Room::take(size_of_val(&samples[..]))?, samples, fields })
    }
}

async fn unpack(
    mut request: Request,
    fields: &mut HashMap<String, String>,
) -> Result<Bytes, ApiError> {
    let bad = |why: String| ApiError::bad_request(format!("bad multipart body: {why}"));
    DefaultBodyLimit::disable().apply(&mut request);
    let mut form = Multipart::from_request(request, &()).await.map_err(|e| bad(e.body_text()))?;
    let mut file = Bytes::new();
    while let Some(field) = form.next_field().await.map_err(|e| bad(e.body_text()))? {
        let name = field.name().unwrap_or_default().to_string();
        let bytes = field.bytes().await.map_err(|e| bad(e.body_text()))?;
        if name == "file" {
            file = bytes;
        } else {
            fields.insert(name, String::from_utf8_lossy(&bytes).into());
        }
    }
    Ok(file)
}
