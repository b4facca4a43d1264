//! What outlasts each station of a trial: its folder, and a model and a voice that answer at once.

use std::{
    net::Ipv4Addr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use axum::{Router, routing::post};
use perception::audio::to_wav;
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    net::TcpListener,
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::{Client, process::Process, vowel};

const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Site {
    pub folder: TempDir,
    binary: PathBuf,
    providers: String,
    _serving: JoinSet<()>,
}

impl Site {
    pub async fn new(binary: &Path) -> Result<Self> {
        let chunk = json!({"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]});
        let reply = format!("data: {chunk}\n\ndata: [DONE]\n\n");
        let chat = async move |_: String| ([("content-type", "text/event-stream")], reply);
        let wav = to_wav(&vowel(40));
        let routes = Router::new()
            .route("/v1/chat/completions", post(chat))
            .route("/v1/audio/speech", post(async move |_: String| wav));
        let (listener, mut serving) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, JoinSet::new());
        let providers = format!("http://{}/v1", listener.local_addr()?);
        serving.spawn(async move { drop(axum::serve(listener, routes).await) });
        let (folder, binary) = (tempfile::tempdir()?, binary.into());
        Ok(Self { folder, binary, providers, _serving: serving })
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn spawn(&self) -> Result<Process> {
        let url = self.providers.as_str();
        let settings = [("LLM_URL", url), ("TTS_URL", url), ("QUIET_HOURS", "none")];
        Process::spawn(&self.binary, &self.data(), &settings)
    }
}

pub(super) async fn patiently<T>(what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || format!("{what} took more than {PATIENCE:?}");
    timeout(PATIENCE, work).await.with_context(late)?
}

/// Tries until it succeeds, and gives up with the last failure.
pub(super) async fn eventually<T>(attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
    let began = std::time::Instant::now();
    loop {
        match patiently("an answer", attempt()).await {
            Err(_) if began.elapsed() < PATIENCE => sleep(POLL).await,
            result => return result,
        }
    }
}

/// `query` is empty, or names a bot.
pub(super) async fn configure(station: &Client, query: &str, settings: Value) -> Result<()> {
    let request = station.request(Method::PATCH, &format!("/api/config{query}"));
    station.send(request.json(&settings)).await.map(drop)
}

/// Fails unless all that is left of the default bot's last day replays as it was recorded.
pub(super) async fn replays(station: &Client) -> Result<()> {
    let export = station.request(Method::GET, "/api/observability/incident?format=bundle&from=-1d");
    let bundle = station.send(export).await?.bytes().await?;
    let open = station.request(Method::POST, "/api/observability/incident/open").body(bundle);
    let replay = station.send(open).await?.json::<Value>().await?["replay"].take();
    ensure!(replay["identical"] == true, "the journal does not replay: {replay}");
    Ok(())
}
