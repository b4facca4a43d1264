use std::{fs::File, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use engines::{Models, Workers, load_speech};
use monitoring::Journal;
use runtime::{
    Chats, Clock, Engines, Station,
    settings::{Settings, SettingsError},
};
use server::{Server, Tokens};
use tokio::{runtime::Runtime, time::timeout};

use crate::{
    Failure, data_dir, lan, mock, output::print, signal::survive_file_size_limit, stop_signal,
    token::format_curl_command, variables,
};

/// How long requests under way get to finish when the station stops.
const GRACE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The HTTP port. 0 picks a free one.
    #[arg(long, default_value_t = 8099)]
    port: u16,
    /// Where the journal and the settings are kept.
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
    /// Attach a mock device to the bot orbit: desk, rover, aircraft, or a TOML file.
    #[arg(long, value_name = "PROFILE")]
    mock: Option<String>,
    /// Require a token from callers on this machine too.
    #[arg(long)]
    require_token: bool,
    /// Write the log as lines of JSON.
    #[arg(long)]
    pub json_logs: bool,
    #[command(flatten)]
    remote: lan::Args,
}

pub fn run(args: Args) -> Result<(), Failure> {
    args.mock.as_deref().map(mock::attached).transpose().map_err(Failure::bad_input)?;
    let lock = data_dir::claim(&args.data_dir)?;
    let settings = Settings::load(&args.data_dir, variables()).map_err(|error| match error {
        SettingsError::Unreadable { .. } => {
            Failure::bad_input(anyhow!("{error}; correct the file, or move it away"))
        }
        error => Failure::bad_input(error),
    })?;
    for warning in settings.warnings() {
        tracing::warn!("{warning}");
    }
    let runtime = Runtime::new()?;
    let result = runtime.block_on(serve(args, settings, &lock));
    // A model may be half loaded, and nobody needs the rest.
    runtime.shutdown_background();
    Ok(result?)
}

async fn serve(
    Args { port, data_dir, mock, require_token, remote, .. }: Args,
    settings: Settings,
    lock: &File,
) -> anyhow::Result<()> {
    survive_file_size_limit()?;
    let stop = stop_signal()?;
    tokio::pin!(stop);
    let (listener, address) = lan::listen(port, remote.lan).await?;
    let (https, lan, announcement) = match remote.listen(&data_dir).await? {
        Some(https) => (Some(https.listener), Some(https.lan), Some(https.announcement)),
        None => (None, None, None),
    };
    let models = Models::new(settings.models_dir());
    let tokens = Tokens::new(&data_dir);
    let server = Server::new(models.clone(), tokens.clone(), require_token, lan);
    let _serving_https = https.map(|https| tokio::spawn(server.clone().serve_tls(https)));
    let serving = tokio::spawn(server.clone().serve(listener));

    let station = tokio::select! {
        station = start(data_dir::database(&data_dir), settings, models) => station?,
        () = &mut stop => return Ok(()),
    };
    data_dir::reserve(lock);
    server.ready(station.clone());
    print(format!("Station is ready at http://{address}, with its data in {}", data_dir.display()));
    let curl = format_curl_command(require_token);
    print(format!(
        r#"Try: {curl} -d '{{"text":"what is 12 times 7"}}' '{address}/debug/say?wait=true'"#
    ));
    if let Some(announcement) = announcement {
        lan::invite(announcement, &tokens)?;
    }
    if let Some(profile) = mock {
        print(format!(
            "*** MOCK DEVICE: orbit's {profile} is simulated, and no hardware will move. ***"
        ));
        let peer = mock::attached(&profile)?;
        let token = require_token.then(|| tokens.find_or_create(None, "Mock device".parse().ok()));
        let token = token.transpose()?.map(|token| token.text());
        tokio::spawn(async move {
            let url = format!("ws://{address}/ws/peer");
            if let Err(error) = peer.connect(&url, token.as_deref()).await {
                tracing::warn!("the mock device has stopped: {error}");
            }
        });
    }

    stop.await;
    server.stop();
    station.shut_down().await;
    timeout(GRACE, serving).await.ok();
    if let Err(error) = station.checkpoint().await {
        tracing::warn!("the databases still need their -wal files: {error}");
    }
    Ok(())
}

async fn start(database: PathBuf, settings: Settings, models: Models) -> anyhow::Result<Station> {
    let remedy = "nothing was changed, and `station doctor` says what to do";
    let journal = Journal::open(&database).await;
    let journal =
        journal.with_context(|| format!("cannot open {} ({remedy})", database.display()))?;
    let workers = Workers::new();
    let speech = load_speech(&models, &workers).await?;
    let engines = Engines { speech, models: Arc::new(Chats::new(models, workers)) };
    let station = Station::start(Clock::system(), journal, settings, engines).await;
    station.with_context(|| format!("cannot read what the bots have kept ({remedy})"))
}
