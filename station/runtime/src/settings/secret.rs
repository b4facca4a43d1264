use std::{collections::BTreeMap, fmt};

use engines::Service;
use url::Url;

/// What the console shows in a secret's place.
pub(super) const MASK: &str = "********";

/// An API key, and the one origin that it may be sent to. It can be neither serialized nor printed.
#[derive(Clone)]
pub struct Secret {
    text: String,
    pub(super) origin: Option<String>,
}

impl Secret {
    pub(super) fn new(text: String) -> Self {
        Self { text, origin: None }
    }

    pub fn reveal(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_for(&self, url: &str) -> bool {
        self.origin.is_some() && self.origin == origin_of(url)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// The API keys in force, by their settings' names. Each is for the address that is in force too.
#[derive(Clone, Debug, Default)]
pub struct Keys(pub(super) BTreeMap<&'static str, Secret>);

impl Keys {
    pub fn get(&self, service: Service) -> Option<&Secret> {
        self.0.get(&*format!("{}_API_KEY", service.prefix()))
    }
}

pub(super) fn origin_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

/// The setting that holds the address for a key.
pub(super) fn url_key(key: &str) -> String {
    key.replace("_API_KEY", "_URL")
}
