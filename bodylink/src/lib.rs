//! Moves a body safely.
//!
//! [`Body`] is a state machine with no clock and no I/O. Every move goes through it, and it gives
//! a [`Driver`] only orders that are within the joints' limits.

mod body;
mod driver;
mod fault;
mod guard;
mod joint;
mod lease;
pub mod mock;
mod plan;
mod profile;
pub mod protocol;
mod serial;
#[cfg(unix)]
pub mod sim;

pub use body::{Body, BodyState, PartState, Refusal, TICK_MS};
pub use driver::{Driver, Feedback, Goal, Order, Pose, Reading, Simulated};
pub use fault::{Fault, FaultKind};
pub use guard::{Alert, Guard, Guards};
pub use lease::{Holder, Lease};
pub use plan::{Accepted, Aim, Step};
pub use profile::{BusKind, JointSpec, Profile};
pub use serial::Serial;
