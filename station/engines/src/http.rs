use std::{sync::OnceLock, time::Duration};

use reqwest::{Client, ClientBuilder, redirect::Policy};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

/// How a server is reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// On this machine, where a proxy could not reach it and should not see the traffic.
    Loopback,
    /// Through the system's proxy, if it has one.
    Network,
}

impl Route {
    pub fn to(url: &Url) -> Self {
        let local = match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            None => false,
        };
        if local { Self::Loopback } else { Self::Network }
    }

    pub fn client(self) -> ClientBuilder {
        // This fails only when a provider is already installed.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder()
            .user_agent(concat!("station/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true);
        match self {
            Self::Loopback => builder.no_proxy(),
            Self::Network => builder,
        }
    }

    /// A shared client that follows no redirect to another origin, where neither a key nor a
    /// conversation may go.
    pub fn confined_client(self) -> reqwest::Result<&'static Client> {
        static CLIENTS: [OnceLock<Client>; 2] = [const { OnceLock::new() }; 2];
        let shared = &CLIENTS[self as usize];
        if let Some(client) = shared.get() {
            return Ok(client);
        }
        let same_origin = Policy::custom(|attempt| {
            let visited = attempt.previous();
            let stays = visited.iter().all(|url| url.origin() == attempt.url().origin());
            if stays && visited.len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
        });
        let client = self.client().redirect(same_origin).build()?;
        Ok(shared.get_or_init(|| client))
    }
}

/// The address without the parts that can hold credentials.
pub fn printable(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_bypasses_the_proxy() {
        for (url, route) in [
            ("http://LOCALHOST:11434/v1", Route::Loopback),
            ("http://127.0.0.2", Route::Loopback),
            ("http://[::1]:8080", Route::Loopback),
            ("https://localhost.example.com", Route::Network),
            ("http://192.0.2.1", Route::Network),
        ] {
            assert_eq!(Route::to(&url.parse().unwrap()), route, "{url}");
        }
    }
}
