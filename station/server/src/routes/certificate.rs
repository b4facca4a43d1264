use std::sync::Arc;

use axum::{Extension, extract::State, http::header::CONTENT_TYPE, response::IntoResponse};

use crate::{Server, connection::Connection, error::ApiError, tls::Tls};

/// The root certificate, as DER, that makes a device trust HTTPS at the address in this request.
#[utoipa::path(get, path = "/certificate.crt",
    responses((status = 200, description = "A certificate", content_type = "application/x-x509-ca-cert")),
    operation_id = "get_certificate")]
pub(super) async fn get_certificate(
    State(server): State<Server>,
    Extension(connection): Extension<Arc<Connection>>,
) -> Result<impl IntoResponse, ApiError> {
    let Some(Tls::Generated(certificates)) = &server.tls else {
        let message = "the station generates a certificate only with --lan, and without --tls-cert";
        return Err(ApiError::not_found(message.into()));
    };
    let chain = certificates.get_chain(connection.local_address.ip()).await;
    let root = chain.map_err(ApiError::internal)?.root.to_vec();
    Ok(([(CONTENT_TYPE, "application/x-x509-ca-cert")], root))
}
