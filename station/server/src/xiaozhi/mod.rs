//! Devices that run the xiaozhi-esp32 firmware.
//!
//! A `Session` speaks the protocol, with no clock and no I/O. [`converse`] joins it to a socket,
//! and to a bot as an ordinary audio peer and an ordinary link.

mod approval;
mod board;
mod body;
mod device_routes;
mod driver;
mod effect;
mod framing;
mod mcp;
mod microphone;
mod pending;
mod session;
mod speaker;
mod tool_class;
mod tools;

use axum::routing::{get, post};
use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::driver::{Guest, converse};
pub(crate) use self::{approval::check_awake, pending::Pending};
use crate::Server;

pub(crate) fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new()
        .routes(routes!(approval::xiaozhi_devices, approval::approve_xiaozhi))
        .routes(routes!(approval::forget_xiaozhi))
        .routes(routes!(device_routes::xiaozhi_ota))
        .routes(routes!(device_routes::xiaozhi_activate))
        .routes(routes!(device_routes::xiaozhi_socket))
        .routes(routes!(device_routes::xiaozhi_photo))
        // A device follows no redirect, and owners leave out the last slash.
        .route("/xiaozhi/ota", post(device_routes::xiaozhi_ota))
        .route("/xiaozhi/v1", get(device_routes::xiaozhi_socket))
}
