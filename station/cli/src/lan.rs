//! What `--lan` adds: every interface, HTTPS, and a QR code that pairs a phone.

use std::{
    io::{IsTerminal, stdout},
    net::Ipv4Addr,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use qrcode::{QrCode, render::unicode::Dense1x2};
use server::{Certificates, Lan, Tls, Tokens};
use tokio::net::TcpListener;
use vocabulary::BotId;

use crate::output::print;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Listen on every interface, and add HTTPS. Remote callers need a token.
    #[arg(long)]
    pub lan: bool,
    #[arg(long, default_value_t = 8443, requires = "lan")]
    https_port: u16,
    /// A PEM certificate chain, in place of the generated one.
    #[arg(long, value_name = "FILE", requires_all = ["lan", "tls_key"])]
    tls_cert: Option<PathBuf>,
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

/// The HTTPS side of `--lan`.
pub struct Https {
    pub listener: TcpListener,
    pub lan: Lan,
    pub announcement: Announcement,
}

/// What a user needs in order to connect another machine.
pub struct Announcement {
    url: String,
    /// That of the generated root certificate for the address in `url`.
    fingerprint: Option<String>,
}

impl Args {
    /// Returns `None` without `--lan`.
    pub async fn listen(&self, data_dir: &Path) -> anyhow::Result<Option<Https>> {
        if !self.lan {
            return Ok(None);
        }
        let (port, ip) =
            (self.https_port, local_ip_address::local_ip().unwrap_or(Ipv4Addr::LOCALHOST.into()));
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).await;
        let listener =
            listener.with_context(|| format!("cannot listen on port {port}: try --https-port"))?;
        let url = format!("https://{ip}:{}", listener.local_addr()?.port());
        let certificates = Certificates::new(data_dir);
        let own_path = self.tls_cert.clone().or_else(|| certificates.migrate_legacy_file());
        let (tls, fingerprint) = match own_path {
            Some(path) => (read_tls_files(&path, self.tls_key.as_ref().unwrap_or(&path))?, None),
            None => {
                let chain = certificates.get_chain(ip).await;
                let chain =
                    chain.with_context(|| format!("cannot generate a certificate for {ip}"))?;
                (Tls::Generated(certificates), Some(chain.format_fingerprint()))
            }
        };
        let announcement = Announcement { url: url.clone(), fingerprint };
        Ok(Some(Https { listener, lan: Lan { url, tls }, announcement }))
    }
}

fn read_tls_files(certificate_path: &Path, key_path: &Path) -> anyhow::Result<Tls> {
    Tls::from_files(certificate_path, key_path).map_err(|error| {
        let (certificate, key) = (certificate_path.display(), key_path.display());
        anyhow!("cannot serve HTTPS with {certificate} and the key in {key}: {error}")
    })
}

/// The HTTP listener, and its address as this machine would type it.
pub async fn listen(port: u16, lan: bool) -> anyhow::Result<(TcpListener, String)> {
    let interface = if lan { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
    let listener = TcpListener::bind((interface, port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {port}: try --port"))?;
    let address = format!("127.0.0.1:{}", listener.local_addr()?.port());
    Ok((listener, address))
}

/// A token is shown only on a terminal, never in a log.
pub fn invite(
    Announcement { url, fingerprint }: Announcement,
    tokens: &Tokens,
) -> anyhow::Result<()> {
    print(format!("Other machines reach it at {url}, with a token from `station token`."));
    if let Some(fingerprint) = fingerprint {
        print(format!("An iPhone first installs {url}/certificate.crt, whose SHA-256 is"));
        print(fingerprint);
    }
    if stdout().is_terminal() {
        let link = tokens.find_or_create(Some(BotId::default()), None)?.link(&url);
        let code = QrCode::new(&link)?;
        let code = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
        print(format!("Scan this to make a phone orbit's face:\n{code}\n{link}"));
    }
    Ok(())
}
