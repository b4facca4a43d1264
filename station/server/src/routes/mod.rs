mod audio_socket;
mod body;
mod certificate;
mod config;
mod conversation;
mod events;
mod face;
mod health;
mod history;
mod incident;
mod inject;
mod memories;
mod pairing;
mod peer_socket;
mod perception;
mod ring;
pub(crate) mod socket;
mod status;
mod takes;
mod transcribe;
mod webrtc;

use axum::{
    http::{Method, StatusCode, Uri},
    routing::post,
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{Server, error::ApiError};

/// Second addresses of routes. A bot in the path moves to the query or the body.
pub(crate) const ALIASES: &[(&str, &str)] = &[
    ("/debug/say", "/api/brain/{bot}/debug/say"),
    ("/debug/hear", "/api/brain/{bot}/debug/hear"),
    ("/debug/event", "/api/brain/{bot}/debug/event"),
    ("/v1/audio/transcriptions", "/transcribe"),
];

pub(crate) fn all() -> OpenApiRouter<Server> {
    OpenApiRouter::new()
        .routes(routes!(status::health))
        .routes(routes!(status::bots))
        .routes(routes!(status::openapi))
        .routes(routes!(inject::say))
        .routes(routes!(inject::hear))
        .routes(routes!(inject::event))
        .routes(routes!(inject::hold))
        .routes(routes!(inject::think))
        .routes(routes!(inject::speak))
        .routes(routes!(inject::replay_turn))
        .routes(routes!(inject::end_session))
        .routes(routes!(conversation::conversation))
        .routes(routes!(conversation::listening))
        .routes(routes!(conversation::quiet, conversation::set_quiet))
        .routes(routes!(perception::feed))
        .routes(routes!(perception::clip))
        .routes(routes!(transcribe::transcribe))
        .routes(routes!(ring::speech))
        .routes(routes!(ring::snapshots))
        .routes(routes!(ring::summary))
        .routes(routes!(ring::summarize))
        .routes(routes!(ring::picture))
        .routes(routes!(memories::memories, memories::remember))
        .routes(routes!(memories::edit, memories::forget))
        .routes(routes!(memories::erase))
        .routes(routes!(memories::delete_bot))
        .routes(routes!(takes::capture))
        .routes(routes!(takes::start_capture))
        .routes(routes!(takes::stop_capture))
        .routes(routes!(takes::list_takes))
        .routes(routes!(takes::save_take))
        .routes(routes!(takes::load_take))
        .routes(routes!(takes::take_audio))
        .routes(routes!(takes::take_frame))
        .routes(routes!(takes::replay_take))
        .routes(routes!(takes::correct_take))
        .routes(routes!(takes::delete_take))
        .routes(routes!(face::face, face::set_face))
        .routes(routes!(face::film))
        .routes(routes!(face::face_say))
        .routes(routes!(face::frame))
        .routes(routes!(body::command))
        .routes(routes!(body::play))
        .routes(routes!(body::estop))
        .routes(routes!(body::recover))
        .routes(routes!(body::trim))
        .routes(routes!(body::state))
        .routes(routes!(body::holder))
        .routes(routes!(body::health_check))
        .routes(routes!(body::peer_command))
        .routes(routes!(events::events))
        .routes(routes!(events::stream))
        .routes(routes!(history::overview))
        .routes(routes!(history::requests))
        .routes(routes!(config::test_model))
        .routes(routes!(config::settings, config::configure))
        .routes(routes!(audio_socket::connect))
        .routes(routes!(peer_socket::connect_peer))
        .routes(routes!(webrtc::offer))
        .routes(routes!(pairing::pair))
        .routes(routes!(pairing::tokens, pairing::invite))
        .routes(routes!(pairing::rename_token, pairing::revoke))
        .routes(routes!(certificate::get_certificate))
        .merge(health::routes())
        .merge(incident::routes())
        .merge(crate::xiaozhi::routes())
        .route("/debug/say", post(inject::say))
        .route("/debug/hear", post(inject::hear))
        .route("/debug/event", post(inject::event))
        .route("/v1/audio/transcriptions", post(transcribe::transcribe))
}

pub(crate) async fn unknown(uri: Uri) -> ApiError {
    ApiError::not_found(format!("there is no {}: /api/openapi.json lists the routes", uri.path()))
}

pub(crate) async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let why = format!("{} does not take {method}: the Allow header says what it takes", uri.path());
    ApiError(StatusCode::METHOD_NOT_ALLOWED, why)
}
