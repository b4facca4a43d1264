//! Makes writes independent of the client's connection.

use axum::{extract::Request, middleware::Next, response::Response};
use tokio_util::sync::CancellationToken;

use crate::error::ApiError;

/// Cancelled when the client disconnects before its response. A handler uses it to abandon work
/// that writes nothing, or that is a stream and so has no atomic result.
#[derive(Clone)]
pub(crate) struct Disconnect(CancellationToken);

impl Disconnect {
    /// Runs `work` until it completes or the client disconnects.
    pub async fn cancel_with<T>(&self, work: impl Future<Output = T>) -> Result<T, ApiError> {
        let output = self.0.run_until_cancelled(work).await;
        output.ok_or_else(|| ApiError::bad_request("the client disconnected"))
    }
}

/// Runs each request with an unsafe method in a task of its own. The server drops a request's
/// future when its client disconnects, which would stop a handler between two of its writes.
pub(crate) async fn detach_writes(mut request: Request, next: Next) -> Result<Response, ApiError> {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    let disconnected = CancellationToken::new();
    request.extensions_mut().insert(Disconnect(disconnected.clone()));
    let _cancel_on_drop = disconnected.drop_guard();
    tokio::spawn(next.run(request)).await.map_err(ApiError::internal)
}
