//! One binary for every target, which `FUZZ_TARGET` names. A target passes if nothing panics,
//! hangs or runs out of memory.

#![no_main]

mod audio;
mod bundle;
mod files;
mod peers;
mod provider;
mod serial;
mod station;
mod words;

use std::sync::LazyLock;

// The private modules that are included here look for these at the root of their crate.
use bodylink::{BusKind, Fault, FaultKind, JointSpec, Reading};
use engines::EngineError;
use memory::in_second_person;
use words::{self as piper, keywords::Keywords};

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
        "audio" => audio::audio,
        "bundle" => bundle::bundle,
        "conversation" => |bytes| words::conversation(&String::from_utf8_lossy(bytes)),
        "files" => files::files,
        "peers" => peers::peers,
        "phrases" => |bytes| words::phrases(&String::from_utf8_lossy(bytes)),
        "provider" => provider::provider,
        "scenario" => |bytes| files::scenario(&String::from_utf8_lossy(bytes)),
        "serial" => serial::serial,
        other => panic!("there is no target {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
