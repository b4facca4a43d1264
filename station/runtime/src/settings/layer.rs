use std::collections::BTreeMap;

use serde_json::Value;
use vocabulary::setting::{Kind, Setting};

use super::{
    Secret, SettingsError,
    registry::{self, Declared, REGISTRY},
    secret::{MASK, origin_of, url_key},
};

const MAX_TEXT_CHARS: usize = 16_000;

/// The values from one source, each checked against its setting.
#[derive(Clone, Default)]
pub(super) struct Layer(pub BTreeMap<&'static str, Held>);

#[derive(Clone)]
pub(super) enum Held {
    Plain(Value),
    Secret(Secret),
}

impl Layer {
    pub fn from_values(values: BTreeMap<String, Value>) -> Result<Self, String> {
        let mut layer = Self::default();
        for (key, value) in values {
            let declared = registry::find(&key)?;
            if layer.get(declared.setting.key).is_some() {
                return Err(format!("{} is set twice", declared.setting.key));
            }
            layer.set(declared, value)?;
        }
        Ok(layer.bound(&Self::default()))
    }

    /// An empty variable counts as unset. A key may be for an address in the `file`.
    pub fn from_variables(
        variables: impl IntoIterator<Item = (String, String)>,
        file: &Self,
    ) -> Result<Self, SettingsError> {
        let mut layer = Self::default();
        for (name, text) in variables.into_iter().filter(|(_, text)| !text.trim().is_empty()) {
            if let Some(declared) = REGISTRY.iter().find(|declared| declared.setting.key == name) {
                let invalid = |error| SettingsError::Invalid(format!("the variable {error}"));
                layer.set(declared, text.into()).map_err(invalid)?;
            }
        }
        Ok(layer.bound(file))
    }

    fn bound(mut self, weaker: &Self) -> Self {
        for key in Vec::from_iter(self.keys()) {
            let url = url_key(key);
            let url = self.text(&url).or(weaker.text(&url)).unwrap_or_default().to_string();
            self.bind(key, &url);
        }
        self
    }

    /// Ties a secret to the origin of `url`. Returns false if it needs one and there is none.
    pub fn bind(&mut self, key: &str, url: &str) -> bool {
        let Some(Held::Secret(secret)) = self.0.get_mut(key) else { return true };
        secret.origin = origin_of(url);
        secret.origin.is_some() || secret.reveal().is_empty()
    }

    /// Null removes the value.
    pub fn set(&mut self, declared: &Declared, value: Value) -> Result<(), String> {
        let Setting { key, kind, .. } = declared.setting;
        match value {
            Value::Null => self.0.remove(key),
            value => {
                self.0.insert(key, read(kind, value).map_err(|right| format!("{key} {right}"))?)
            }
        };
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&Held> {
        self.0.get(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Held::Plain(value) => value.as_str(),
            Held::Secret(_) => None,
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    pub fn plain(&self) -> impl Iterator<Item = (String, Value)> {
        self.0.iter().filter_map(|(key, held)| match held {
            Held::Plain(value) => Some((key.to_string(), value.clone())),
            Held::Secret(_) => None,
        })
    }
}

/// Takes a value in its own type or as text. The error says what would be right.
fn read(kind: Kind, value: Value) -> Result<Held, String> {
    let text = match value {
        Value::String(text) => text.trim().to_string(),
        Value::Array(_) | Value::Object(_) => {
            return Err("takes one value, not a list or table".into());
        }
        other => other.to_string(),
    };
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(format!("takes at most {MAX_TEXT_CHARS} characters"));
    }
    let within = |min: f64, max: f64| text.parse().ok().filter(|n| (min..=max).contains(n));
    let value: Value = match kind {
        Kind::Switch => match text.to_lowercase().as_str() {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => return Err(format!("takes true, false, 1 or 0, not {text:?}")),
        },
        Kind::Whole(min, max) => match within(min.into(), max.into()) {
            Some(number) if number.fract() == 0.0 => (number as u32).into(),
            _ => return Err(format!("takes a whole number from {min} to {max}, not {text:?}")),
        },
        Kind::Number(min, max) => within(min, max)
            .ok_or_else(|| format!("takes a number from {min} to {max}, not {text:?}"))?
            .into(),
        Kind::Text(check) => {
            check(&text).map(|()| text).map_err(|right| format!("takes {right}"))?.into()
        }
        Kind::Secret if text == MASK => return Err("takes the key itself, not its mask".into()),
        Kind::Secret => return Ok(Held::Secret(Secret::new(text))),
    };
    Ok(Held::Plain(value))
}
