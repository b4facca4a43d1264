use std::{convert::Infallible, path::PathBuf, sync::Arc};

use engines::root_cause;
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool},
};
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time::{Duration, Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use vocabulary::{BotId, ToolSpec};

use super::{ServerConfig, connection::Client};

/// The least and the most time between two attempts, or two listings.
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(60));
/// The longest name that providers take.
const MAX_NAME_CHARS: usize = 64;

/// One server, kept connected in the background.
pub(super) struct Server {
    config: ServerConfig,
    /// The last that it listed, even if it has been lost since.
    tools: Mutex<Vec<Tool>>,
    /// Or why there is none.
    peer: Mutex<Result<Peer<RoleClient>, String>>,
    /// Has the tools listed again, which also finds out whether the server is still there.
    doubt: Arc<Notify>,
}

impl Server {
    pub fn new(config: ServerConfig) -> Self {
        let peer = Mutex::new(Err("it is starting".into()));
        Self { config, tools: Mutex::default(), peer, doubt: Arc::default() }
    }

    /// What this bot may use, each with the server's own name for it.
    pub fn tools(&self, bot: &BotId) -> Vec<(String, ToolSpec)> {
        let spec = |tool: &Tool| {
            let name = format!("{}_{}", self.config.name, tool.name);
            let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            ToolSpec {
                name: name.chars().map(plain).take(MAX_NAME_CHARS).collect(),
                description: tool.description.as_deref().unwrap_or_default().into(),
                parameters: Value::Object((*tool.input_schema).clone()),
            }
        };
        let tools = self.tools.lock();
        let allowed = tools.iter().filter(|tool| self.config.allows(bot, &tool.name));
        allowed.map(|tool| (tool.name.to_string(), spec(tool))).collect()
    }

    /// Why it cannot be used now, if so.
    pub fn outage(&self) -> Option<String> {
        self.peer.lock().as_ref().err().cloned()
    }

    pub async fn keep_connected(
        self: Arc<Self>,
        folder: PathBuf,
        changes: watch::Sender<()>,
        stop: CancellationToken,
    ) {
        let ((least, most), mut pause) = (PAUSES, PAUSES.0);
        loop {
            let began = Instant::now();
            let session = async {
                let client = Client(self.doubt.clone());
                let service = self.config.connect(&folder, client, stop.child_token()).await?;
                tokio::select! {
                    failed = self.follow(service.peer().clone(), &changes) => failed,
                    _ = service.waiting() => Err("it hung up".into()),
                }
            };
            let Err(why) = session.await;
            if stop.is_cancelled() {
                return;
            }
            let why = format!("the MCP server {} is down: {why}", self.config.name);
            if self.outage().as_ref() != Some(&why) {
                tracing::warn!("{why}");
                *self.peer.lock() = Err(why);
                changes.send_replace(());
            }
            pause = if began.elapsed() > 2 * most { least } else { pause };
            if stop.run_until_cancelled(sleep(pause)).await.is_none() {
                return;
            }
            pause = most.min(2 * pause);
        }
    }

    async fn follow(
        &self,
        peer: Peer<RoleClient>,
        changes: &watch::Sender<()>,
    ) -> Result<Infallible, String> {
        loop {
            let tools = self.config.list(&peer).await?;
            *self.tools.lock() = tools;
            *self.peer.lock() = Ok(peer.clone());
            changes.send_replace(());
            tokio::join!(sleep(PAUSES.0), self.doubt.notified());
        }
    }

    /// Dropping the call tells the server to cancel it.
    pub async fn call(self: Arc<Self>, tool: String, arguments: Value) -> Result<String, Failed> {
        let peer = self.peer.lock().clone().map_err(Failed::Server)?;
        let arguments = serde_json::from_value(arguments).unwrap_or_default();
        let call = peer.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let ServerConfig { name, timeout: patience, .. } = &self.config;
        let what = match timeout(*patience, call).await {
            Ok(Ok(result)) => {
                let text = self.config.quote(&describe(&result));
                return if result.is_error == Some(true) {
                    Err(Failed::Tool(text))
                } else {
                    Ok(text)
                };
            }
            Ok(Err(ServiceError::McpError(error))) => {
                return Err(Failed::Tool(self.config.quote(&error.message)));
            }
            Ok(Err(error)) => format!("failed: {}", self.config.quote(&root_cause(&error))),
            Err(_) => format!("did not answer in {patience:?}"),
        };
        self.doubt.notify_one();
        Err(Failed::Server(format!("the MCP server {name} {what}")))
    }
}

pub(super) enum Failed {
    /// The server works, and said no.
    Tool(String),
    Server(String),
}

/// The model is given only text.
fn describe(result: &CallToolResult) -> String {
    let part = |block: &ContentBlock| match block {
        ContentBlock::Text(text) => text.text.clone(),
        ContentBlock::Resource(resource) => resource.get_text(),
        ContentBlock::ResourceLink(link) => link.uri.clone(),
        _ => "(a picture or a sound, which you cannot be shown)".into(),
    };
    match &result.structured_content {
        Some(data) if result.content.is_empty() => data.to_string(),
        _ => Vec::from_iter(result.content.iter().map(part)).join("\n"),
    }
}
