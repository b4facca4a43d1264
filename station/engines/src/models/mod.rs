mod claim;
pub(crate) mod pins;
mod progress;
#[cfg(test)]
mod tests;

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use indicatif::ProgressBar;
use reqwest::Response;
use ring::digest::{Context, SHA256};
use tokio::{fs::File, io::AsyncWriteExt};
use url::Url;

use self::{
    claim::{Claim, get_failure_marker_path},
    pins::Pin,
    progress::Progress,
};
use crate::{
    EngineError,
    error::{AnyError, root_cause},
    http::{Route, printable},
};

const HUB: &str = "https://huggingface.co";
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// The folder of model files. A file that is there is trusted; a missing one is downloaded, and
/// appears only once it has been checked. Several processes may share the folder.
#[derive(Clone)]
pub struct Models {
    dir: PathBuf,
    endpoint: String,
    read_only: bool,
    progress: Arc<Progress>,
}

impl Models {
    /// Downloads come from `HF_ENDPOINT` if it is set, and otherwise from huggingface.co.
    pub fn new(dir: PathBuf) -> Self {
        let mirror = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        let endpoint = mirror.unwrap_or_else(|| HUB.into());
        Self { dir, endpoint, read_only: false, progress: Arc::default() }
    }

    /// Downloads from this mirror instead.
    pub fn with_endpoint(self, endpoint: &str) -> Self {
        Self { endpoint: endpoint.into(), ..self }
    }

    /// Writes nothing: a missing file is [`EngineError::Absent`].
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// `station/models` in the user's cache folder, or in the current one if there is no user.
    pub fn default_dir() -> PathBuf {
        dirs::cache_dir().unwrap_or_default().join("station").join("models")
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What is being downloaded or converted now, and how far it has got.
    pub fn progress(&self) -> Option<String> {
        self.progress.describe()
    }

    pub(crate) fn begin(&self, label: String, bytes: u64) -> Arc<ProgressBar> {
        self.progress.begin(label, bytes)
    }

    pub(crate) async fn claim(&self, name: &str) -> Result<Option<Claim>, EngineError> {
        if self.read_only && !self.dir.join(name).exists() {
            return Err(EngineError::Absent(self.dir.join(name)));
        }
        Claim::acquire(&self.dir, name).await
    }

    /// Whether the file is missing because its last download failed.
    pub(crate) fn failed_before(&self, pin: Pin) -> bool {
        let marker = get_failure_marker_path(&self.dir, pin.name);
        !self.read_only && !self.dir.join(pin.name).exists() && marker.exists()
    }

    pub(crate) async fn fetch(&self, pin: Pin<'_>) -> Result<PathBuf, EngineError> {
        // The marker only decides whether a later start waits, so an error on it is ignored.
        let marker = get_failure_marker_path(&self.dir, pin.name);
        if let Some(claim) = self.claim(pin.name).await? {
            let result = self.download(pin, &claim.draft).await;
            result.inspect_err(|_| drop(std::fs::write(&marker, "")))?;
            claim.publish()?;
        }
        if !self.read_only {
            std::fs::remove_file(marker).ok();
        }
        Ok(self.dir.join(pin.name))
    }

    /// Frees the space of a file that has served its purpose, unless the user put it there.
    pub(crate) fn discard_download(&self, pin: Pin) {
        if Claim::was_made(&self.dir, pin.name) {
            let _ = std::fs::remove_file(self.dir.join(pin.name));
        }
    }

    pub(crate) fn download_error(&self, pin: Pin, cause: String) -> EngineError {
        let url = self.url_of(pin);
        let url = Url::parse(&url).map_or(url, |url| printable(&url));
        EngineError::Download { url, path: self.dir.join(pin.name), cause }
    }

    fn url_of(&self, Pin { repository, path, .. }: Pin) -> String {
        let endpoint = self.endpoint.trim_end_matches('/');
        format!("{endpoint}/{}/resolve/{}/{path}", repository.name, repository.revision)
    }

    async fn download(&self, pin: Pin<'_>, draft: &Path) -> Result<(), EngineError> {
        let failed = |cause| self.download_error(pin, cause);
        let mut response = request(&self.url_of(pin)).await.map_err(|e| failed(root_cause(&*e)))?;
        let bar = self.begin(format!("downloading {}", pin.name), pin.bytes);
        let mut file = File::create(draft).await.map_err(EngineError::store(draft))?;
        let mut hash = Context::new(&SHA256);
        while bar.position() <= pin.bytes
            && let Some(chunk) = response.chunk().await.map_err(|e| failed(root_cause(&e)))?
        {
            file.write_all(&chunk).await.map_err(EngineError::store(draft))?;
            hash.update(&chunk);
            bar.inc(chunk.len() as u64);
        }

        if bar.position() != pin.bytes {
            return Err(failed(format!("it is not {} bytes long", pin.bytes)));
        }
        let sha256 = String::from_iter(hash.finish().as_ref().iter().map(|b| format!("{b:02x}")));
        if !pin.sha256.is_empty() && sha256 != pin.sha256 {
            return Err(failed(format!("its SHA-256 is {sha256}, not {}", pin.sha256)));
        }
        file.flush().await.map_err(EngineError::store(draft))?;
        file.sync_all().await.map_err(EngineError::store(draft))
    }
}

async fn request(url: &str) -> Result<Response, AnyError> {
    let url = Url::parse(url)?;
    let client = Route::to(&url).client().read_timeout(STALL_TIMEOUT).build()?;
    let response = client.get(url).send().await?;
    if !response.status().is_success() {
        return Err(format!("the server answered {}", response.status()).into());
    }
    Ok(response)
}
