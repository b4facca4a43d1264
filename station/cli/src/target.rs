use lab::{
    Client,
    scenario::{self, Millis},
};
use tokio::runtime::Runtime;
use url::Url;

use crate::stop_signal;

/// The running station that a command talks to.
#[derive(clap::Args)]
pub struct Target {
    /// The station.
    #[arg(long, default_value = "http://127.0.0.1:8099")]
    pub url: Url,
    /// For a station on another machine, or one that runs with --require-token.
    #[arg(long)]
    pub token: Option<String>,
}

impl Target {
    pub fn client(&self) -> anyhow::Result<Client> {
        Client::new(self.url.clone(), self.token.clone())
    }
}

/// From now on Ctrl-C lets a run put the station back as it was.
pub fn live(
    runtime: &Runtime,
    client: Client,
    slack: Option<Millis>,
) -> anyhow::Result<scenario::Target> {
    let _inside = runtime.enter();
    Ok(scenario::Target::new(client, slack.map_or(0, |slack| slack.0), stop_signal()?))
}
