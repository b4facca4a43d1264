//! The real runtime on virtual time.

mod body;
mod fakes;
mod faults;
mod mcp;
mod mind;
mod replay;
mod voice;
