//! What a body tells others about itself.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::Body;
use crate::{Fault, joint::Joint, plan::rounded};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct BodyState {
    pub online: bool,
    pub estop: bool,
    /// True once the emergency stop is on and the body has acknowledged it.
    pub held: bool,
    pub fault: Option<Fault>,
    pub moving: bool,
    pub parts: BTreeMap<String, PartState>,
    pub gestures: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PartState {
    pub degrees: f64,
    pub target: f64,
    /// True if the joint has no feedback, and `degrees` is only where it was told to be.
    pub estimated: bool,
    pub min: f64,
    pub max: f64,
    pub neutral: f64,
    pub trim: f64,
    pub celsius: Option<f64>,
}

impl Body {
    pub fn state(&self) -> BodyState {
        let part = |(name, joint): (&String, &Joint)| {
            let Joint { spec, reading, .. } = joint;
            let last = self.plan.iter().rfind(|planned| planned.part == *name);
            let state = PartState {
                degrees: rounded(
                    reading.map_or(joint.position, |reading| reading.degrees) - spec.trim,
                ),
                target: rounded(last.map_or(joint.target, |last| last.target) - spec.trim),
                estimated: reading.is_none(),
                min: spec.min,
                max: spec.max,
                neutral: spec.neutral(),
                trim: spec.trim,
                celsius: reading.and_then(|reading| reading.celsius),
            };
            (name.clone(), state)
        };
        BodyState {
            online: self.online,
            estop: self.estop,
            held: self.is_held(),
            fault: self.fault.clone(),
            moving: self.is_moving(),
            parts: self.joints.iter().map(part).collect(),
            gestures: self.profile.gestures.keys().cloned().collect(),
        }
    }
}
