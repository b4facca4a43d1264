//! The real binary with the real speech models, called as a user calls it.

mod api;
mod body;
mod doctor;
mod eval;
mod health;
mod incident;
mod manual;
mod memory;
mod options;
mod process;
mod providers;
mod released;
mod remote;
mod scenarios;
mod takes;
mod upkeep;
mod voice;
mod xiaozhi;
