//! Turns what was asked for into timed moves within the limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::Time;

use crate::{Pose, Profile, joint::Joint};

const MAX_STEPS: usize = 200;
const LONGEST_STEP_MS: u32 = 60_000;

/// One move of a sequence. The next begins when it has ended and waited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    pub part: String,
    pub degrees: f64,
    /// The move takes longer if the joint's limits demand it.
    #[serde(default, alias = "duration_ms")]
    #[schema(maximum = 60_000)]
    pub duration_ms: u32,
    #[serde(default, alias = "wait_ms")]
    #[schema(maximum = 60_000)]
    pub wait_ms: u32,
    /// From where the part was headed.
    #[serde(default)]
    pub relative: bool,
}

/// Where one part is to go: `degrees`, or the angle that `pulseUs` stands for.
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Aim {
    pub degrees: Option<f64>,
    pub pulse_us: Option<f64>,
    #[serde(default)]
    #[schema(maximum = 60_000)]
    pub duration_ms: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    /// Where each part ends up.
    #[schema(value_type = BTreeMap<String, f64>)]
    pub targets: Pose,
    /// The parts that were asked to pass a limit, and stop at it.
    pub clamped: Vec<String>,
    pub duration_ms: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub at: Time,
    pub part: String,
    pub target: f64,
    pub wanted_ms: u32,
}

/// When the steps of one motion begin.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Together,
    InTurn,
}

impl Aim {
    pub(crate) fn step(self, part: String, profile: &Profile) -> Result<Step, String> {
        let degrees = match (self.degrees, self.pulse_us) {
            (Some(degrees), None) => degrees,
            (None, Some(us)) => profile.joints.get(&part).map_or(0.0, |joint| joint.degrees_at(us)),
            _ => return Err(format!("give {part} either degrees or pulseUs")),
        };
        Ok(Step { part, degrees, duration_ms: self.duration_ms, ..Step::default() })
    }
}

pub(crate) fn check(steps: &[Step], profile: &Profile) -> Result<(), String> {
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        return Err(format!("there must be 1 to {MAX_STEPS} moves"));
    }
    steps.iter().try_for_each(|Step { part, degrees, duration_ms, wait_ms, .. }| {
        if !profile.joints.contains_key(part) {
            Err(format!("there is no part named {part:?}: the body has {}", names(&profile.joints)))
        } else if !degrees.is_finite() {
            Err(format!("the angle for {part} is not a number"))
        } else if *duration_ms.max(wait_ms) > LONGEST_STEP_MS {
            Err(format!("a move or a wait takes at most {LONGEST_STEP_MS} ms"))
        } else {
            Ok(())
        }
    })
}

pub(crate) fn names<T>(things: &BTreeMap<String, T>) -> String {
    if things.is_empty() {
        "none".into()
    } else {
        Vec::from_iter(things.keys().cloned()).join(", ")
    }
}

pub(crate) fn schedule(
    steps: &[Step],
    start: Start,
    joints: &BTreeMap<String, Joint>,
    now: Time,
) -> (Vec<Move>, Accepted) {
    let (mut moves, mut accepted, mut end) = (Vec::<Move>::new(), Accepted::default(), now);
    for Step { part, degrees, duration_ms, wait_ms, relative } in steps {
        let joint = &joints[part];
        let earlier =
            moves.iter().rfind(|earlier| earlier.part == *part).map(|earlier| earlier.target);
        let wanted =
            degrees + if *relative { earlier.unwrap_or(joint.target) } else { joint.spec.trim };
        let target = wanted.clamp(joint.spec.min, joint.spec.max);
        if target != wanted && !accepted.clamped.contains(part) {
            accepted.clamped.push(part.clone());
        }
        accepted.targets.insert(part.clone(), rounded(target - joint.spec.trim));
        let at = match start {
            Start::Together => now,
            Start::InTurn => end,
        };
        let (_, takes_ms) = joint.pace(earlier.unwrap_or(joint.position), target, *duration_ms);
        end = end.max(at.after(takes_ms).after(*wait_ms));
        moves.push(Move { at, part: part.clone(), target, wanted_ms: *duration_ms });
    }
    (moves, Accepted { duration_ms: end.since(now), ..accepted })
}

pub(crate) fn rounded(degrees: f64) -> f64 {
    (degrees * 100.0).round() / 100.0 + 0.0
}
