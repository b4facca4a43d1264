//! From a model's text, split anywhere, to pieces that a voice can speak.

mod breaks;
mod cue;
mod cutter;
mod hidden;
mod latex;
mod punctuation;
mod speakable;

pub(crate) use cutter::{Cut, Cutter};
