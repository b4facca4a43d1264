use std::{sync::Arc, time::Duration};

use engines::{Chat, Loading, Models, SmallTalk, Workers};
use futures::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use serde_json::json;
use vocabulary::{ChatEvent, ChatRequest, Message};

use super::commands::{self, Answer};

/// A question waits this long for the model, which is enough to read it from disk.
const LOAD_PATIENCE: Duration = Duration::from_secs(8);
const ABILITIES: &str =
    "I can tell the time, do sums, set timers, remember things and look around.";

/// Answers with no server: commands first, and small talk for the rest.
pub(super) struct BuiltIn(pub Option<Arc<Embedded>>);

/// The embedded model, which loads in the background.
pub(super) struct Embedded(Loading<SmallTalk>);

impl Embedded {
    pub fn load(models: Models, workers: Workers, name: String, system: String) -> Self {
        Self(Loading::start("only commands will work", move || {
            let (models, workers, name, system) =
                (models.clone(), workers.clone(), name.clone(), system.clone());
            async move {
                let model = SmallTalk::load(&models, &workers, &name).await?;
                model.warm(&system).await?;
                tracing::info!("the embedded chat model is ready");
                Ok(model)
            }
        }))
    }

    async fn answer(self: Arc<Self>, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        match tokio::time::timeout(LOAD_PATIENCE, self.0.get()).await {
            Ok(Ok(model)) => model.answer(request),
            Ok(Err(message)) => {
                stream::iter([ChatEvent::Failed { message, retry_after_ms: None }]).boxed()
            }
            Err(_) => reply(Answer::Say(format!("My chat model is still loading. {ABILITIES}"))),
        }
    }
}

impl Chat for BuiltIn {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        match (commands::answer(&request), &self.0) {
            (Some(answer), _) => reply(answer),
            (None, Some(model)) => {
                model.clone().answer(with_memory(request)).flatten_stream().boxed()
            }
            (None, None) => {
                let text = request.messages.last().map_or("", Message::text);
                let is_question = commands::is_question(&commands::tidy(text));
                let answer = if is_question { "I don't know. " } else { "" };
                reply(Answer::Say(format!("{answer}I have no chat model. {ABILITIES}")))
            }
        }
    }
}

/// The embedded model reads no note, so the memory that answers the question goes before it. The
/// model would give any other memory as the answer too.
fn with_memory(mut request: ChatRequest) -> ChatRequest {
    if let Some(Message::User { text }) = request.messages.last_mut()
        && let Some(memory) = commands::find_memory(&commands::tidy(text), request.note.as_deref())
    {
        *text = format!("(Earlier: {}) {text}", json!(memory.text));
    }
    request
}

fn reply(answer: Answer) -> BoxStream<'static, ChatEvent> {
    let done = |calls| ChatEvent::Done { calls, usage: None };
    let events = match answer {
        Answer::Say(text) => vec![ChatEvent::Text(text + "\n"), done(Vec::new())],
        Answer::Call(call) => vec![done(vec![call])],
    };
    stream::iter(events).boxed()
}
