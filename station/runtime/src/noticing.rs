use url::{Host, Url};
use vocabulary::{setting::Kind, settings};

use crate::Llm;

settings! {
    /// What a bot does with what goes on around it.
    pub struct Noticing {
        /// The microphone and the camera are ignored, so nothing is heard, seen or recorded.
        "PERCEPTION_MUTE" mute: bool = false, Kind::Switch;
        /// The most that a turn is told of memories, the summary and the ring. 0 tells it nothing.
        "PERCEPTION_GROUNDING_TOKENS" grounding_tokens: u32 = 500, Kind::Whole(0, 20_000);
        /// The model at LLM_URL writes the summary and notices memories, and so is sent all that
        /// is overheard. Otherwise sentences are picked out on this machine.
        "PERCEPTION_MODEL_SUMMARIES" model_summaries: bool = false, Kind::Switch;
        /// A model outside this machine and its private network may be given overheard speech, in
        /// a turn that a person addressed.
        "PERCEPTION_SHARE_OVERHEARD" share_overheard: bool = false, Kind::Switch;
        /// Clips of speech, addressed or not, go to PERCEPTION_ENRICH_URL to be described.
        "PERCEPTION_ENRICH_SPEECH" enrich_speech: bool = false, Kind::Switch;
        /// Clips with no words go to PERCEPTION_ENRICH_URL to be described.
        "PERCEPTION_ENRICH_SOUND" enrich_sound: bool = false, Kind::Switch;
        /// The clips that the enricher is sent are kept under debug/enrich in the data folder.
        "PERCEPTION_ENRICH_SAVE" enrich_save: bool = false, Kind::Switch;
    }
}

impl Noticing {
    /// Whether overheard speech may go to the model when nobody has addressed the bot.
    pub(crate) fn summarizes_with(&self, llm: &Llm) -> bool {
        self.model_summaries && !llm.url.is_empty()
    }

    /// Whether overheard speech may go to the model in a turn that a person addressed. The
    /// fallback gets the same request, so it counts too.
    pub(crate) fn shares_overheard_with(&self, llm: &Llm) -> bool {
        let is_allowed = |url: &&String| url.is_empty() || is_private_url(url);
        self.share_overheard || [&llm.url, &llm.fallback_url].iter().all(is_allowed)
    }
}

/// Whether the host of `url` is this machine or on a private network, going by its text alone.
fn is_private_url(url: &str) -> bool {
    const PRIVATE_SUFFIXES: [&str; 5] = [".localhost", ".local", ".internal", ".home.arpa", ".lan"];
    match Url::parse(url).ok().as_ref().and_then(Url::host) {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            !name.contains('.') || PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        }
        Some(Host::Ipv4(address)) => {
            // Overlay networks such as Tailscale use the shared address space of RFC 6598.
            let is_shared = matches!(address.octets(), [100, 64..=127, ..]);
            let is_own = address.is_loopback() || address.is_unspecified();
            is_own || address.is_private() || address.is_link_local() || is_shared
        }
        Some(Host::Ipv6(address)) => {
            address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local()
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_host_is_private() {
        for host in
            ["localhost", "127.0.0.1", "[::1]", "192.168.1.9", "nas", "NAS.local", "[fd00::1]"]
        {
            assert!(is_private_url(&format!("http://{host}:11434/v1")), "{host}");
        }
        for host in
            ["api.example.com", "203.0.113.7", "localhost.example.com", "localhost@a.example"]
        {
            assert!(!is_private_url(&format!("https://{host}/v1")), "{host}");
        }
    }
}
