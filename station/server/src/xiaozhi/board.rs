//! The robots that are known by their tools.

use serde_json::{Map, Value, json};

/// Tools are named here as the device names them.
pub(super) struct Board {
    /// A device that has this tool is this robot.
    pub sign: &'static str,
    pub joints: Option<Joints>,
    /// The tool that ends a motion that its own tools began, and its arguments.
    pub stop: Option<(&'static str, &'static str)>,
    /// The tool that answers `idle` once it has ended.
    pub status: Option<&'static str>,
    /// The expressions that it draws under other names than most do.
    pub faces: &'static [(&'static str, &'static str)],
}

pub(super) struct Joints {
    pub profile: &'static str,
    /// The tool that sets them, which the model is not offered, since it knows no limits.
    pub tool: &'static str,
    /// Each joint, and the device's name for it.
    pub keys: &'static [(&'static str, &'static str)],
    /// The tool's arguments, for reaching these angles in this many milliseconds.
    pub arguments: fn(Map<String, Value>, u32) -> Value,
}

pub(super) const PLAIN: Board =
    Board { sign: "", joints: None, stop: None, status: None, faces: &[] };

pub(super) const BOARDS: &[Board] = &[
    Board {
        sign: "self.robot.set_head_angles",
        joints: Some(Joints {
            profile: include_str!("../../../../bodylink/profiles/xiaozhi/stackchan.toml"),
            tool: "self.robot.set_head_angles",
            keys: &[("neck", "pitch"), ("foot", "yaw")],
            arguments: |angles, _| angles.into(),
        }),
        faces: &[("curious", "doubtful"), ("confused", "doubtful"), ("love", "happy")],
        ..PLAIN
    },
    Board {
        sign: "self.otto.stop",
        joints: Some(Joints {
            profile: include_str!("../../../../bodylink/profiles/xiaozhi/otto.toml"),
            tool: "self.otto.servo_sequences",
            keys: &[
                ("left_leg", "ll"),
                ("right_leg", "rl"),
                ("left_foot", "lf"),
                ("right_foot", "rf"),
                ("left_hand", "lh"),
                ("right_hand", "rh"),
            ],
            arguments: sequence,
        }),
        stop: Some(("self.otto.stop", "{}")),
        status: Some("self.otto.get_status"),
        ..PLAIN
    },
    Board {
        sign: "self.electron.stop",
        joints: Some(Joints {
            profile: include_str!("../../../../bodylink/profiles/xiaozhi/electron.toml"),
            tool: "self.electron.servo_sequences",
            keys: &[
                ("neck", "h"),
                ("foot", "b"),
                ("left_arm", "lp"),
                ("right_arm", "rp"),
                ("left_shoulder", "lr"),
                ("right_shoulder", "rr"),
            ],
            arguments: sequence,
        }),
        stop: Some(("self.electron.stop", "{}")),
        status: Some("self.electron.get_status"),
        ..PLAIN
    },
    Board {
        sign: "self.dog.stop",
        stop: Some(("self.dog.stop", "{}")),
        status: Some("self.dog.get_status"),
        ..PLAIN
    },
    Board {
        sign: "self.dog.basic_control",
        stop: Some(("self.dog.basic_control", r#"{"action":"stop"}"#)),
        ..PLAIN
    },
    Board {
        sign: "self.edarobot.stop",
        stop: Some(("self.edarobot.stop", "{}")),
        status: Some("self.edarobot.get_status"),
        ..PLAIN
    },
    Board { sign: "self.chassis.go_forward", ..PLAIN },
];

impl Board {
    /// The device's name for one of the station's expressions.
    pub fn emotion(&self, expression: &str) -> &'static str {
        const USUAL: [(&str, &str); 9] = [
            ("happy", "happy"),
            ("sad", "sad"),
            ("angry", "angry"),
            ("surprised", "surprised"),
            ("curious", "thinking"),
            ("sleepy", "sleepy"),
            ("confused", "confused"),
            ("excited", "laughing"),
            ("love", "loving"),
        ];
        let mut faces = self.faces.iter().chain(&USUAL);
        faces.find(|(ours, _)| *ours == expression).map_or("neutral", |(_, theirs)| theirs)
    }
}

fn sequence(angles: Map<String, Value>, ms: u32) -> Value {
    json!({"sequence": json!({"a": [{"s": angles, "v": ms}]}).to_string()})
}
