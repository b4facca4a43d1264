//! The one place where errors become statuses.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bodylink::Refusal;
use engines::EngineError;
use memory::StoreError;
use monitoring::JournalError;
use perception::audio::DecodeError;
use runtime::{Error, settings::SettingsError};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Answer<T> = Result<Json<T>, ApiError>;

#[derive(Debug)]
pub(crate) struct ApiError(pub StatusCode, pub String);

#[derive(Serialize, ToSchema)]
pub(crate) struct Problem {
    /// What is wrong, and what would be right.
    error: String,
}

impl ApiError {
    pub fn bad_request(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }

    pub fn not_found(message: String) -> Self {
        Self(StatusCode::NOT_FOUND, message)
    }

    pub fn too_large(message: String) -> Self {
        Self(StatusCode::PAYLOAD_TOO_LARGE, message)
    }

    pub fn unavailable(message: String) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn internal(message: impl ToString) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, message.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(Problem { error: self.1 })).into_response()
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::UnknownBot { .. } | Error::Missing(_) => StatusCode::NOT_FOUND,
            Error::TooManyBots => StatusCode::TOO_MANY_REQUESTS,
            Error::Remote(_) | Error::Engine(EngineError::Remote(_)) => StatusCode::BAD_GATEWAY,
            Error::Invalid(_) | Error::Body(Refusal::Invalid(_)) => StatusCode::BAD_REQUEST,
            Error::Unanswered(_) => StatusCode::GATEWAY_TIMEOUT,
            Error::Refused(_) | Error::Body(_) => StatusCode::CONFLICT,
            Error::Settings(SettingsError::Invalid(_)) => StatusCode::BAD_REQUEST,
            Error::Memory(StoreError::Invalid(_)) => StatusCode::BAD_REQUEST,
            Error::Memory(StoreError::Missing(_)) => StatusCode::NOT_FOUND,
            Error::Restarted
            | Error::Engine(_)
            | Error::Settings(_)
            | Error::Memory(_)
            | Error::Journal(_)
            | Error::IncompleteErasure(_)
            | Error::File { .. } => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<DecodeError> for ApiError {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::TooLong | DecodeError::TooDense => Self::too_large(error.to_string()),
            other => Self::bad_request(other),
        }
    }
}

impl From<JournalError> for ApiError {
    fn from(error: JournalError) -> Self {
        Self::internal(format!("the journal cannot be read: {error}"))
    }
}
