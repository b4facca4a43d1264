//! What a scenario can expect, and forbid.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Many, Millis, Pattern, Words, form::Shorthand, is_default, judge::Miss};

/// How far a joint may be from where it is expected.
const DEGREES: f64 = 1.0;

/// Events that must come, and a state that must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expect {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Pattern>,
    /// The very next verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Pattern>,
    /// A turn ends, having played these words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub says: Option<Words>,
    /// The model calls this tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Some of the tool's arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub with: Map<String, Value>,

    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("enum" = ["idle", "listening", "thinking", "speaking", "followup"]))]
    #[schemars(with = "Option<String>")]
    pub mode: Option<brain::Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet: Option<bool>,
    /// The expression that the face shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub face: Option<String>,
    /// The kind of the body's fault, or none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// Degrees, each to within one, or as a range: [least, most].
    #[serde(default, skip_serializing_if = "is_default")]
    pub joints: BTreeMap<String, Value>,
    /// What the device reports: each a value, or a range.
    #[serde(default, skip_serializing_if = "is_default")]
    pub telemetry: BTreeMap<String, Value>,
    /// Words in the conversation that the scripted model was last sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Words>,

    /// The earliest, counted from the step before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Millis>,
    /// The deadline, counted from the step before. By default 10s, and 500ms for a state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Millis>,
}

/// Events that must not come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Never {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Many<Pattern>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub says: Option<Words>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Watch for this long. Without it, the step looks back to the last input.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    pub length: Option<Millis>,
}

/// What a bot is like at one moment, in the shapes that the API gives.
pub(crate) struct State {
    pub bot: Value,
    pub body: Value,
    pub face: Value,
}

impl Expect {
    pub fn patterns(&self) -> impl Iterator<Item = Pattern> {
        let says = self.says.clone().map(|words| Pattern::of("turn:end").having("heard", words));
        let tool = self.tool.as_deref().map(|name| {
            let argument =
                |call: Pattern, (key, value)| call.with(&format!("arguments.{key}"), value);
            self.with.clone().into_iter().fold(tool_call(name), argument)
        });
        [self.event.clone(), says, tool].into_iter().flatten()
    }

    pub fn wants_events(&self) -> bool {
        self.verdict.is_some() || self.patterns().next().is_some()
    }

    pub fn wants_state(&self) -> bool {
        let nothing = State { bot: Value::Null, body: Value::Null, face: Value::Null };
        self.prompt.is_some() || !self.comparisons(&nothing).is_empty()
    }

    pub fn mismatch(&self, state: &State, prompt: &str) -> Option<Miss> {
        let unasked = self.prompt.as_ref().filter(|words| !words.are_in(prompt)).map(|words| {
            Miss { expected: format!("a prompt with {words}"), actual: format!("{prompt:?}") }
        });
        let mut comparisons = self.comparisons(state).into_iter();
        let wrong = comparisons.find(|(_, wanted, actual)| !fits(wanted, actual));
        unasked.or(wrong.map(|(name, wanted, actual)| Miss {
            expected: format!("{name} {wanted}"),
            actual: format!("{name} {actual}"),
        }))
    }

    /// Each name, with what is wanted and what is so.
    fn comparisons(&self, State { bot, body, face }: &State) -> Vec<(String, Value, Value)> {
        let fault = json!(body["fault"]["kind"].as_str().unwrap_or("none"));
        let simple = [
            ("mode", json!(self.mode), &bot["mode"]),
            ("quiet", json!(self.quiet), &bot["quiet"]),
            ("face", json!(self.face), &face["shown"]),
            ("fault", json!(self.fault), &fault),
        ];
        let simple = simple.into_iter().filter(|(_, wanted, _)| !wanted.is_null());
        let joints = self.joints.iter().map(|(name, wanted)| {
            let near = wanted.as_f64().map(|at| json!([at - DEGREES, at + DEGREES]));
            (name.clone(), near.unwrap_or(wanted.clone()), body["parts"][name]["degrees"].clone())
        });
        let telemetry = self.telemetry.iter().map(|(name, wanted)| {
            let mut peers = bot["peers"].as_array().into_iter().flatten();
            let reported = peers.find_map(|peer| peer["telemetry"].get(name).cloned());
            (name.clone(), wanted.clone(), reported.unwrap_or("is not reported".into()))
        });
        let simple = simple.map(|(name, wanted, actual)| (name.into(), wanted, actual.clone()));
        simple.chain(joints).chain(telemetry).collect()
    }
}

impl Never {
    pub fn patterns(&self) -> impl Iterator<Item = Pattern> {
        // A turn that is still playing has no report yet, and a phrase can straddle two pieces.
        let says = self.says.iter().flat_map(|words| {
            [("tts:piece", "text"), ("turn:end", "heard")]
                .map(|(label, field)| Pattern::of(label).having(field, words.clone()))
        });
        let events = self.event.iter().flat_map(|events| events.0.iter().cloned());
        events.chain(says).chain(self.tool.as_deref().map(tool_call))
    }
}

fn tool_call(name: &str) -> Pattern {
    Pattern::of("tool:call").with("name", name.into())
}

/// Numbers are equal however they are written, and a pair of them is a range.
pub(super) fn fits(wanted: &Value, actual: &Value) -> bool {
    match (wanted.as_array().map(Vec::as_slice), actual.as_f64()) {
        (Some([least, most]), Some(number)) => {
            least.as_f64().zip(most.as_f64()).is_some_and(|(a, b)| (a..=b).contains(&number))
        }
        (None, Some(number)) => wanted.as_f64() == Some(number),
        _ => wanted == actual,
    }
}

impl From<Pattern> for Expect {
    fn from(event: Pattern) -> Self {
        Self { event: Some(event), ..Self::default() }
    }
}

impl Shorthand for Expect {
    fn from_text(text: &str) -> Result<Self, String> {
        Pattern::try_from(text.to_string()).map(Self::from)
    }

    fn main_text(&self) -> Option<String> {
        self.event.as_ref().map(Pattern::to_string)
    }
}

impl Shorthand for Never {
    fn from_text(text: &str) -> Result<Self, String> {
        Ok(Self { event: Some(Many(vec![text.to_string().try_into()?])), ..Self::default() })
    }

    fn main_text(&self) -> Option<String> {
        self.event.as_ref()?.0.first().map(Pattern::to_string)
    }
}
