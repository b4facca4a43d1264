//! Tests and measures the station, on virtual time or live, and mocks its devices.

pub mod bench;
mod client;
pub mod eval;
pub mod generate;
pub mod mcp;
mod mock;
mod phone;
mod process;
mod rig;
mod room;
pub mod scenario;
pub mod smoke;
#[cfg(unix)]
pub mod soak;
mod stand_in;
pub mod sweep;
mod timeless;

pub use client::Client;
pub use mock::{MockPeer, read_mock_scenario, socket_url};
pub use rig::{Rig, Scripted};
pub use room::{Echo, Room};
pub use stand_in::vowel;
pub use timeless::timeless;
