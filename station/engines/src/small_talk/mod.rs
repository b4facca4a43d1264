mod context;
mod convert;
mod model;
mod prompt;
mod reply;
mod source;
#[cfg(test)]
mod tests;
mod window;

use std::{path::PathBuf, sync::Arc};

use futures::{Stream, StreamExt, stream::BoxStream};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use vocabulary::{ChatEvent, ChatRequest, Usage};

use self::{model::Model, source::Source};
use crate::{Chat, EngineError, Models, Priority, Workers};

const MAX_REPLY_TOKENS: usize = 64;

/// Any more would only push each other out of the cache.
const MAX_READS_AHEAD: usize = 4;

/// The embedded chat model. It is good for small talk only, and ignores tools and notes.
///
/// Each token is a job at [`Priority::Speech`], so it takes turns with the voice and gives way to
/// anything more urgent. Clones share the model.
#[derive(Clone)]
pub struct SmallTalk {
    model: Arc<Model>,
    reading_ahead: Arc<Mutex<JoinSet<()>>>,
}

impl SmallTalk {
    /// `name` is empty for SmolLM2-360M-Instruct, or another size of it, or the path of a GGUF
    /// file with the Llama architecture and ChatML markers. Call [`Self::warm`] next.
    pub async fn load(models: &Models, workers: &Workers, name: &str) -> Result<Self, EngineError> {
        let model = Model::load(Self::fetch(models, workers, name).await?, workers).await?;
        Ok(Self { model: Arc::new(model), reading_ahead: Arc::default() })
    }

    pub(crate) async fn fetch(
        models: &Models,
        workers: &Workers,
        name: &str,
    ) -> Result<PathBuf, EngineError> {
        Source::named(name).map_err(EngineError::UnknownModel)?.fetch(models, workers).await
    }

    pub fn check_name(name: &str) -> Result<(), String> {
        Source::named(name).map(drop)
    }

    /// Reads a persona in the background, which would otherwise delay its first answer by seconds.
    pub async fn warm(&self, system: &str) -> Result<(), EngineError> {
        let opening = self.model.template.opening(system)?;
        self.model.read(&opening, &self.model.openings, Priority::Background).await.map(drop)
    }

    fn converse(self, request: ChatRequest) -> impl Stream<Item = Result<ChatEvent, EngineError>> {
        async_stream::try_stream! {
            let (model, template) = (&self.model, &self.model.template);
            let mut past = prompt::exchanges(request.messages);
            let question = past.pop().unwrap_or_default().question;
            let mut exchanges = past[past.len().saturating_sub(window::MAX_EXCHANGES)..]
                .iter()
                .map(|exchange| template.exchange(&exchange.question, &exchange.answer))
                .collect::<Result<Vec<_>, _>>()?;
            let opening = template.opening(&request.system)?;
            model.read(&opening, &model.openings, Priority::Speech).await?;

            // The history is kept apart from the question, which the next draft may word anew.
            let window = window::choose(&exchanges, |window| model.unread(&[&opening, window].concat()));
            let history = [&opening[..], &window].concat();
            model.read(&history, &model.conversations, Priority::Speech).await?;
            let prompt = [history, template.question(&question)?].concat();
            let mut context = model.read(&prompt, &model.conversations, Priority::Speech).await?;

            let mut answer = String::new();
            loop {
                let said = &context.tokens[prompt.len()..];
                let token = context.next_token(said).map_err(EngineError::inference)?;
                if template.is_special(token) || said.len() == MAX_REPLY_TOKENS {
                    break;
                }
                let text = template.decode(&[said, &[token]].concat())?;
                let (spoken, complete) = reply::spoken(&text);
                if let Some(new) = spoken.strip_prefix(&answer).filter(|new| !new.is_empty()) {
                    answer += new;
                    yield ChatEvent::Text(new.into());
                }
                if complete {
                    break;
                }
                context = model.extend(&context, &[token], Priority::Speech).await?;
            }

            model.conversations.keep(&context, None);
            exchanges.push(template.exchange(&question, &answer)?);
            self.read_ahead([opening, window::following(&window, &exchanges)].concat());
            let usage = Usage {
                prompt_tokens: prompt.len() as u32,
                completion_tokens: (context.tokens.len() - prompt.len()) as u32,
            };
            yield ChatEvent::Done { calls: Vec::new(), usage: Some(usage) };
        }
    }

    /// Reads the likely start of the next prompt while the reply plays.
    fn read_ahead(&self, prompt: Vec<u32>) {
        let model = self.model.clone();
        let mut tasks = self.reading_ahead.lock();
        while tasks.try_join_next().is_some() {}
        if tasks.len() < MAX_READS_AHEAD {
            tasks.spawn(async move {
                // A failure will recur, and be reported, in the turn that needs this prompt.
                let _ = model.read(&prompt, &model.conversations, Priority::Background).await;
            });
        }
    }
}

impl Chat for SmallTalk {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let failed = |error: EngineError| ChatEvent::Failed {
            message: error.to_string(),
            retry_after_ms: None,
        };
        self.clone().converse(request).map(move |event| event.unwrap_or_else(failed)).boxed()
    }
}
