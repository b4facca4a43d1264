use std::path::PathBuf;

use clap::value_parser;
use lab::generate::Generate;

use crate::{
    Failure,
    output::{print, rendered},
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the scenarios and drawings. Those from an earlier run are replaced.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Decides the walks.
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Write only this many, as unlike each other as can be, and all fit for a live station.
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The most inputs on a shortest path.
    #[arg(long, default_value_t = 12, value_name = "N")]
    #[arg(value_parser = value_parser!(u8).range(1..))]
    depth: u8,
    /// How many long random walks to add.
    #[arg(long, default_value_t = 10, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(..=1000))]
    walks: u16,
    /// Print the coverage as JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(Args { out, seed, sample, depth, walks, json }: Args) -> Result<(), Failure> {
    let sample = sample.map(|size| size as usize);
    let generate = Generate { seed, sample, depth: depth.into(), walks: walks.into() };
    let coverage = generate.write(&out).map_err(|error| match error.is::<std::io::Error>() {
        true => Failure::bad_input(error),
        false => error.into(),
    })?;
    print(rendered(&coverage, json)?);
    Ok(())
}
