//! Tools from the MCP servers that `station.toml` names. A bot never waits for a connection: it is
//! offered the tools of the servers that are up.

mod config;
mod connection;
mod server;

use std::sync::Arc;

use brain::{Fault, Kind};
use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};
use vocabulary::{BotId, ToolSpec};

pub use self::config::ServerConfig;
use self::server::{Failed, Server};
use crate::{Notes, settings::Settings};

pub(crate) struct Mcp {
    servers: Vec<Arc<Server>>,
    changes: watch::Sender<()>,
    stop: DropGuard,
    tasks: TaskTracker,
}

impl Mcp {
    /// Connects in the background.
    pub fn start(settings: &Settings) -> Self {
        let (changes, stop) = (watch::Sender::new(()), CancellationToken::new());
        let (mut servers, tasks) = (Vec::new(), TaskTracker::new());
        for config in settings.mcp_servers() {
            let (server, folder) = (Arc::new(Server::new(config.clone())), settings.folder());
            tasks.spawn(server.clone().keep_connected(
                folder.into(),
                changes.clone(),
                stop.clone(),
            ));
            servers.push(server);
        }
        Self { servers, changes, stop: stop.drop_guard(), tasks }
    }

    /// Changes whenever the tools on offer may have.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// What the bot may use now.
    pub fn tools(&self, bot: &BotId) -> impl Iterator<Item = ToolSpec> {
        self.working().flat_map(|server| server.tools(bot)).map(|(_, spec)| spec)
    }

    /// What has become of the servers that had some of these tools, and are now down.
    pub fn losses(&self, bot: &BotId, offered: &[ToolSpec]) -> Vec<Kind> {
        let missed = |server: &&Arc<Server>| {
            server.tools(bot).iter().any(|(_, spec)| offered.contains(spec))
        };
        self.servers.iter().filter(missed).filter_map(|server| server.outage()).map(fault).collect()
    }

    /// `None` if it is not one of [`Self::tools`].
    pub fn call(
        &self,
        bot: &BotId,
        name: &str,
        arguments: &Value,
        notes: &Notes,
    ) -> Option<BoxFuture<'static, Result<String, String>>> {
        let (server, (tool, _)) = self.working().find_map(|server| {
            Some((server, server.tools(bot).into_iter().find(|(_, spec)| spec.name == name)?))
        })?;
        let notes = notes.clone();
        let explain = move |failed| match failed {
            Failed::Tool(why) => why,
            Failed::Server(why) => {
                notes.note(fault(why.clone()));
                why
            }
        };
        Some(server.clone().call(tool, arguments.clone()).map(|it| it.map_err(explain)).boxed())
    }

    /// Waits until the commands have ended.
    pub async fn stop(&self) {
        self.stop.token().cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn working(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.iter().filter(|server| server.outage().is_none())
    }
}

fn fault(message: String) -> Kind {
    Kind::Error { source: Fault::Mcp, message }
}
