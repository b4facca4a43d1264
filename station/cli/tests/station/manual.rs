//! The manual, against the product.

mod examples;
mod generated;
mod reference;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
