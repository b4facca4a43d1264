//! Scenarios: what happens to a bot, and what should come of it.

mod check;
mod expect;
mod file;
mod form;
mod in_process;
mod incident;
mod judge;
mod labels;
mod live;
mod model_server;
mod pattern;
mod report;
mod run;
mod script;
mod step;
mod suite;
mod target;

use std::collections::BTreeMap;

use brain::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_saphyr::{Location, Spanned};

pub(crate) use self::{
    expect::{Expect, Never},
    form::{Many, Short},
    labels::{is_decision, verdicts},
    live::Live,
    pattern::{Pattern, Words},
    run::Run,
    script::{Script, chat_events},
    step::{Call, Fail, Hear, Quiet, Reply, Step, Voice},
    suite::person,
};
pub use self::{
    file::{Loaded, load},
    form::Millis,
    incident::from_incident,
    report::{Failure, Outcome, Summary},
    suite::Suite,
    target::Target,
};

/// What happens to a bot, and what should come of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// What it shows, in a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) about: Option<String>,
    /// The bot's settings at the start.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, Value>")]
    pub(crate) settings: Changes,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) model: Model,
    /// What the scripted model answers when no `reply` step came first. Without it, the model waits
    /// for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reply: Option<Short<Reply>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) speech: Speech,
    /// How long the simulated voice takes over each letter. By default 60ms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) letter: Option<Millis>,
    /// Fail on any decision that no step expects.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) strict: bool,
    /// What must not happen at any time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) never: Option<Many<Short<Never>>>,
    #[schemars(with = "Vec<Step>")]
    pub(crate) steps: Vec<Spanned<Step>>,
}

pub(crate) type Changes = BTreeMap<String, Spanned<Value>>;

/// Who answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Model {
    /// The scenario's replies.
    #[default]
    Scripted,
    /// A live station's own model. In process, the built-in commands.
    Station,
}

/// What hears and speaks in process. A live station always uses its own engines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Speech {
    /// A voice that hums, and a recogniser that is told the words.
    #[default]
    Simulated,
    /// The built-in models. An `audio` step implies this.
    Real,
}

impl Scenario {
    pub fn schema() -> String {
        let schema = schemars::schema_for!(Self);
        serde_json::to_string_pretty(&schema).expect("a schema is JSON") + "\n"
    }

    /// Gives a setting one value throughout.
    fn pin(&mut self, key: &str, value: &Value) {
        let release =
            |changes: &mut Changes| changes.retain(|own, _| !own.eq_ignore_ascii_case(key));
        let mut left = Vec::from_iter(&mut self.steps);
        while let Some(step) = left.pop() {
            match &mut step.value {
                Step::Set(changes) => release(changes),
                Step::Repeat(repeat) => left.extend(&mut repeat.steps),
                _ => {}
            }
        }
        release(&mut self.settings);
        self.settings.insert(key.into(), unplaced(value.clone()));
    }

    pub fn to_yaml(&self) -> anyhow::Result<String> {
        let options = serde_saphyr::ser_options! {
            folded_wrap_chars: usize::MAX,
            compact_list_indent: false,
        };
        Ok(serde_saphyr::to_string_with_options(self, options)?)
    }
}

/// A part of a scenario that was not read from a file.
pub(crate) fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(value, Location::UNKNOWN, Location::UNKNOWN)
}

/// The settings that turn one set of rules into another.
pub(crate) fn changes_between(old: &Rules, new: &Rules) -> Changes {
    let (old, new) = (json!(old), json!(new));
    let changed = new.as_object().into_iter().flatten().filter(|(key, new)| old[key] != **new);
    changed.map(|(key, value)| (key.clone(), unplaced(value.clone()))).collect()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
