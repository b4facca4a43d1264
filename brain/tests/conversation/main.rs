//! Whole conversations on virtual time. Every one also checks what must always be true.

mod addressing;
mod answering;
mod barge_in;
mod motion_stop;
mod pauses;
mod properties;
mod quiet;
mod taking_turns;
