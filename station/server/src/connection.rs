//! Accepts connections, and serves HTTP/1 on each. `axum::serve` has no header timeout.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, extract::ConnectInfo, http::Request, serve::Listener};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::OnceCell,
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::tls::Tls;

/// The time limit for a request's whole header, from the connection or the previous response.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// The TCP connection of a request. Every request has an `Arc` of it as an extension.
pub(crate) struct Connection {
    pub local_address: SocketAddr,
    pub peer_address: SocketAddr,
    /// Whether a reverse proxy on this machine opened it. Computed on first use.
    pub is_from_proxy: OnceCell<bool>,
}

/// Returns once `stopping` is cancelled and the requests in progress have been answered.
pub(crate) async fn serve_connections(
    mut listener: TcpListener,
    tls: Option<Tls>,
    router: Router,
    stopping: CancellationToken,
) {
    let tasks = TaskTracker::new();
    // Axum's `accept` retries after an error, such as the open file limit.
    while let Some((stream, _)) =
        stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        tasks.spawn(serve_connection(stream, tls.clone(), router.clone(), stopping.clone()));
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

async fn serve_connection(
    stream: TcpStream,
    tls: Option<Tls>,
    router: Router,
    stopping: CancellationToken,
) -> io::Result<()> {
    // Nagle's algorithm would delay small audio frames.
    stream.set_nodelay(true).ok();
    let (local_address, peer_address) = (stream.local_addr()?, stream.peer_addr()?);
    let connection = Connection { local_address, peer_address, is_from_proxy: OnceCell::new() };
    match tls {
        Some(tls) => {
            let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept_stream(stream)).await??;
            serve_requests(stream, connection, router, stopping).await
        }
        None => serve_requests(stream, connection, router, stopping).await,
    }
}

async fn serve_requests(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    connection: Connection,
    router: Router,
    stopping: CancellationToken,
) -> io::Result<()> {
    let (connection, router) = (Arc::new(connection), TowerToHyperService::new(router));
    let service = service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(ConnectInfo(connection.peer_address));
        request.extensions_mut().insert(connection.clone());
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut serving = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        result = serving.as_mut() => return result.map_err(io::Error::other),
        () = stopping.cancelled() => serving.as_mut().graceful_shutdown(),
    }
    serving.await.map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        time::{Instant, pause},
    };
    use tokio_rustls::{
        TlsConnector,
        rustls::{ClientConfig, RootCertStore},
    };

    use super::*;
    use crate::tls::{Certificates, create_crypto_provider};

    async fn connect_to_new_server(tls: Option<Tls>) -> TcpStream {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve_connections(listener, tls, Router::new(), CancellationToken::new()));
        TcpStream::connect(address).await.unwrap()
    }

    /// Completes one request in real time, so that virtual time starts on an accepted connection.
    async fn assert_closed_after(mut stream: impl AsyncRead + AsyncWrite + Unpin, partial: &str) {
        let request = format!("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n{partial}");
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.read_u8().await.unwrap();
        pause();
        let deadline = Instant::now() + 10 * HEADER_TIMEOUT;
        // Short timeouts keep virtual time from reaching `deadline` while I/O is pending.
        while timeout(Duration::from_secs(1), stream.read_to_end(&mut Vec::new())).await.is_err() {
            assert!(Instant::now() < deadline, "the connection is still open");
        }
    }

    #[tokio::test]
    async fn a_partial_header_closes_an_http_connection() {
        assert_closed_after(connect_to_new_server(None).await, "GET / HTTP/1.1\r\nHo").await;
    }

    #[tokio::test]
    async fn an_idle_connection_is_closed() {
        assert_closed_after(connect_to_new_server(None).await, "").await;
    }

    #[tokio::test]
    async fn a_partial_header_closes_an_https_connection() {
        let directory = tempfile::tempdir().unwrap();
        let certificates = Certificates::new(directory.path());
        let mut roots = RootCertStore::empty();
        let chain = certificates.get_chain([127, 0, 0, 1].into()).await.unwrap();
        roots.add(chain.root.clone()).unwrap();
        let config = ClientConfig::builder_with_provider(create_crypto_provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let stream = connect_to_new_server(Some(Tls::Generated(certificates))).await;
        let connector = TlsConnector::from(Arc::new(config));
        let stream = connector.connect("localhost".try_into().unwrap(), stream).await.unwrap();
        assert_closed_after(stream, "GET / HTTP/1.1\r\nHo").await;
    }
}
