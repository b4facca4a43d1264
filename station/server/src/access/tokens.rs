use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use runtime::{private_folder, sync_directory, write_file_durably};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use vocabulary::{BotId, Time};

use super::TokenName;

/// A token's file is rewritten for its last use at most this often.
pub(super) const LAST_USE_RESOLUTION: Duration = Duration::from_mins(1);

/// The tokens in a data folder. Each is a file, so that `station token` can add one while the
/// station runs.
#[derive(Clone)]
pub struct Tokens {
    data_directory: PathBuf,
    directory: PathBuf,
    /// Held while a file is rewritten or removed, so that a rewrite cannot undo a revocation.
    write_lock: Arc<Mutex<()>>,
    /// For each token in use: what ends its connections.
    cuts: Arc<Mutex<HashMap<String, CancellationToken>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub id: String,
    /// The one bot whose peer it may be. `None` may do everything.
    pub bot: Option<BotId>,
    pub created_at: Time,
    #[serde(default)]
    pub name: Option<TokenName>,
    #[serde(default)]
    pub last_used_at: Option<Time>,
    /// The xiaozhi device that it was made for. It is then good for nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) device: Option<Device>,
    secret: String,
}

/// What a xiaozhi device says that it is.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Device {
    pub device_id: String,
    /// Random, and all that stands between a caller and the device's token, so it is never shown.
    pub client_id: String,
    pub board: String,
}

impl Device {
    pub fn is(&self, other: &Self) -> bool {
        self.device_id == other.device_id
            && self.client_id.as_bytes().ct_eq(other.client_id.as_bytes()).into()
    }
}

impl Token {
    pub fn text(&self) -> String {
        format!("{}.{}", self.id, self.secret)
    }

    /// The token is in the fragment, which a browser sends to no server.
    pub fn link(&self, base: &str) -> String {
        let page = self.bot.as_ref().map_or("/".into(), |bot| format!("/face?bot={bot}"));
        format!("{base}{page}#token={}", self.text())
    }

    fn is_last_use_stale(&self, now: Time) -> bool {
        let resolution_ms = LAST_USE_RESOLUTION.as_millis() as u64;
        self.last_used_at.is_none_or(|time| now.0.abs_diff(time.0) >= resolution_ms)
    }
}

impl Tokens {
    pub fn new(data_dir: &Path) -> Self {
        let (write_lock, cuts) = Default::default();
        Self {
            data_directory: data_dir.into(),
            directory: data_dir.join("tokens"),
            write_lock,
            cuts,
        }
    }

    /// Oldest first, without those of xiaozhi devices.
    pub fn list(&self) -> Vec<Token> {
        self.all().into_iter().filter(|token| token.device.is_none()).collect()
    }

    pub(crate) fn all(&self) -> Vec<Token> {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        let mut tokens =
            Vec::from_iter(files.filter_map(|file| self.read(file.file_name().to_str()?)));
        tokens.sort_by_key(|token| token.created_at);
        tokens
    }

    pub fn find_or_create(&self, bot: Option<BotId>, name: Option<TokenName>) -> io::Result<Token> {
        let found = self.list().into_iter().find(|token| token.bot == bot && token.name == name);
        found.map_or_else(|| self.create(bot, name), Ok)
    }

    pub(crate) fn create(&self, bot: Option<BotId>, name: Option<TokenName>) -> io::Result<Token> {
        self.save_token(Token { name, ..generate_token(bot)? })
    }

    pub(crate) fn create_for(
        &self,
        bot: Option<BotId>,
        device: Option<Device>,
    ) -> io::Result<Token> {
        self.save_token(Token { device, ..generate_token(bot)? })
    }

    /// Returns the token if `text` is valid, and records that use.
    pub(crate) fn verify(&self, text: &str) -> Option<Token> {
        let (id, secret) = text.split_once('.')?;
        let token = self
            .read(id)
            .filter(|token| token.secret.as_bytes().ct_eq(secret.as_bytes()).into())?;
        if token.is_last_use_stale(get_current_time()) {
            self.record_use(id);
        }
        Some(token)
    }

    /// Saves the last use in the background, so that no request waits for the disk or fails with it.
    pub(super) fn record_use(&self, id: &str) {
        let (tokens, id, now) = (self.clone(), id.to_string(), get_current_time());
        spawn_blocking(move || {
            let _guard = tokens.write_lock.lock();
            let token = tokens.read(&id).filter(|token| token.is_last_use_stale(now))?;
            tokens.save_token(Token { last_used_at: Some(now), ..token }).ok()
        });
    }

    /// Returns `None` if there is no token with this `id`.
    pub(crate) fn rename_token(
        &self,
        id: &str,
        name: Option<TokenName>,
    ) -> io::Result<Option<Token>> {
        let _guard = self.write_lock.lock();
        self.read(id).map(|token| self.save_token(Token { name, ..token })).transpose()
    }

    /// Cancelled when the token is revoked, or when `stopping` is.
    pub(crate) fn cut(&self, token: &Token, stopping: &CancellationToken) -> CancellationToken {
        self.cuts.lock().entry(token.id.clone()).or_insert_with(|| stopping.child_token()).clone()
    }

    /// Returns once the revocation would survive a power cut.
    pub(crate) fn revoke(&self, id: &str) -> io::Result<Option<Token>> {
        let _guard = self.write_lock.lock();
        let Some(token) = self.read(id) else { return Ok(None) };
        fs::remove_file(self.directory.join(id))?;
        self.cuts.lock().entry(id.into()).or_default().cancel();
        sync_directory(&self.directory)?;
        Ok(Some(token))
    }

    fn save_token(&self, token: Token) -> io::Result<Token> {
        if !self.directory.exists() {
            private_folder(&self.directory)?;
            sync_directory(&self.data_directory)?;
        }
        write_file_durably(&self.directory.join(&token.id), &serde_json::to_vec(&token)?)?;
        Ok(token)
    }

    fn read(&self, id: &str) -> Option<Token> {
        let is_id = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        serde_json::from_slice(&fs::read(is_id.then(|| self.directory.join(id))?).ok()?).ok()
    }
}

fn generate_token(bot: Option<BotId>) -> io::Result<Token> {
    let mut secret = [0; 24];
    getrandom::fill(&mut secret).map_err(io::Error::other)?;
    Ok(Token {
        id: format!("{:016x}", getrandom::u64().map_err(io::Error::other)?),
        bot,
        created_at: get_current_time(),
        name: None,
        last_used_at: None,
        device: None,
        secret: BASE64_URL_SAFE_NO_PAD.encode(secret),
    })
}

fn get_current_time() -> Time {
    Time(jiff::Timestamp::now().as_millisecond())
}
