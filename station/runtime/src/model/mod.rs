//! Which engines a bot thinks, hears and speaks with.

mod built_in;
mod commands;
mod fallback;
mod files;
mod loaded;
mod options;
mod piper;
mod probe;

use std::{collections::BTreeSet, sync::Arc};

use brain::Fault;
use engines::{
    Chat, Embedder, EngineError, Models, PiperVoice, Recognizer, RemoteChat, RemoteVoice, Service,
    Speech, Voice, Workers, fetch_all,
};

pub(crate) use self::options::check_url;
use self::{
    built_in::{BuiltIn, Embedded},
    fallback::Fallback,
    loaded::Loaded,
    piper::ChosenVoice,
};
pub use self::{
    options::{Enricher, Llm, Stt, Tts},
    probe::{Probed, greeting, probe},
};
use crate::{
    Notes,
    settings::{BotSettings, Settings},
};

/// Gives a bot its engines, whenever its settings change.
pub trait ModelChoice: Send + Sync {
    fn choose(&self, settings: &BotSettings, notes: &Notes) -> Arc<dyn Chat>;

    fn speech(&self, _: &BotSettings, built_in: &Speech, _: &Notes) -> Speech {
        built_in.clone()
    }

    /// The model that takes audio, if one is set.
    fn enricher(&self, settings: &BotSettings) -> Option<Arc<dyn Chat>> {
        remote_chat(settings, Service::Enricher)
    }

    /// With none, memories are found only by their own words.
    fn embedder(&self) -> Option<Embedder> {
        None
    }
}

/// The real choice: the servers that the settings name, or what is built in.
pub struct Chats {
    models: Models,
    workers: Workers,
    embedded: Loaded<Embedded>,
    voices: Loaded<ChosenVoice>,
    embedder: Embedder,
}

impl Chats {
    pub fn new(models: Models, workers: Workers) -> Self {
        let embedder = Embedder::new(models.clone(), workers.clone());
        Self { models, workers, embedded: Loaded::default(), voices: Loaded::default(), embedder }
    }

    fn built_in(&self, settings: &BotSettings) -> Arc<dyn Chat> {
        let embedded = |name: &str| {
            let (models, workers) = (self.models.clone(), self.workers.clone());
            let load = || Embedded::load(models, workers, name.into(), settings.rules.system());
            self.embedded.get_or_load(name, load)
        };
        Arc::new(BuiltIn(settings.llm.embedded().map(embedded)))
    }

    /// `None` for the built-in one.
    fn voice(&self, settings: &BotSettings) -> Option<Arc<dyn Voice>> {
        let name = &settings.tts.voice;
        if let Some(provider) = settings.provider(Service::Tts) {
            return Some(Arc::new(RemoteVoice { provider, name: name.clone() }));
        }
        let voice = settings.tts.piper().filter(|voice| *voice != PiperVoice::default())?;
        let load = || ChosenVoice::load(self.models.clone(), self.workers.clone(), voice);
        Some(self.voices.get_or_load(name, load))
    }
}

impl ModelChoice for Chats {
    fn choose(&self, settings: &BotSettings, notes: &Notes) -> Arc<dyn Chat> {
        let built_in = || self.built_in(settings);
        match remote_chat(settings, Service::Llm) {
            Some(first) if settings.llm.has_second() => {
                let second = remote_chat(settings, Service::LlmFallback).unwrap_or_else(built_in);
                Arc::new(Fallback::new(Fault::Llm, [first, second], settings, notes))
            }
            only => only.unwrap_or_else(built_in),
        }
    }

    fn speech(&self, settings: &BotSettings, built_in: &Speech, notes: &Notes) -> Speech {
        let (mut speech, BotSettings { stt, tts, .. }) = (built_in.clone(), settings);
        if let Some(provider) = settings.provider(Service::Stt) {
            let first: Arc<dyn Recognizer> = Arc::new(stt.recognizer(provider));
            speech.recognizer = match stt.fallback && stt.may_be_english() {
                true => {
                    Arc::new(Fallback::new(Fault::Stt, [first, speech.recognizer], settings, notes))
                }
                false => first,
            };
        }
        if let Some(first) = self.voice(settings) {
            speech.voice = match tts.fallback {
                true => Arc::new(Fallback::new(Fault::Tts, [first, speech.voice], settings, notes)),
                false => first,
            };
        }
        speech
    }

    fn embedder(&self) -> Option<Embedder> {
        Some(self.embedder.clone())
    }
}

fn remote_chat(settings: &BotSettings, service: Service) -> Option<Arc<dyn Chat>> {
    Some(Arc::new(RemoteChat(settings.provider(service)?)))
}

/// Fetches every model that these settings use, and says how it went for each.
pub async fn fetch_models(
    settings: &Settings,
    models: &Models,
    workers: &Workers,
) -> Vec<(String, Result<(), EngineError>)> {
    let bots = Vec::from_iter(settings.bots().iter().map(|bot| settings.of_bot(bot)));
    let voices = BTreeSet::from_iter(bots.iter().filter_map(|bot| bot.tts.piper()));
    let chats = BTreeSet::from_iter(bots.iter().filter_map(|bot| bot.llm.embedded()));
    fetch_all(models, workers, &Vec::from_iter(voices), &Vec::from_iter(chats)).await
}
