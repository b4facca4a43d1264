use std::path::PathBuf;

use anyhow::anyhow;
use engines::{Models, Workers};
use runtime::{model::fetch_models, settings::Settings};
use tokio::runtime::Runtime;

use crate::{Failure, data_dir, variables};

#[derive(clap::Args)]
pub struct Args {
    /// Whose settings say which models are needed.
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
}

pub fn run(Args { data_dir }: Args) -> Result<(), Failure> {
    let settings = Settings::load(&data_dir, variables()).map_err(Failure::bad_input)?;
    let models = Models::new(settings.models_dir());
    let fetched = Runtime::new()?.block_on(fetch_models(&settings, &models, &Workers::new()));
    for (what, result) in &fetched {
        println!(
            "{what}: {}",
            result.as_ref().map_or_else(ToString::to_string, |()| "ready".into())
        );
    }
    match fetched.iter().filter(|(_, result)| result.is_err()).count() {
        0 => println!("They are all in {}", models.dir().display()),
        missing => return Err(anyhow!("{missing} missing from {}", models.dir().display()).into()),
    }
    Ok(())
}

/// The models that a station on this machine would use.
pub fn usual() -> Result<Models, Failure> {
    let settings = Settings::load(&data_dir::default(), variables()).map_err(Failure::bad_input)?;
    Ok(Models::new(settings.models_dir()))
}
