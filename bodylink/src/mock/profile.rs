use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::IntoDeserializer};
use serde_json::{Map, Value, json};
use vocabulary::{BotId, parse_toml};

use crate::{
    BusKind, Guard, JointSpec, Profile, Step,
    profile::DESK,
    protocol::{Hello, PeerRole, Tool},
};

const BUILT_IN: [(&str, &str); 3] = [
    ("desk", DESK),
    ("rover", include_str!("../../profiles/rover.toml")),
    ("aircraft", include_str!("../../profiles/aircraft.toml")),
];

/// A whole profile file: a body, and what a mock of it reports and accepts.
#[derive(Clone, Debug)]
pub struct MockProfile {
    pub body: Profile,
    state: BTreeMap<String, Start>,
    pub(super) rest: Map<String, Value>,
    tools: BTreeMap<String, MockTool>,
    guards: Vec<Guard>,
}

/// Lists the fields of [`Profile`], because `serde(flatten)` loses the line and key of an error.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProfileFile {
    #[serde(deserialize_with = "deserialize_driver")]
    driver: Option<BusKind>,
    baud: Option<u32>,
    joints: BTreeMap<String, JointSpec>,
    gestures: BTreeMap<String, Vec<Step>>,
    state: BTreeMap<String, Start>,
    rest: Map<String, Value>,
    tools: BTreeMap<String, MockTool>,
    guards: Vec<Guard>,
}

/// Accepts the driver's name in any case.
fn deserialize_driver<'de, D: Deserializer<'de>>(input: D) -> Result<Option<BusKind>, D::Error> {
    let name = String::deserialize(input)?.trim().to_lowercase();
    BusKind::deserialize(name.into_deserializer()).map(Some)
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum Start {
    Drifting { value: f64, drift: f64 },
    Steady(Value),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct MockTool {
    description: String,
    #[serde(default)]
    moves: bool,
    /// A JSON Schema for each. An argument sets the value of the same name.
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(default)]
    sets: Map<String, Value>,
}

impl MockProfile {
    pub fn built_in(name: &str) -> Option<&'static str> {
        super::named(&BUILT_IN, name)
    }

    pub fn parse(toml: &str) -> Result<Self, String> {
        let ProfileFile { driver, baud, joints, gestures, state, rest, tools, guards } =
            parse_toml(toml)?;
        let body = Profile { driver, baud, joints, gestures }.with_default_gestures();
        let profile = Self { body, state, rest, tools, guards };
        if profile.body.joints.is_empty() && profile.state.is_empty() && profile.tools.is_empty() {
            return Err("it has no joints, state or tools".into());
        }
        profile.body.check()?;
        profile.hello(BotId::default(), "mock".into()).check()?;
        match profile.rest.keys().find(|key| !profile.state.contains_key(*key)) {
            Some(key) => Err(format!("{key} is in [rest], but not in [state]")),
            None => Ok(profile),
        }
    }

    pub fn hello(&self, bot: BotId, id: String) -> Hello {
        let tool = |(name, tool): (&String, &MockTool)| {
            let required =
                tool.arguments.iter().filter(|(_, schema)| schema.get("default").is_none());
            let required = Vec::from_iter(required.map(|(name, _)| name));
            let parameters =
                json!({"type": "object", "properties": tool.arguments, "required": required});
            Tool {
                name: name.clone(),
                description: tool.description.clone(),
                parameters,
                moves: tool.moves,
            }
        };
        let roles =
            match (self.body.joints.is_empty(), self.rest.is_empty() && self.guards.is_empty()) {
                (false, _) => vec![PeerRole::Body, PeerRole::Face],
                (true, false) => vec![PeerRole::Body],
                (true, true) => vec![PeerRole::Adapter],
            };
        let Profile { joints, gestures, .. } = self.body.clone();
        let (tools, guards) = (self.tools.iter().map(tool).collect(), self.guards.clone());
        Hello { bot: Some(bot), id, roles, joints, gestures, tools, guards }
    }

    pub(super) fn starting_values(&self) -> Map<String, Value> {
        let value = |start: &Start| match start {
            Start::Drifting { value, .. } => json!(value),
            Start::Steady(value) => value.clone(),
        };
        self.state.iter().map(|(key, start)| (key.clone(), value(start))).collect()
    }

    pub(super) fn drift(&self, key: &str) -> Option<f64> {
        match self.state.get(key)? {
            Start::Drifting { drift, .. } => Some(*drift),
            Start::Steady(_) => None,
        }
    }

    /// The values that a call sets.
    pub(super) fn call(&self, name: &str, arguments: &Value) -> Result<Map<String, Value>, String> {
        let tool = self.tools.get(name).ok_or(format!("there is no command named {name}"))?;
        let mut given = arguments.as_object().into_iter().flat_map(Map::keys);
        if let Some(key) = given.find(|key| !tool.arguments.contains_key(*key)) {
            return Err(format!("{name} has no argument named {key}"));
        }
        let mut changes = tool.sets.clone();
        for (key, schema) in &tool.arguments {
            let value =
                arguments.get(key).or(schema.get("default")).filter(|value| fits(value, schema));
            changes.insert(key.clone(), value.ok_or(format!("{key} must fit {schema}"))?.clone());
        }
        Ok(changes)
    }
}

/// The part of JSON Schema that a single value needs.
fn fits(value: &Value, schema: &Value) -> bool {
    let typed = match schema["type"].as_str() {
        Some("number") => value.is_number(),
        Some("integer") => value.is_i64(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        _ => true,
    };
    typed
        && schema["enum"].as_array().is_none_or(|allowed| allowed.contains(value))
        && schema["minimum"].as_f64().is_none_or(|least| value.as_f64() >= Some(least))
        && schema["maximum"].as_f64().is_none_or(|most| value.as_f64() <= Some(most))
}
