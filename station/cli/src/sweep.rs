use std::{
    fs,
    io::{IsTerminal, Write, stderr, stdout},
    path::PathBuf,
};

use anyhow::Context;
use lab::sweep::{Grid, Recording, Sweep};
use runtime::takes::TakeName;
use tokio::runtime::Runtime;
use vocabulary::BotId;

use crate::{Failure, assignment, bot_name, data_dir, eval::Ears, output::rendered};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("recordings").required(true).multiple(true))]
pub struct Args {
    /// A folder with a manifest.tsv, or a folder of such folders.
    #[arg(value_name = "DIR", group = "recordings")]
    dirs: Vec<PathBuf>,
    /// The folders hold no speech. Implied for one whose name starts with "noise".
    #[arg(long)]
    noise: bool,
    /// The data folder's takes: those named, or all.
    #[arg(long, value_name = "NAME", num_args = 0.., group = "recordings", value_parser = |name: &str| TakeName::try_from(name.to_string()))]
    takes: Option<Vec<TakeName>>,
    /// The clips that the data folder keeps of the bot's last N utterances.
    #[arg(long, value_name = "N", group = "recordings", value_parser = clap::value_parser!(u32).range(1..=1000))]
    clips: Option<u32>,
    /// Whose clips.
    #[arg(long, default_value = "orbit", value_parser = bot_name)]
    bot: BotId,
    /// Values to try, as 200,400,800 or FIRST..LAST:STEP. Can be repeated for other settings.
    #[arg(long, required = true, value_name = "KEY=VALUES", value_parser = assignment)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    ears: Ears,
    /// Also write the plots, as SVG.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let (grid, runtime) = (Grid::parse(&args.set).map_err(Failure::bad_input)?, Runtime::new()?);
    let recordings = runtime.block_on(args.recordings()).map_err(Failure::bad_input)?;
    let (speech, settings) = args.ears.load(&runtime)?;
    let progress = |done| {
        if stderr().is_terminal() {
            eprint!("{done} of {}\r", recordings.len());
        }
    };
    let sweep =
        Sweep::run(&speech, &settings, &grid, &recordings, progress).map_err(Failure::bad_input)?;
    writeln!(stdout(), "{}", rendered(&sweep, args.json)?)?;
    if let Some(path) = &args.plot {
        let written = fs::write(path, sweep.plot()?);
        written
            .with_context(|| format!("cannot write {}", path.display()))
            .map_err(Failure::bad_input)?;
    }
    Ok(())
}

impl Args {
    async fn recordings(&self) -> anyhow::Result<Vec<Recording>> {
        let mut recordings = Vec::new();
        for dir in &self.dirs {
            recordings.extend(Recording::in_folder(dir, self.noise)?);
        }
        if let Some(names) = &self.takes {
            recordings.extend(Recording::takes(&self.ears.data_dir, names)?);
        }
        if let Some(count) = self.clips {
            let database = data_dir::database(&self.ears.data_dir);
            recordings.extend(Recording::kept(&database, &self.bot, count).await?);
        }
        Ok(recordings)
    }
}
