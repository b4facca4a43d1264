use std::time::Duration;

use tokio::{sync::watch, task::JoinSet, time::sleep};

use crate::EngineError;

const RETRY: Duration = Duration::from_secs(120);

/// A model that loads in the background, and is tried again until it does. Dropping it gives up.
pub struct Loading<T> {
    outcome: watch::Receiver<Option<Result<T, String>>>,
    _task: JoinSet<()>,
}

impl<T: Clone + Send + Sync + 'static> Loading<T> {
    /// The first failure is logged, with what it means for the user.
    pub fn start<F>(otherwise: &'static str, load: impl Fn() -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<T, EngineError>> + Send,
    {
        let ((publish, outcome), mut task) = (watch::channel(None), JoinSet::new());
        task.spawn(async move {
            loop {
                let result = load().await.map_err(|error| error.to_string());
                let first = publish.send_replace(Some(result.clone())).is_none();
                match result {
                    Ok(_) => return,
                    Err(error) if first => tracing::warn!("{otherwise}: {error}"),
                    Err(_) => {}
                }
                sleep(RETRY).await;
            }
        });
        Self { outcome, _task: task }
    }

    /// Waits only for the first try.
    pub fn get(&self) -> impl Future<Output = Result<T, String>> + use<T> {
        let mut outcome = self.outcome.clone();
        async move {
            let tried = outcome.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
            tried.ok_or_else(|| EngineError::Cancelled.to_string())?
        }
    }
}
