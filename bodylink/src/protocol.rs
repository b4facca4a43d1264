//! The messages on `/ws/peer`. Each is a JSON object with a `type`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use vocabulary::BotId;

use crate::{FaultKind, Guard, JointSpec, Profile, Reading, Step, profile::check_name};

/// The commands that the station itself sends, which no tool may be named as.
pub const RESERVED: [&str; 9] =
    ["ping", "move", "stop", "pause", "resume", "relax", "recover", "snapshot", "say"];
const MAX_TOOLS: usize = 64;
const MAX_GUARDS: usize = 16;
const MAX_ID_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum FromPeer {
    Hello(Box<Hello>),
    Ack(Ack),
    Telemetry(Telemetry),
    Fault {
        #[serde(default)]
        kind: FaultKind,
        message: String,
    },
    Event {
        event: Touch,
    },
    /// What a face really shows.
    Shown {
        expression: String,
    },
    /// Text typed on the peer, addressed to the bot.
    Say {
        text: String,
        /// If present, the station answers with an `ack` that has this id.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
    },
    /// A face's user has muted or unmuted its microphone.
    Microphone {
        muted: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ToPeer {
    Welcome {
        bot: BotId,
        created: bool,
        ping_ms: u32,
        timeout_ms: u32,
    },
    Command {
        id: u64,
        name: String,
        arguments: Value,
    },
    Face {
        expression: String,
        mode: String,
        quiet: bool,
        /// The station is ignoring the microphone and the camera.
        #[serde(default)]
        muted: bool,
    },
    /// The station has received the `say` with this id.
    Ack {
        id: u64,
    },
    /// With `fatal`, the station hangs up, and connecting again the same way will not help.
    Error {
        error: String,
        fatal: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hello {
    pub bot: Option<BotId>,
    pub id: String,
    pub roles: Vec<PeerRole>,
    pub joints: BTreeMap<String, JointSpec>,
    pub gestures: BTreeMap<String, Vec<Step>>,
    pub tools: Vec<Tool>,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeerRole {
    Body,
    Face,
    Adapter,
    /// It sends a picture when asked for a `snapshot` of its camera.
    Camera,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema for an object.
    #[serde(default = "no_parameters")]
    pub parameters: Value,
    /// Whether it sets something in motion, and so is refused whenever a move would be.
    #[serde(default)]
    pub moves: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ack {
    pub id: u64,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    /// Present if the command failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Telemetry {
    pub parts: BTreeMap<String, Reading>,
    /// Merged into the values sent before. Null is a sensor that gives no reading.
    pub values: Map<String, Value>,
    /// Whether something other than a joint is in motion.
    pub moving: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Touch {
    Tap,
    Palm,
    FaceArrival,
    FaceLeft,
}

fn no_parameters() -> Value {
    json!({"type": "object", "properties": {}})
}

impl PeerRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Face => "face",
            Self::Adapter => "adapter",
            Self::Camera => "camera",
        }
    }
}

impl Hello {
    pub fn has(&self, role: PeerRole) -> bool {
        self.roles.contains(&role)
    }

    pub fn profile(&self) -> Profile {
        let (joints, gestures) = (self.joints.clone(), self.gestures.clone());
        Profile { joints, gestures, ..Profile::default() }.with_default_gestures()
    }

    pub fn check(&self) -> Result<(), String> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "_-.:".contains(c);
        if !(1..=MAX_ID_CHARS).contains(&self.id.len()) || !self.id.chars().all(plain) {
            return Err(format!("id must be 1 to {MAX_ID_CHARS} letters, digits and _ - . :"));
        } else if self.roles.is_empty() {
            return Err("roles must have body, face, camera or adapter".into());
        } else if self.tools.len() > MAX_TOOLS || self.guards.len() > MAX_GUARDS {
            return Err(format!("a peer has at most {MAX_TOOLS} tools and {MAX_GUARDS} guards"));
        }
        let bodily = !self.joints.is_empty() || !self.guards.is_empty();
        if !self.has(PeerRole::Body) && (bodily || self.tools.iter().any(|tool| tool.moves)) {
            return Err(
                "only a peer with the role body has joints, guards or tools that move".into()
            );
        }
        for Tool { name, parameters, .. } in &self.tools {
            check_name(name)?;
            if RESERVED.contains(&name.as_str())
                || self.tools.iter().filter(|t| t.name == *name).count() > 1
            {
                return Err(format!("the tool name {name} is taken"));
            } else if parameters["type"] != "object" {
                return Err(format!(
                    "the parameters of {name} must be a JSON Schema of type object"
                ));
            }
        }
        let idle =
            |guard: &&Guard| guard.sensors.is_empty() || guard.below.or(guard.above).is_none();
        if let Some(guard) = self.guards.iter().find(idle) {
            return Err(format!("the guard {} needs sensors, and below or above", guard.name));
        }
        self.profile().check()
    }
}
