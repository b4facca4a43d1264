use std::sync::Arc;

use engines::{Chat, EngineError, Priority, Recognizer, Speech, Voice};
use futures::{
    StreamExt,
    future::{BoxFuture, ready},
    stream,
    stream::BoxStream,
};
use monitoring::Journal;
use perception::Detector;
use runtime::{
    Clock, Engines, ModelChoice, Notes, Station,
    settings::{BotSettings, Settings},
};
use serde_json::{Map, Value};
use tokio::time::{Duration, sleep};
use vocabulary::{ChatEvent, ChatRequest, Recognition, Time, ToolCall};

/// Noon UTC on 1 January 2030.
const START: Time = Time(1_893_499_200_000);
pub(crate) const FIRST_TOKEN: Duration = Duration::from_millis(200);

/// A whole station, with a data folder of its own, whose clock moves only when nothing else can.
pub struct Rig {
    pub speech: Speech,
    pub model: Scripted,
    pub settings: Map<String, Value>,
}

impl Rig {
    /// Speech with no models: any sound is `heard`, and `voice` makes each piece's audio at once.
    pub fn fixed_speech(
        heard: &'static str,
        voice: fn(&str) -> Result<Vec<f32>, EngineError>,
    ) -> Speech {
        let fixed = Arc::new(Fixed { heard, voice });
        Speech { detector: Detector::earshot(), recognizer: fixed.clone(), voice: fixed }
    }

    /// Blocks until `trial` is over. Call it outside any async runtime.
    pub fn run<T>(
        self,
        trial: impl AsyncFnOnce(Station) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let engines = Engines { speech: self.speech, models: Arc::new(self.model) };
        on_virtual_time(engines, self.settings, trial)
    }
}

pub(crate) fn on_virtual_time<T>(
    engines: Engines,
    changes: Map<String, Value>,
    trial: impl AsyncFnOnce(Station) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let folder = tempfile::tempdir()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        let journal = Journal::open(&folder.path().join("station.db")).await?;
        // The embedded chat model cannot work on this clock.
        let settings = Settings::load(folder.path(), [("LLM_MODEL".into(), "none".into())])?;
        let station = Station::start(Clock::starting_at(START), journal, settings, engines).await?;
        if !changes.is_empty() {
            station.configure(None, changes).await?;
        }
        tokio::time::pause();
        trial(station).await
    })
}

/// A model that answers after 200 ms, with whatever the function writes. A tool's name and then its
/// arguments is a call.
#[derive(Clone)]
pub struct Scripted(Arc<dyn Fn(&ChatRequest) -> String + Send + Sync>);

impl Scripted {
    pub fn new(answer: impl Fn(&ChatRequest) -> String + Send + Sync + 'static) -> Self {
        Self(Arc::new(answer))
    }
}

impl Chat for Scripted {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let (text, id) = ((self.0)(&request), request.messages.len().to_string());
        let done = |calls| ChatEvent::Done { calls, usage: None };
        let offered =
            |(name, _): &(&str, &str)| request.tools.iter().any(|tool| tool.name == *name);
        let events = stream::iter(match text.split_once(' ').filter(offered) {
            Some((name, arguments)) => {
                vec![done(vec![ToolCall {
                    id,
                    name: name.into(),
                    arguments: arguments.into(),
                    extra: None,
                }])]
            }
            None => vec![ChatEvent::Text(text), done(Vec::new())],
        });
        stream::once(sleep(FIRST_TOKEN)).flat_map(move |()| events.clone()).boxed()
    }
}

impl ModelChoice for Scripted {
    fn choose(&self, _: &BotSettings, _: &Notes) -> Arc<dyn Chat> {
        Arc::new(self.clone())
    }
}

struct Fixed {
    heard: &'static str,
    voice: fn(&str) -> Result<Vec<f32>, EngineError>,
}

impl Voice for Fixed {
    fn speak(
        &self,
        text: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>> {
        Box::pin(ready((self.voice)(&text)))
    }
}

impl Recognizer for Fixed {
    fn recognize(
        &self,
        _: Vec<f32>,
        _: String,
        _: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        let text = self.heard.into();
        Box::pin(ready(Ok(Recognition { text, confidence: 0.9, finished: 0.9, stop_score: 0.0 })))
    }
}
