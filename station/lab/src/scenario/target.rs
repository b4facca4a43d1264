use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::{BoxFuture, FutureExt, Shared};
use serde_json::Value;
use tokio::task::JoinSet;
use vocabulary::BotId;

use super::{Live, Script, model_server, run::Stage};
use crate::Client;

const CLEAN_UP: Duration = Duration::from_secs(30);

/// A running station, and how to use it.
#[derive(Clone)]
pub struct Target {
    pub client: Client,
    /// By default each run has a new bot, which is removed afterwards.
    pub bot: Option<BotId>,
    /// Added to every deadline.
    pub slack_ms: u32,
    /// Ends a run early, but not before it has tidied up.
    pub stop: Shared<BoxFuture<'static, ()>>,
}

impl Target {
    pub fn new(
        client: Client,
        slack_ms: u32,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Self {
        Self { client, bot: None, slack_ms, stop: stop.boxed().shared() }
    }

    pub async fn check(&self) -> Result<()> {
        self.client.get::<Value>("/api/bots").await.map(drop)
    }

    /// Lends `trial` a bot that asks `script`, if there is one, and then puts everything back.
    pub(crate) async fn with_bot<T>(
        &self,
        script: Option<Script>,
        trial: impl AsyncFnOnce(&mut Live) -> Result<T>,
    ) -> Result<T> {
        let bot = self.bot.clone().unwrap_or_else(|| BotId::for_test(fastrand::u32(..)));
        let mut live = Live::new(self.client.clone(), bot);
        let mut model = JoinSet::new();
        let run = async {
            live.begin().await?;
            if let Some(script) = script {
                let url = model_server::serve(script, &self.client.url, &mut model).await?;
                // A scripted fault must not bring the station's second choice into play.
                let only =
                    [("LLM_URL", &*url), ("LLM_FALLBACK_URL", ""), ("LLM_FALLBACK_MODEL", "")];
                live.set(only.into_iter().map(|(key, text)| (key.into(), text.into())).collect())
                    .await?;
            }
            trial(&mut live).await
        };
        let result = tokio::select! {
            biased;
            () = self.stop.clone() => Err(anyhow::anyhow!("stopped")),
            result = run => result,
        };
        let name = live.bot.clone();
        let tidied = tokio::time::timeout(CLEAN_UP, live.end(self.bot.is_none())).await;
        let tidied = tidied.map_err(Into::into).flatten();
        let result = result?;
        tidied.with_context(|| format!("could not tidy up after using the bot {name}"))?;
        Ok(result)
    }
}
