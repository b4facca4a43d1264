use std::sync::Arc;

use brain::{Fault, Kind};
use engines::{Chat, EngineError, Priority, Recognizer, Voice};
use futures::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use tokio::time::{Duration, Instant, timeout};
use vocabulary::{ChatEvent, ChatRequest, Recognition};

use crate::{Notes, settings::BotSettings};

/// An engine that has failed is left alone for this long, or every request would wait for it.
const REST: Duration = Duration::from_secs(30);

/// Two engines, of which the second takes over when the first fails or stays silent.
#[derive(Clone)]
pub(super) struct Fallback<E> {
    first: E,
    second: E,
    source: Fault,
    patience: Duration,
    notes: Notes,
    /// When the first last failed, and why.
    outage: Arc<Mutex<Option<(Instant, String)>>>,
}

impl<E: Clone + Send + Sync + 'static> Fallback<E> {
    pub fn new(source: Fault, [first, second]: [E; 2], bot: &BotSettings, notes: &Notes) -> Self {
        let patience = Duration::from_millis(bot.llm.fallback_after_ms.into());
        Self { first, second, source, patience, notes: notes.clone(), outage: Arc::default() }
    }

    /// `None` if the second is to take over, which the timeline then shows.
    async fn try_first<T>(&self, attempt: impl Future<Output = Result<T, String>>) -> Option<T> {
        let resting = self.outage.lock().clone().filter(|(since, _)| since.elapsed() < REST);
        let why = match resting {
            Some((_, why)) => why,
            None => match timeout(self.patience, attempt).await {
                Ok(Ok(result)) => return Some(result),
                Ok(Err(why)) => self.first_failed(why),
                Err(_) => self.first_failed(format!(
                    "the first choice timed out after {:?}; look at its log, or raise FALLBACK_AFTER_MS",
                    self.patience
                )),
            },
        };
        self.notes.note(Kind::Fallback { source: self.source, why });
        None
    }

    fn first_failed(&self, why: String) -> String {
        *self.outage.lock() = Some((Instant::now(), why.clone()));
        why
    }

    /// With both down, whichever comes back first should be used. Returns why the first failed.
    fn second_failed(&self) -> Option<String> {
        self.outage.lock().take().map(|(_, cause)| cause)
    }

    fn either<T: Send + 'static>(
        &self,
        work: impl Fn(&E) -> BoxFuture<'static, Result<T, EngineError>> + Send + Sync + 'static,
    ) -> BoxFuture<'static, Result<T, EngineError>> {
        let this = self.clone();
        Box::pin(async move {
            let attempt = async { work(&this.first).await.map_err(|error| error.to_string()) };
            if let Some(result) = this.try_first(attempt).await {
                return Ok(result);
            }
            work(&this.second).await.map_err(|error| match this.second_failed() {
                Some(cause) => {
                    EngineError::Remote(format!("{cause}; the fallback failed too: {error}"))
                }
                None => error,
            })
        })
    }
}

impl Recognizer for Fallback<Arc<dyn Recognizer>> {
    fn recognize(
        &self,
        samples: Vec<f32>,
        earlier: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        self.either(move |engine| engine.recognize(samples.clone(), earlier.clone(), priority))
    }
}

impl Voice for Fallback<Arc<dyn Voice>> {
    fn speak(
        &self,
        text: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        self.either(move |engine| engine.speak(text.clone(), priority))
    }
}

/// An answer that has begun is never handed over, as its words may have been spoken. If it breaks
/// off and the brain asks again, the second answers.
impl Chat for Fallback<Arc<dyn Chat>> {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let this = self.clone();
        let open = async move {
            let attempt = async {
                let mut events = this.first.answer(request.clone());
                match events.next().await {
                    Some(ChatEvent::Failed { message, .. }) => Err(message),
                    opening => Ok(stream::iter(opening).chain(events).boxed()),
                }
            };
            let begun = this.try_first(attempt).await;
            let by_first = begun.is_some();
            let events = begun.unwrap_or_else(|| this.second.answer(request));
            events.inspect(move |event| match event {
                ChatEvent::Failed { message, .. } if by_first => {
                    this.first_failed(message.clone());
                }
                ChatEvent::Failed { .. } => drop(this.second_failed()),
                _ => {}
            })
        };
        open.flatten_stream().boxed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the next of its answers. One with no events never ends.
    struct Script(Mutex<Vec<Vec<ChatEvent>>>);

    impl Chat for Script {
        fn answer(&self, _: ChatRequest) -> BoxStream<'static, ChatEvent> {
            match self.0.lock().remove(0) {
                events if events.is_empty() => stream::pending().boxed(),
                events => stream::iter(events).boxed(),
            }
        }
    }

    fn says(text: &str) -> ChatEvent {
        ChatEvent::Text(text.into())
    }

    fn fails(message: &str) -> ChatEvent {
        ChatEvent::Failed { message: message.into(), retry_after_ms: None }
    }

    #[tokio::test(start_paused = true)]
    async fn the_second_answers_while_the_first_rests() {
        let first =
            vec![vec![fails("down")], vec![], vec![says("1"), fails("cut")], vec![says("1")]];
        let second = ["2", "2", "2", ""]
            .map(|text| vec![if text.is_empty() { fails("also") } else { says(text) }]);
        let pair = [first, second.into()].map(|all| Arc::new(Script(all.into())) as Arc<dyn Chat>);
        let (notes, mut noted) = Notes::channel();
        let chat = Fallback::new(Fault::Llm, pair, &BotSettings::default(), &notes);
        for (wait, expected, because) in [
            (Duration::ZERO, vec![says("2")], Some("down")),
            (REST / 2, vec![says("2")], Some("down")),
            (REST / 2, vec![says("2")], Some("the first choice timed out")),
            (REST, vec![says("1"), fails("cut")], None),
            (Duration::ZERO, vec![fails("also")], Some("cut")),
            (Duration::ZERO, vec![says("1")], None),
        ] {
            tokio::time::sleep(wait).await;
            assert_eq!(chat.answer(ChatRequest::default()).collect::<Vec<_>>().await, expected);
            match (noted.try_recv().ok(), because) {
                (Some(Kind::Fallback { why, .. }), Some(start)) => assert!(why.starts_with(start)),
                (note, _) => assert_eq!((note, because), (None, None)),
            }
        }
    }
}
