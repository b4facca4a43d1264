//! The station that is measured: another process, with a temporary data folder.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::model::Paced;
use crate::{
    Client,
    process::{Process, Usage},
};

pub(super) struct Subject {
    pub client: Client,
    pub model: Paced,
    pub ready_after: Duration,
    process: Process,
    binary: PathBuf,
    pub folder: TempDir,
}

impl Subject {
    pub async fn start(binary: &Path) -> Result<Self> {
        let (folder, model) = (tempfile::tempdir()?, Paced::serve().await?);
        let (began, data) = (Instant::now(), folder.path().join("data"));
        let mut process = Process::spawn(binary, &data, &[("LLM_URL", &model.url)])?;
        let client = process.ready().await?;
        Ok(Self {
            client,
            model,
            ready_after: began.elapsed(),
            process,
            binary: binary.into(),
            folder,
        })
    }

    pub fn usage(&self) -> Result<Usage> {
        self.process.usage()
    }

    pub async fn configure(&self, settings: Value) -> Result<()> {
        let request = self.client.request(Method::PATCH, "/api/config").json(&settings);
        self.client.send(request).await.map(drop)
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.client.post(path, &body).await
    }

    pub async fn download(&self, path: &str) -> Result<Vec<u8>> {
        Ok(self.client.send(self.client.request(Method::GET, path)).await?.bytes().await?.into())
    }

    /// Runs another of the binary's commands on a file.
    pub async fn command(&self, name: &str, file: &Path) -> Result<()> {
        let output =
            Command::new(&self.binary).args([OsStr::new(name), file.as_ref()]).output().await?;
        ensure!(
            output.status.success(),
            "station {name}: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        Ok(())
    }
}
