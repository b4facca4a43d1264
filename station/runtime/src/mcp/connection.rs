use std::{env, path::Path, sync::Arc, time::Duration};

use engines::{Route, root_cause};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceExt,
    model::{ClientConfig, Implementation, Tool},
    service::{ClientInitializeError, NotificationContext, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::{process::Command, sync::Notify, time::timeout};
use tokio_util::sync::CancellationToken;

use super::config::{Reach, ServerConfig};

/// Enough for a launcher such as npx to install the server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const LIST_TIMEOUT: Duration = Duration::from_secs(10);
/// What a command inherits. The rest of the environment may hold the station's API keys.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL TERM LANG TMPDIR TZ \
    APPDATA LOCALAPPDATA PATHEXT SYSTEMROOT TEMP USERPROFILE";

/// The station's side. It offers a server nothing, and is notified when the tools have changed.
pub(super) struct Client(pub Arc<Notify>);

impl ClientHandler for Client {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }

    fn get_info(&self) -> ClientConfig {
        let station = Implementation::new("station", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(Default::default(), station)
    }
}

impl ServerConfig {
    /// Connects, lists the names of the tools, and hangs up.
    pub async fn survey(&self, folder: &Path) -> Result<Vec<String>, String> {
        let service = self.connect(folder, Client(Arc::default()), Default::default()).await?;
        let tools = self.list(service.peer()).await;
        service.cancel().await.ok();
        Ok(tools?.into_iter().map(|tool| tool.name.into()).collect())
    }

    /// A command runs in `folder`, until `stop`.
    pub(super) async fn connect(
        &self,
        folder: &Path,
        client: Client,
        stop: CancellationToken,
    ) -> Result<RunningService<RoleClient, Client>, String> {
        let greeted = match &self.reach {
            Reach::Command { program, args, env } => {
                let inherited = INHERITED.split(' ').filter_map(|it| Some((it, env::var_os(it)?)));
                let mut command = Command::new(program);
                command.args(args).current_dir(folder).env_clear().envs(inherited).envs(env);
                command.kill_on_drop(true);
                let child = TokioChildProcess::new(command);
                let child = child.map_err(|error| format!("cannot run {program}: {error}"))?;
                timeout(START_TIMEOUT, client.serve_with_ct(child, stop)).await
            }
            Reach::Http { url, token } => {
                let http = Route::to(url).confined_client().map_err(|error| root_cause(&error))?;
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                config.auth_header = token.clone();
                let transport = StreamableHttpClientTransport::with_client(http.clone(), config);
                timeout(START_TIMEOUT, client.serve_with_ct(transport, stop)).await
            }
        };
        let greeted = greeted.map_err(|_| format!("it did not answer in {START_TIMEOUT:?}"))?;
        let is_http = matches!(self.reach, Reach::Http { .. });
        greeted.map_err(|error| match error {
            ClientInitializeError::TransportError { error, .. } if is_http => {
                self.quote(&root_cause(&error))
            }
            ClientInitializeError::TransportError { .. }
            | ClientInitializeError::ConnectionClosed(_) => "it ended before it answered".into(),
            error => self.quote(&error.to_string()),
        })
    }

    pub(super) async fn list(&self, peer: &Peer<RoleClient>) -> Result<Vec<Tool>, String> {
        let listed = timeout(LIST_TIMEOUT, peer.list_all_tools()).await;
        let listed =
            listed.map_err(|_| format!("it did not list its tools in {LIST_TIMEOUT:?}"))?;
        listed.map_err(|error| self.quote(&root_cause(&error)))
    }
}
