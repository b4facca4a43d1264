//! Pairing against the real binary, and the protocol against a simulator of the firmware.

mod bodies;
mod firmware;
mod pairing;
mod voice;
mod world;
