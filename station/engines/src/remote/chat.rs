use futures::{StreamExt, stream::BoxStream};
use jiff::Timestamp;
use reqwest::Response;
use url::Url;
use vocabulary::{ChatEvent, ChatRequest};

use super::{
    answer::Answer,
    anthropic,
    calls::Calls,
    failure::Failure,
    openai,
    provider::{Provider, TAIL_TIMEOUT, send},
    reader::{Dialect, Reader},
};
use crate::Chat;

/// A model behind OpenAI's `chat/completions` route, or Anthropic's `messages`. The second is for
/// Anthropic's own host, and for any address that ends in `/messages`.
///
/// Deadlines and retries are left to the caller.
#[derive(Clone)]
pub struct RemoteChat(pub Provider);

impl RemoteChat {
    async fn open(&self, request: &ChatRequest) -> Result<(Response, Reader), Failure> {
        let (post, dialect): (_, Dialect) = match self.0.base.as_ref().is_some_and(is_anthropic) {
            true => (anthropic::request(&self.0, request)?, anthropic::read),
            false => (openai::request(&self.0, request)?, openai::read),
        };
        let id_prefix = format!("call_{:x}", Timestamp::now().as_microsecond());
        let answer = Answer::new(Calls::new(self.0.origin(), id_prefix));
        Ok((send(post).await?, Reader::new(dialect, answer)))
    }
}

impl Chat for RemoteChat {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let chat = self.clone();
        async_stream::stream! {
            let (mut response, mut reader) = match chat.open(&request).await {
                Ok(opened) => opened,
                Err(failure) => return yield chat.0.explain(failure).into(),
            };
            loop {
                let read = match response.chunk().await {
                    Ok(Some(bytes)) => reader.feed(&bytes),
                    Ok(None) | Err(_) => reader.end(),
                };
                if read.is_err() || reader.is_done() {
                    let failed = read.map(|()| keep_connection(response)).err();
                    let failed = failed.map(|failure| chat.0.explain(failure).into());
                    for event in reader.take_events().into_iter().chain(failed) {
                        yield event;
                    }
                    return;
                }
                for event in reader.take_events() {
                    yield event;
                }
            }
        }
        .boxed()
    }
}

pub(super) fn is_anthropic(url: &Url) -> bool {
    let path = url.path().trim_end_matches('/');
    path.ends_with("/messages")
        || url.host_str() == Some("api.anthropic.com") && !path.ends_with("/chat/completions")
}

/// A connection is reused only if its last response was read to the end.
fn keep_connection(mut response: Response) {
    tokio::spawn(tokio::time::timeout(TAIL_TIMEOUT, async move {
        while let Ok(Some(_)) = response.chunk().await {}
    }));
}
