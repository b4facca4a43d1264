//! What a bot has noticed and been told: the ring of snapshots, the summary, and durable memories.
//!
//! Nothing here runs a model. It is handed embeddings, and the answers to the requests it writes.

mod background;
mod digest;
mod erase;
mod facts;
mod memories;
mod pronouns;
mod redactor;
mod ring;
mod search;
mod selection;
mod store;
mod terms;
mod versions;
mod words;

pub use background::{Background, Item};
pub use digest::{Batch, Digest};
pub use erase::{Mode, Removed};
pub use facts::retold;
pub use memories::{Fact, MAX_MEMORY_CHARS, Memory, Source};
pub use pronouns::in_second_person;
pub use redactor::{ERASED_MARKER, Redactor, find_mentions, redact_json};
pub use ring::{Lately, Snapshot};
pub use search::Match;
pub use selection::{Outcome, Selection};
pub use store::{Store, StoreError};
pub use words::Keywords;
