use serde::de::DeserializeOwned;
use serde_json::Map;
use vocabulary::{BotId, setting::Kind};

use super::{
    BotSettings, Entry, Keys, Secret, Source,
    layer::{Held, Layer},
    registry::Declared,
    secret,
};
use crate::BodyOptions;

/// Layers, weakest first.
pub(super) struct Stack<'a>(pub Vec<(Source, &'a Layer)>);

impl Stack<'_> {
    pub fn find(&self, key: &str) -> Option<(Source, &Held)> {
        self.0.iter().rev().find_map(|&(source, layer)| Some((source, layer.get(key)?)))
    }

    pub fn text(&self, key: &str) -> &str {
        self.0.iter().rev().find_map(|(_, layer)| layer.text(key)).unwrap_or_default()
    }

    /// The strongest secret that was given for the address now in force.
    pub fn secret(&self, key: &str) -> Option<&Secret> {
        let url = self.text(&secret::url_key(key));
        self.0
            .iter()
            .rev()
            .find_map(|(_, layer)| match layer.get(key)? {
                Held::Secret(secret) if secret.is_for(url) || secret.reveal().is_empty() => {
                    Some(secret)
                }
                _ => None,
            })
            .filter(|secret| !secret.reveal().is_empty())
    }

    pub fn of_bot(&self, bot: &BotId) -> BotSettings {
        BotSettings {
            rules: self.group(),
            hearing: self.group(),
            playback: self.group(),
            body: self.body(bot),
            noticing: self.group(),
            llm: self.group(),
            stt: self.group(),
            tts: self.group(),
            enricher: self.group(),
            keys: self.keys(),
        }
    }

    fn keys(&self) -> Keys {
        let given = self.0.iter().flat_map(|(_, layer)| layer.keys());
        Keys(given.filter_map(|key| Some((key, self.secret(key)?.clone()))).collect())
    }

    pub fn group<T: DeserializeOwned>(&self) -> T {
        let values = Map::from_iter(self.0.iter().flat_map(|(_, layer)| layer.plain()));
        serde_json::from_value(values.into()).expect("values are checked as they enter a layer")
    }

    /// A port cannot be shared, so one that is set for the whole station is the default bot's.
    fn body(&self, bot: &BotId) -> BodyOptions {
        let own =
            *bot == BotId::default() || matches!(self.find("BODY_PORT"), Some((Source::Bot, _)));
        let options: BodyOptions = self.group();
        if own { options } else { BodyOptions { port: String::new(), ..options } }
    }

    pub fn entry(&self, Declared { setting, scope }: &Declared) -> Entry {
        let found = self.find(setting.key);
        let value = match found {
            Some((_, Held::Plain(value))) => value.clone(),
            _ if self.secret(setting.key).is_some() => secret::MASK.into(),
            _ => setting.default.clone(),
        };
        let (kind, range) = match setting.kind {
            Kind::Switch => ("switch", None),
            Kind::Whole(min, max) => ("whole", Some((min.into(), max.into()))),
            Kind::Number(min, max) => ("number", Some((min, max))),
            Kind::Text(_) => ("text", None),
            Kind::Secret => ("secret", None),
        };
        let (min, max) = range.unzip();
        let source = found.map_or(Source::Default, |(source, _)| source);
        let (key, default, help) = (setting.key, setting.default.clone(), setting.help);
        Entry { key, value, default, source, help, scope: *scope, kind, min, max }
    }
}
