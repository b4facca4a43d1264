//! Joins the settings that each part declares.

use std::sync::LazyLock;

use brain::Rules;
use engines::Models;
use monitoring::{Retention, health::Limits};
use perception::Hearing;
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{
    setting::{Kind, Setting},
    settings,
};

use crate::{
    BodyOptions, Llm, Noticing, Playback,
    model::{Enricher, Stt, Tts},
};

settings! {
    pub(super) struct Startup {
        /// Where models are kept. Files placed there are used as they are.
        "MODELS_DIR" models_dir: String = Models::default_dir().display().to_string(), Kind::ANY_TEXT;
    }
}

/// What a setting can be changed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// All bots, or one.
    Bot,
    /// Only the whole station.
    Station,
    /// Read once, from the environment or `station.toml`.
    Startup,
}

pub(super) struct Declared {
    pub setting: Setting,
    pub scope: Scope,
}

pub(super) static REGISTRY: LazyLock<Vec<Declared>> = LazyLock::new(|| {
    let key = |key| {
        let help = "An API key. It is sent only to the origin of the URL that it was given with.";
        vec![Setting { key, kind: Kind::Secret, default: "".into(), help }]
    };
    let groups = [
        (Scope::Bot, Llm::described()),
        (Scope::Bot, key("LLM_API_KEY")),
        (Scope::Bot, key("LLM_FALLBACK_API_KEY")),
        (Scope::Bot, Stt::described()),
        (Scope::Bot, key("STT_API_KEY")),
        (Scope::Bot, Tts::described()),
        (Scope::Bot, key("TTS_API_KEY")),
        (Scope::Bot, Playback::described()),
        (Scope::Bot, Rules::described()),
        (Scope::Bot, Hearing::described()),
        (Scope::Bot, BodyOptions::described()),
        (Scope::Bot, Noticing::described()),
        (Scope::Bot, Enricher::described()),
        (Scope::Bot, key("PERCEPTION_ENRICH_API_KEY")),
        (Scope::Station, Limits::described()),
        (Scope::Station, Retention::described()),
        (Scope::Startup, Startup::described()),
    ];
    let declare = |(scope, settings): (Scope, Vec<Setting>)| {
        settings.into_iter().map(move |setting| Declared { setting, scope })
    };
    groups.into_iter().flat_map(declare).collect()
});

/// The setting with this key, in any letter case.
pub(super) fn find(key: &str) -> Result<&'static Declared, String> {
    let found = REGISTRY.iter().find(|declared| declared.setting.key.eq_ignore_ascii_case(key));
    found.ok_or_else(|| {
        let key: String = key.chars().take(64).collect();
        let distance =
            |other: &&str| strsim::levenshtein(&other.to_uppercase(), &key.to_uppercase());
        let nearest = REGISTRY.iter().map(|declared| declared.setting.key).min_by_key(distance);
        format!("there is no setting named {key:?}: the nearest is {}", nearest.unwrap_or_default())
    })
}

impl Declared {
    /// Whether the console may change it, for one bot or for all.
    pub fn check_scope(&self, for_one_bot: bool) -> Result<(), String> {
        let key = self.setting.key;
        match self.scope {
            Scope::Startup => {
                Err(format!("{key} is read at start-up: set it in the environment or station.toml"))
            }
            Scope::Station if for_one_bot => {
                Err(format!("{key} is the same for all bots: leave out the bot"))
            }
            _ => Ok(()),
        }
    }
}
