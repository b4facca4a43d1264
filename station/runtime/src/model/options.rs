//! The settings that choose engines.

use engines::{PiperVoice, Provider, RemoteRecognizer, Service};
use url::Url;
use vocabulary::{setting::Kind, settings};

use crate::settings::{BotSettings, Secret};

const URL: Kind = Kind::Text(check_url);

settings! {
    /// The language model.
    pub struct Llm {
        /// The base of an OpenAI-compatible API, such as http://127.0.0.1:11434/v1, or an address
        /// that ends in /messages for Anthropic's. When it is set, every turn goes there. Otherwise
        /// built-in commands and a small embedded model answer.
        "LLM_URL" url: String = String::new(), URL;
        /// The model's name at LLM_URL. For the embedded model: 135M, 360M, 1.7B, the path of a
        /// GGUF file, or none for the commands alone.
        "LLM_MODEL" model: String = String::new(), Kind::ANY_TEXT;
        /// A second server, which takes over when the one at LLM_URL fails.
        "LLM_FALLBACK_URL" fallback_url: String = String::new(), URL;
        /// The model's name at LLM_FALLBACK_URL. With no such URL, the embedded model that takes
        /// over: 135M, 360M, 1.7B, a path, or none for the commands alone.
        "LLM_FALLBACK_MODEL" fallback_model: String = String::new(), Kind::ANY_TEXT;
        /// How long a model, recogniser or voice may stay silent before its second takes over.
        "FALLBACK_AFTER_MS" fallback_after_ms: u32 = 6000, Kind::Whole(100, 600_000);
    }
}

settings! {
    /// The recogniser.
    pub struct Stt {
        /// The base of an OpenAI-compatible API that transcribes, or another station's address with
        /// /v1. Otherwise the built-in recogniser is used, which knows only English.
        "STT_URL" url: String = String::new(), URL;
        /// The model's name at STT_URL.
        "STT_MODEL" model: String = String::new(), Kind::ANY_TEXT;
        /// The language spoken, as a code such as de or zh. With none, the server at STT_URL decides.
        "STT_LANGUAGE" language: String = String::new(), Kind::Text(check_language);
        /// Let the built-in recogniser take over when STT_URL fails, unless STT_LANGUAGE names a
        /// language other than English.
        "STT_FALLBACK" fallback: bool = true, Kind::Switch;
    }
}

settings! {
    /// The voice.
    pub struct Tts {
        /// The base of an OpenAI-compatible API that speaks. Otherwise Piper speaks.
        "TTS_URL" url: String = String::new(), URL;
        /// The model's name at TTS_URL.
        "TTS_MODEL" model: String = String::new(), Kind::ANY_TEXT;
        /// The voice's name at TTS_URL. For Piper: a name such as en_GB-cori-high, or the path of
        /// an .onnx file.
        "TTS_VOICE" voice: String = String::new(), Kind::ANY_TEXT;
        /// Let the built-in voice take over when the chosen one fails, or is still being fetched.
        "TTS_FALLBACK" fallback: bool = true, Kind::Switch;
    }
}

settings! {
    /// The model that is given audio to describe.
    pub struct Enricher {
        /// The base of an OpenAI-compatible API with a chat model that takes audio.
        "PERCEPTION_ENRICH_URL" url: String = String::new(), URL;
        /// The model's name at PERCEPTION_ENRICH_URL.
        "PERCEPTION_ENRICH_MODEL" model: String = String::new(), Kind::ANY_TEXT;
    }
}

impl BotSettings {
    /// The server that is given this job, if there is one.
    pub fn provider(&self, service: Service) -> Option<Provider> {
        let (url, model) = match service {
            Service::Llm => (&self.llm.url, &self.llm.model),
            Service::LlmFallback if self.llm.url.is_empty() => return None,
            Service::LlmFallback => (&self.llm.fallback_url, &self.llm.fallback_model),
            Service::Stt => (&self.stt.url, &self.stt.model),
            Service::Tts => (&self.tts.url, &self.tts.model),
            Service::Enricher => (&self.enricher.url, &self.enricher.model),
        };
        let key = self.keys.get(service).map(Secret::reveal);
        (!url.is_empty()).then(|| Provider::new(service, url, model, key))
    }
}

impl Llm {
    /// The name of the embedded model, if one answers or stands by.
    pub fn embedded(&self) -> Option<&str> {
        let name = match self.url.is_empty() {
            true => &self.model,
            false if self.fallback_url.is_empty() && self.has_second() => &self.fallback_model,
            false => return None,
        };
        (!name.eq_ignore_ascii_case("none")).then_some(name)
    }

    pub(super) fn has_second(&self) -> bool {
        !self.fallback_url.is_empty() || !self.fallback_model.is_empty()
    }
}

impl Stt {
    pub fn recognizer(&self, provider: Provider) -> RemoteRecognizer {
        RemoteRecognizer { provider, language: self.language.to_lowercase() }
    }

    pub fn may_be_english(&self) -> bool {
        self.language.is_empty() || self.language.eq_ignore_ascii_case("en")
    }
}

impl Tts {
    /// `None` if a server speaks.
    pub fn piper(&self) -> Option<PiperVoice> {
        self.url.is_empty().then(|| PiperVoice::named(&self.voice))
    }
}

fn check_language(text: &str) -> Result<(), String> {
    let code = matches!(text.len(), 0 | 2 | 3) && text.bytes().all(|c| c.is_ascii_alphabetic());
    if code { Ok(()) } else { Err("a code such as en, de or zh".into()) }
}

pub(crate) fn check_url(text: &str) -> Result<(), String> {
    match Url::parse(text) {
        _ if text.is_empty() => Ok(()),
        Ok(url) if url.password().is_some() || !url.username().is_empty() || has_key(&url) => {
            Err("an address with no password or key in it: a key is given apart".into())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        _ => Err("an address such as http://127.0.0.1:11434/v1".into()),
    }
}

fn has_key(url: &Url) -> bool {
    let secret = |name: &str| ["key", "token", "secret"].iter().any(|word| name.contains(word));
    url.query_pairs().any(|(name, _)| secret(&name.to_lowercase()))
}
