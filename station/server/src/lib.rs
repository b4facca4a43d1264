//! The station's HTTP and WebSocket interface.

mod access;
mod call;
mod connection;
mod detach;
mod error;
mod extract;
mod openapi;
mod pages;
mod room;
mod routes;
mod tls;
mod upload;
mod xiaozhi;

use std::{
    io,
    sync::{Arc, OnceLock},
};

use axum::{Extension, Router, middleware};
use engines::Models;
use runtime::Station;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use crate::{
    access::{Token, TokenName, Tokens},
    openapi::document,
    tls::{Certificates, Tls},
    xiaozhi::{Guest, converse},
};
use crate::{connection::serve_connections, error::ApiError};

/// Listens from the start, so that `/healthz` can report on the models while they load.
#[derive(Clone)]
pub struct Server {
    station: Arc<OnceLock<Station>>,
    models: Models,
    tokens: Tokens,
    /// Whether callers on this machine need a token too.
    require_token: bool,
    /// The HTTPS address, if the station listens beyond its own machine.
    lan: Option<String>,
    tls: Option<Tls>,
    http_port: Arc<OnceLock<u16>>,
    pending: xiaozhi::Pending,
    /// Ends the sockets and streams that would otherwise stay open for ever.
    stopping: CancellationToken,
}

/// The HTTPS configuration of a station that listens beyond its own machine.
pub struct Lan {
    /// The base URL, as a phone would type it.
    pub url: String,
    pub tls: Tls,
}

impl Server {
    pub fn new(models: Models, tokens: Tokens, require_token: bool, lan: Option<Lan>) -> Self {
        let (station, http_port, pending, stopping) = Default::default();
        let (lan, tls) = lan.map(|Lan { url, tls }| (url, tls)).unzip();
        Self { station, models, tokens, require_token, lan, tls, http_port, pending, stopping }
    }

    /// Opens the routes, which answer 503 until then.
    pub fn ready(&self, station: Station) {
        self.station.get_or_init(|| station);
    }

    /// Stops accepting requests. [`Self::serve`] returns when those under way have been answered.
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    pub async fn serve(self, listener: TcpListener) -> io::Result<()> {
        self.http_port.set(listener.local_addr()?.port()).ok();
        serve_connections(listener, None, self.clone().router(), self.stopping).await;
        Ok(())
    }

    /// Serves HTTPS with the [`Lan`] that was given to [`Self::new`].
    pub async fn serve_tls(self, listener: TcpListener) {
        let Some(tls) = self.tls.clone() else { return };
        let router = self.clone().router().layer(Extension(tls::Secure));
        serve_connections(listener, Some(tls), router, self.stopping).await;
    }

    fn router(self) -> Router {
        Router::from(routes::all())
            .merge(pages::routes())
            .fallback(routes::unknown)
            .method_not_allowed_fallback(routes::wrong_method)
            .layer(middleware::from_fn(detach::detach_writes))
            .layer(middleware::from_fn_with_state(self.clone(), access::guard))
            .with_state(self)
    }

    fn station(&self) -> Result<&Station, ApiError> {
        self.station.get().ok_or_else(|| {
            let progress = self.models.progress().unwrap_or_else(|| "loading the models".into());
            ApiError::unavailable(format!("the station is still starting: {progress}"))
        })
    }
}
