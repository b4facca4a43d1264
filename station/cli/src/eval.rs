use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use engines::{Models, Speech, Workers, load_speech};
use lab::eval::{Eval, is_of_hearing};
use perception::Detector;
use runtime::settings::{Settings, Source};
use serde_json::{Map, Value};
use tokio::runtime::Runtime;

use crate::{Failure, assignment, data_dir, output::rendered, variables};

#[derive(clap::Args)]
pub struct Args {
    /// A folder with a manifest.tsv, or a folder of such folders.
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The recordings hold no speech. Implied for a folder whose name starts with "noise".
    #[arg(long)]
    noise: bool,
    /// Also test with the reply echoing through this impulse response. Can be repeated.
    #[arg(long, value_name = "FILE")]
    room: Vec<PathBuf>,
    /// Try a setting. Can be repeated.
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    ears: Ears,
    /// Print JSON, with every clip's transcripts and verdicts.
    #[arg(long)]
    json: bool,
}

/// How the station that is being measured hears.
#[derive(clap::Args)]
pub struct Ears {
    /// Use the earshot voice detector, even if Silero is there.
    #[arg(long)]
    earshot: bool,
    /// Start from this data folder's STT_ and BARGE_ settings.
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    pub data_dir: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let eval = Eval::read(&args.dirs, args.noise, &args.room).map_err(Failure::bad_input)?;
    let runtime = Runtime::new()?;
    let (speech, mut tried) = args.ears.load(&runtime)?;
    tried.extend(args.set.into_iter().map(|(key, value)| (key, Value::from(value))));
    let report = eval.run(&speech, tried).map_err(Failure::bad_input)?;
    Ok(writeln!(stdout(), "{}", rendered(&report, args.json)?)?)
}

impl Ears {
    /// The built-in engines, and the settings of hearing that are not at their defaults.
    pub fn load(&self, runtime: &Runtime) -> Result<(Speech, Map<String, Value>), Failure> {
        let settings = Settings::load(&self.data_dir, variables()).map_err(Failure::bad_input)?;
        let changed = settings
            .entries(None)
            .into_iter()
            .filter(|entry| entry.source != Source::Default && is_of_hearing(entry.key));
        let models = Models::new(settings.models_dir());
        let mut speech = runtime.block_on(load_speech(&models, &Workers::new()))?;
        if self.earshot {
            speech.detector = Detector::earshot();
        }
        Ok((speech, changed.map(|entry| (entry.key.into(), entry.value)).collect()))
    }
}
