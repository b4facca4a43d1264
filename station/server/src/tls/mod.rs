//! HTTPS, without which a phone gives a page no microphone.

mod chain;
mod store;

use std::{error::Error, io, path::Path, sync::Arc};

use jiff::Timestamp;
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, ServerConfig,
        crypto::{CryptoProvider, ring},
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
    server::TlsStream,
};

pub use self::store::Certificates;

type BoxError = Box<dyn Error + Send + Sync>;

/// Marks a request that came over TLS.
#[derive(Clone)]
pub(crate) struct Secure;

/// The source of the HTTPS listener's certificate.
#[derive(Clone)]
pub enum Tls {
    /// The user's own, for every address.
    Supplied(TlsAcceptor),
    Generated(Certificates),
}

impl Tls {
    /// Both files are PEM, and may be the same one.
    pub fn from_files(certificate_path: &Path, key_path: &Path) -> Result<Self, BoxError> {
        let chain = CertificateDer::pem_file_iter(certificate_path)?.collect::<Result<_, _>>()?;
        Ok(Self::Supplied(create_acceptor(chain, PrivateKeyDer::from_pem_file(key_path)?)?))
    }

    pub(crate) async fn accept_stream(
        &self,
        stream: TcpStream,
    ) -> io::Result<TlsStream<TcpStream>> {
        let acceptor = match self {
            Self::Supplied(acceptor) => acceptor.clone(),
            Self::Generated(certificates) => {
                let chain = certificates.get_chain(stream.local_addr()?.ip()).await?;
                chain.select_leaf(Timestamp::now()).acceptor.clone()
            }
        };
        acceptor.accept(stream).await
    }
}

fn create_acceptor(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<TlsAcceptor, rustls::Error> {
    let config = ServerConfig::builder_with_provider(create_crypto_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}

pub(crate) fn create_crypto_provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    Arc::new(ring::default_provider())
}
