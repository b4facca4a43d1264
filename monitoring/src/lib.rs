//! Records every call of every brain, and reads the record back for the timeline and for replay.

mod describe;
mod erase;
mod events;
pub mod health;
pub mod incident;
mod journal;
mod outage;
mod overview;
mod prompt;
mod recorder;
mod replay;
mod requests;
mod retention;
pub mod trace;
mod writer;

pub use describe::describe;
pub use erase::{DeletedRows, JournalErasure, ScrubScope};
pub use events::{EventQuery, Recorded};
pub use journal::{Journal, JournalError};
pub use outage::Outage;
pub use overview::Overview;
pub use recorder::Recorder;
pub use replay::{Difference, Segment, Step};
pub use requests::ModelRequest;
pub use retention::Retention;
