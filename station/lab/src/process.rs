//! A station that runs as another process.

use std::{path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use sysinfo::{Pid, ProcessesToUpdate, System};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::Client;

/// Dropping it kills the station.
pub(crate) struct Process(Child);

pub(crate) struct Usage {
    /// Since the process began.
    pub cpu: Duration,
    pub resident_mib: f64,
    /// With its sockets.
    pub open_files: usize,
}

impl Process {
    pub fn spawn(binary: &Path, data: &Path, settings: &[(&str, &str)]) -> Result<Self> {
        let mut command = Command::new(binary);
        command.args(["--port", "0", "--data-dir"]).arg(data).env("RUST_LOG", "error");
        // It must not move a real body, nor send a real key to a stand-in.
        for name in ["BODY_PORT", "LLM_API_KEY", "TTS_API_KEY"] {
            command.env_remove(name);
        }
        command.envs(settings.iter().copied()).stdout(Stdio::piped()).kill_on_drop(true);
        Ok(Self(command.spawn()?))
    }

    pub async fn ready(&mut self) -> Result<Client> {
        let mut ready = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no output")?).read_line(&mut ready).await?;
        let url = ready.split([' ', ',']).find(|word| word.starts_with("http://"));
        Client::new(url.context("the station did not start")?.parse()?, None)
    }

    pub fn usage(&self) -> Result<Usage> {
        let (id, mut system) = (Pid::from_u32(self.0.id().context("it ended")?), System::new()?);
        system.refresh_processes(ProcessesToUpdate::Some(&[id]), true);
        let process = system.process(id).context("the station has stopped")?;
        Ok(Usage {
            cpu: Duration::from_millis(process.accumulated_cpu_time()),
            resident_mib: process.memory() as f64 / f64::from(1 << 20),
            open_files: process.open_files().unwrap_or_default(),
        })
    }

    /// As `kill -9` does.
    pub async fn kill(mut self) -> Result<()> {
        Ok(self.0.kill().await?)
    }
}
