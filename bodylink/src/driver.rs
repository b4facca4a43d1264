use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Fault;

/// Degrees, by joint.
pub type Pose = BTreeMap<String, f64>;

/// Carries out a body's orders, and never blocks. What it senses comes back as [`Feedback`].
pub trait Driver: Send {
    fn perform(&mut self, order: Order);
}

/// A move is told twice: once whole, for a device that interpolates by itself, and then point by
/// point, for a servo that does not. A driver heeds one or the other.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Begin(BTreeMap<String, Goal>),
    Follow(Pose),
    /// Stop at once, at `pose`, and then report [`Feedback::Held`] with this `id`.
    Hold {
        id: u64,
        pose: Pose,
    },
    Relax(String),
    /// Clear the hardware's own faults.
    Recover,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub degrees: f64,
    pub duration_ms: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Feedback {
    /// The link is up, and the joints that can tell are here.
    Online(BTreeMap<String, Reading>),
    Readings(BTreeMap<String, Reading>),
    /// The hardware has acknowledged the [`Order::Hold`] with this `id`.
    Held {
        id: u64,
    },
    Fault(Fault),
    Lost(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub degrees: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub celsius: Option<f64>,
}

/// A body with no hardware, which is always exactly where it was told to be.
/// It reports its feedback to the function.
pub struct Simulated<F>(pub F);

impl<F: Fn(Feedback) + Send> Driver for Simulated<F> {
    fn perform(&mut self, order: Order) {
        if let Order::Hold { id, .. } = order {
            self.0(Feedback::Held { id });
        }
    }
}
