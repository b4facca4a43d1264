//! What the tools take. Each comment is shown to the agent.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Say {
    /// By default, orbit. A new name creates a bot.
    pub bot: Option<String>,
    pub text: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hear {
    /// By default, orbit. A new name creates a bot.
    pub bot: Option<String>,
    pub text: String,
    /// How sure the recogniser was, from 0 to 1. By default, 1.
    pub confidence: Option<f32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    /// By default, orbit. A new name creates a bot.
    pub bot: Option<String>,
    /// Such as tap, palm, face-arrival or face-left.
    pub event: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audio {
    /// By default, orbit. A new name creates a bot.
    pub bot: Option<String>,
    /// A WAV, FLAC, MP3, M4A, Ogg or WebM file on this machine.
    #[serde(skip_serializing)]
    pub path: PathBuf,
    /// Address every utterance to the bot, as a tap would.
    pub tap: Option<bool>,
    /// Play it at its own pace. Only then can it interrupt a reply.
    pub realtime: Option<bool>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Events {
    /// By default, orbit.
    pub bot: Option<String>,
    /// A time ago such as -15m, RFC 3339, or epoch milliseconds.
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    /// Labels, separated by commas, such as `stt:final,skip:*,error:*`.
    #[serde(rename = "type")]
    pub types: Option<String>,
    /// Only events with all these words in their label, text, reply, tool call, error or quotes.
    pub q: Option<String>,
    /// How many of the latest matches. By default, 100.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Why {
    /// By default, orbit.
    pub bot: Option<String>,
    pub utterance_id: Option<String>,
    /// Words that it had, in any case.
    pub text: Option<String>,
    /// Look only before this: a time ago such as -15m, RFC 3339, or epoch milliseconds.
    pub before: Option<Moment>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// By default, orbit.
    pub bot: Option<String>,
    /// The `turnId` of any of the turn's events. By default, the last turn that asked a model.
    pub turn_id: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Incident {
    /// By default, orbit.
    pub bot: Option<String>,
    /// A time ago, RFC 3339, or epoch milliseconds. By default, -15m.
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    /// Also save it as a bundle that can be replayed, in this new file.
    #[serde(skip_serializing)]
    pub save_to: Option<PathBuf>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// A saved bundle. Without one, the station's own past is replayed.
    #[serde(skip_serializing)]
    pub path: Option<PathBuf>,
    /// By default, orbit.
    pub bot: Option<String>,
    /// A time ago, RFC 3339, or epoch milliseconds. By default, -15m.
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    /// Settings to try, such as {"STT_MIN_CONFIDENCE": 0.3}. The station's own stay as they are.
    #[serde(default, skip_serializing)]
    pub set: Map<String, Value>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Without one, the settings of all bots.
    pub bot: Option<String>,
    /// Values to apply and save, such as {"VOLUME": 60}. Null resets one.
    #[serde(default, skip_serializing)]
    pub set: Map<String, Value>,
    /// List only the settings with this in their key or their help.
    #[serde(skip_serializing)]
    pub q: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Moment {
    Written(String),
    Epoch(i64),
}
