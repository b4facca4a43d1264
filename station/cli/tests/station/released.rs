//! Compatibility with released versions. `tests/fixtures/README.md` describes the fixtures.

mod data;
mod names;

use std::path::{Path, PathBuf};

use serde_json::Value;

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(name)
}

fn read_json_fixture(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(get_fixture_path(name)).unwrap()).unwrap()
}
