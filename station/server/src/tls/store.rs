//! The generated certificates in a data directory.

use std::{
    collections::HashMap,
    fs, io,
    net::{IpAddr, Ipv4Addr},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use runtime::{private_folder, sync_directory, write_file_durably};
use tokio::task::spawn_blocking;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use x509_parser::parse_x509_certificate;

use super::{
    BoxError,
    chain::{Chain, generate_pem},
};

/// One [`Chain`] for each address that the station is called at, created on first use. A new
/// address, such as a VPN's, therefore leaves the roots that phones have installed valid.
#[derive(Clone)]
pub struct Certificates {
    data_directory: PathBuf,
    cache: Arc<Mutex<HashMap<IpAddr, Arc<Chain>>>>,
}

impl Certificates {
    pub fn new(data_directory: &Path) -> Self {
        Self { data_directory: data_directory.into(), cache: Arc::default() }
    }

    /// Deletes the `certificate.pem` that version 0.1.0 generated, which Apple's devices refuse.
    /// Returns that path if it holds some other certificate, which must be the user's own.
    pub fn migrate_legacy_file(&self) -> Option<PathBuf> {
        let path = self.data_directory.join("certificate.pem");
        let certificate = CertificateDer::from_pem_file(&path).ok()?;
        let not_after = parse_x509_certificate(&certificate).ok()?.1.validity().not_after;
        if not_after.to_datetime().year() != 4096 {
            return Some(path);
        }
        fs::remove_file(path).ok();
        None
    }

    /// The chain for connections to the local `address`.
    pub async fn get_chain(&self, address: IpAddr) -> io::Result<Arc<Chain>> {
        let certificates = self.clone();
        let chain = spawn_blocking(move || certificates.get_chain_at(address, Timestamp::now()));
        chain.await?.map_err(io::Error::other)
    }

    fn get_chain_at(&self, address: IpAddr, now: Timestamp) -> Result<Arc<Chain>, BoxError> {
        let address = if address.is_loopback() { Ipv4Addr::LOCALHOST.into() } else { address };
        let path = self.data_directory.join(format!("certificates/{address}.pem"));
        let read_file = || Chain::from_pem(&fs::read(&path).ok()?).ok().map(Arc::new);
        let mut cache = self.cache.lock();
        let chain = match cache.get(&address).cloned().or_else(read_file) {
            Some(chain) if !chain.is_exhausted(now) => chain,
            _ => {
                let pem = generate_pem(address, now)?;
                // HTTPS must start on a full disk too.
                if let Err(error) = self.save_pem(&path, &pem) {
                    let path = path.display();
                    tracing::warn!("cannot save {path}, so it will change at a restart: {error}");
                }
                Arc::new(Chain::from_pem(pem.as_bytes())?)
            }
        };
        cache.insert(address, chain.clone());
        Ok(chain)
    }

    fn save_pem(&self, path: &Path, pem: &str) -> io::Result<()> {
        private_folder(&self.data_directory.join("certificates"))?;
        sync_directory(&self.data_directory)?;
        write_file_durably(path, pem.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use rcgen::{CertificateParams, KeyPair, date_time_ymd};

    use super::*;

    /// Uses a new store each time, as after a restart.
    fn get_root(directory: &Path, address: &str, year_count: i64) -> CertificateDer<'static> {
        let elapsed = SignedDuration::from_hours(year_count * 365 * 24);
        let now = Timestamp::constant(1_800_000_000, 0) + elapsed;
        let chain = Certificates::new(directory).get_chain_at(address.parse().unwrap(), now);
        chain.unwrap().root.clone()
    }

    #[test]
    fn a_root_is_kept_for_its_address_until_its_last_leaf_is_due() {
        let directory = tempfile::tempdir().unwrap();
        let root = get_root(directory.path(), "192.168.1.5", 0);
        assert_ne!(get_root(directory.path(), "10.8.0.2", 0), root);
        // A machine with no battery-backed clock starts in the past.
        for year_count in [0, 10, -50] {
            assert_eq!(get_root(directory.path(), "192.168.1.5", year_count), root);
        }
        assert_ne!(get_root(directory.path(), "192.168.1.5", 11), root);
    }

    #[test]
    fn a_corrupt_file_is_replaced() {
        let directory = tempfile::tempdir().unwrap();
        get_root(directory.path(), "10.0.0.2", 0);
        fs::write(directory.path().join("certificates/10.0.0.2.pem"), "-----BEGIN").unwrap();
        let root = get_root(directory.path(), "10.0.0.2", 0);
        assert_eq!(get_root(directory.path(), "10.0.0.2", 0), root);
    }

    #[test]
    fn a_chain_that_cannot_be_saved_is_served_from_memory() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("certificates"), "not a directory").unwrap();
        let certificates = Certificates::new(directory.path());
        let get_chain = || certificates.get_chain_at([10, 0, 0, 2].into(), Timestamp::now());
        assert_eq!(get_chain().unwrap().root, get_chain().unwrap().root);
    }

    #[test]
    fn only_the_generated_legacy_file_is_deleted() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("certificate.pem");
        for (expiry_year, is_kept) in [(4096, false), (2030, true)] {
            let mut parameters = CertificateParams::default();
            parameters.not_after = date_time_ymd(expiry_year, 1, 1);
            let certificate = parameters.self_signed(&KeyPair::generate().unwrap()).unwrap();
            fs::write(&path, certificate.pem()).unwrap();
            let own_path = Certificates::new(directory.path()).migrate_legacy_file();
            assert_eq!((own_path.is_some(), path.exists()), (is_kept, is_kept));
        }
    }
}
