//! A root certificate for one IP address, and the leaf certificates that it has signed.
//!
//! iOS lets a user trust only a CA certificate, and a CA key could sign for any site. So the root
//! signs ten years of consecutive leaves at once, and its key is never stored. Name constraints
//! would not do: RFC 5280 lets a client ignore those of a trust anchor.

use std::{net::IpAddr, time::Duration};

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256, date_time_ymd,
};
use ring::digest::{SHA256, digest};
use tokio_rustls::{
    TlsAcceptor,
    rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use x509_parser::parse_x509_certificate;

use super::{BoxError, create_acceptor};

const DAY: Duration = Duration::from_hours(24);
/// Apple refuses a leaf that is valid for more than 825 days.
const LEAF_VALIDITY_DAYS: u32 = 820;
/// Leaves overlap, so that each is already valid when it is first served.
const LEAF_INTERVAL_DAYS: u32 = 730;
const LEAF_COUNT: u32 = 5;
/// A leaf with less than this left is replaced by the next.
const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct Chain {
    /// The certificate that a user installs.
    pub(crate) root: CertificateDer<'static>,
    /// In order of expiry, and never empty.
    leaves: Vec<Leaf>,
}

pub(super) struct Leaf {
    pub acceptor: TlsAcceptor,
    renew_at: Timestamp,
}

impl Chain {
    /// Reads the output of [`generate_pem`].
    pub(super) fn from_pem(pem: &[u8]) -> Result<Self, BoxError> {
        let key = PrivateKeyDer::from_pem_slice(pem)?;
        let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?;
        let parts = certificates.split_first().filter(|(_, leaves)| !leaves.is_empty());
        let (root, leaves) = parts.ok_or("expected a root certificate and at least one leaf")?;
        let read_leaf = |leaf: &CertificateDer<'static>| -> Result<Leaf, BoxError> {
            let not_after = parse_x509_certificate(leaf)?.1.validity().not_after;
            Ok(Leaf {
                acceptor: create_acceptor(vec![leaf.clone()], key.clone_key())?,
                renew_at: Timestamp::from_second(not_after.timestamp())? - RENEWAL_MARGIN,
            })
        };
        Ok(Self {
            root: root.clone(),
            leaves: leaves.iter().map(read_leaf).collect::<Result<_, _>>()?,
        })
    }

    /// The root's SHA-256 fingerprint, in the notation of a phone's certificate viewer.
    pub fn format_fingerprint(&self) -> String {
        let hash = digest(&SHA256, &self.root);
        Vec::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02X}"))).join(" ")
    }

    /// The first leaf that is not due for renewal at `now`, or else the last.
    pub(super) fn select_leaf(&self, now: Timestamp) -> &Leaf {
        let index = self.leaves.partition_point(|leaf| leaf.renew_at <= now);
        &self.leaves[index.min(self.leaves.len() - 1)]
    }

    /// Whether the last leaf is due for renewal at `now`.
    pub(super) fn is_exhausted(&self, now: Timestamp) -> bool {
        self.select_leaf(now).renew_at <= now
    }
}

/// Returns a new root, its leaves for `address`, and the leaves' key.
pub(super) fn generate_pem(address: IpAddr, now: Timestamp) -> Result<String, BoxError> {
    // Backdated by a day, for a client whose clock is behind.
    let start = date_time_ymd(1970, 1, 1) + now.as_duration().unsigned_abs() - DAY;
    let create_parameters = |names: Vec<String>, start_day: u32, end_day: u32| {
        let mut parameters = CertificateParams::new(names)?;
        parameters.not_before = start + DAY * start_day;
        parameters.not_after = start + DAY * end_day;
        // The default is derived from the key, which the leaves share.
        parameters.serial_number = Some(getrandom::u64()?.into());
        Ok::<_, BoxError>(parameters)
    };
    let generate_key = || KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256);

    let last_day = (LEAF_COUNT - 1) * LEAF_INTERVAL_DAYS + LEAF_VALIDITY_DAYS;
    let mut root = create_parameters(Vec::new(), 0, last_day)?;
    // The random suffix distinguishes it from an earlier root for the same address.
    let root_name = format!("Station {address} ({:08x})", getrandom::u32()?);
    root.distinguished_name.push(DnType::CommonName, root_name);
    root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    root.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let root = CertifiedIssuer::self_signed(root, generate_key()?)?;

    let mut names = vec![address.to_string()];
    names.extend(address.is_loopback().then(|| "localhost".into()));
    let (leaf_key, mut pem) = (generate_key()?, root.pem());
    for start_day in (0..LEAF_COUNT).map(|index| index * LEAF_INTERVAL_DAYS) {
        let mut leaf = create_parameters(names.clone(), start_day, start_day + LEAF_VALIDITY_DAYS)?;
        leaf.distinguished_name.push(DnType::CommonName, address.to_string());
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        pem += &leaf.signed_by(&leaf_key, &root)?.pem();
    }
    Ok(pem + &leaf_key.serialize_pem())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tokio_rustls::rustls::{
        RootCertStore,
        client::{WebPkiServerVerifier, danger::ServerCertVerifier},
        pki_types::UnixTime,
    };

    use super::*;
    use crate::tls::create_crypto_provider;

    const CREATED_AT: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn generate_certificates() -> (String, Vec<CertificateDer<'static>>) {
        let pem = generate_pem([192, 168, 1, 5].into(), CREATED_AT).unwrap();
        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect();
        (pem, certificates)
    }

    /// The rules of <https://support.apple.com/103769>.
    #[test]
    fn every_leaf_meets_apples_requirements() {
        let (_, certificates) = generate_certificates();
        let mut serial_numbers = BTreeSet::new();
        for leaf in &certificates[1..] {
            let (_, leaf) = parse_x509_certificate(leaf).unwrap();
            let validity = leaf.validity();
            assert!((validity.not_after - validity.not_before).unwrap().whole_days() < 825);
            assert!(leaf.extended_key_usage().unwrap().unwrap().value.server_auth);
            assert!(leaf.subject_alternative_name().unwrap().is_some());
            let ecdsa_with_sha256 = "1.2.840.10045.4.3.2";
            assert_eq!(leaf.signature_algorithm.algorithm.to_id_string(), ecdsa_with_sha256);
            assert!(serial_numbers.insert(leaf.raw_serial_as_string()));
        }
    }

    #[test]
    fn the_only_stored_key_cannot_sign_certificates() {
        let (pem, certificates) = generate_certificates();
        let keys = Vec::from_iter(PrivateKeyDer::pem_slice_iter(pem.as_bytes()).flatten());
        assert_eq!(keys.len(), 1);
        for (index, certificate) in certificates.iter().enumerate() {
            let is_ca = parse_x509_certificate(certificate).unwrap().1.is_ca();
            let has_key = create_acceptor(vec![certificate.clone()], keys[0].clone_key()).is_ok();
            assert_eq!((is_ca, has_key), (index == 0, index != 0));
        }
    }

    #[test]
    fn one_root_verifies_the_served_leaf_for_ten_years_and_only_for_its_address() {
        let (pem, certificates) = generate_certificates();
        let (chain, mut roots) = (Chain::from_pem(pem.as_bytes()).unwrap(), RootCertStore::empty());
        roots.add(chain.root.clone()).unwrap();
        let verifier =
            WebPkiServerVerifier::builder_with_provider(roots.into(), create_crypto_provider());
        let verifier = verifier.build().unwrap();
        for day in (0..3660).step_by(20) {
            let now = CREATED_AT + DAY * day;
            let index = chain.leaves.element_offset(chain.select_leaf(now)).unwrap();
            let is_valid = |name: &str, time: Timestamp| {
                let time = UnixTime::since_unix_epoch(time.as_duration().unsigned_abs());
                let (leaf, name) = (&certificates[1 + index], name.try_into().unwrap());
                verifier.verify_server_cert(leaf, &[], &name, &[], time).is_ok()
            };
            assert!(
                is_valid("192.168.1.5", now) && is_valid("192.168.1.5", now + DAY * 29),
                "{day}"
            );
            assert!(!is_valid("192.168.1.1", now) && !chain.is_exhausted(now), "{day}");
        }
    }
}
