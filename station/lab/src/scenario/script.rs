//! A model that answers as the scenario says, and when it says.

use std::{collections::VecDeque, sync::Arc};

use engines::Chat;
use futures::{FutureExt, StreamExt, stream, stream::BoxStream};
use parking_lot::Mutex;
use runtime::{ModelChoice, Notes, settings::BotSettings};
use serde_json::json;
use tokio::{sync::oneshot, time::sleep};
use vocabulary::{ChatEvent, ChatRequest, Message, ToolCall};

use super::{Call, Fail, Reply};
use crate::rig::FIRST_TOKEN;

const RETRY_MS: u32 = 300;

#[derive(Clone, Default)]
pub(crate) struct Script(Arc<Mutex<Lines>>);

#[derive(Default)]
struct Lines {
    ahead: VecDeque<Reply>,
    otherwise: Option<Reply>,
    /// Requests that have no reply, oldest first.
    waiting: Vec<oneshot::Sender<Reply>>,
    prompt: String,
    requests: usize,
}

impl Script {
    pub fn new(otherwise: Option<Reply>) -> Self {
        Self(Arc::new(Mutex::new(Lines { otherwise, ..Lines::default() })))
    }

    pub fn reply(&self, reply: Reply) {
        let mut lines = self.0.lock();
        lines.waiting.retain(|request| !request.is_closed());
        let unwanted = match lines.waiting.pop() {
            Some(request) => request.send(reply).err(),
            None => Some(reply),
        };
        lines.ahead.extend(unwanted);
    }

    pub fn is_waiting(&self) -> bool {
        self.0.lock().waiting.iter().any(|request| !request.is_closed())
    }

    /// The conversation in the last request.
    pub fn prompt(&self) -> String {
        self.0.lock().prompt.clone()
    }

    /// Only a turn offers tools. Other requests, as for a summary, must not use up its replies.
    pub fn ask(&self, texts: &[&str], offers_tools: bool) -> BoxStream<'static, ChatEvent> {
        if !offers_tools {
            return play(Reply { fail: Some(Fail::Permanent), ..Reply::default() }, 0);
        }
        let mut lines = self.0.lock();
        lines.requests += 1;
        lines.prompt = texts.join(" ").trim().into();
        let (request, replied) = oneshot::channel();
        let (ready, serial) = (lines.ahead.pop_front().or(lines.otherwise.clone()), lines.requests);
        lines.waiting.extend(ready.is_none().then_some(request));
        let answer = async move {
            let reply = match ready {
                Some(reply) => sleep(FIRST_TOKEN).map(|()| Some(reply)).await,
                None => replied.await.ok(),
            };
            reply.map_or_else(|| stream::pending().boxed(), |reply| play(reply, serial))
        };
        answer.flatten_stream().boxed()
    }
}

fn play(reply: Reply, serial: usize) -> BoxStream<'static, ChatEvent> {
    let hangs = (reply.fail == Some(Fail::Hang)).then(stream::pending);
    stream::iter(chat_events(reply, serial)).chain(stream::iter(hangs).flatten()).boxed()
}

/// `serial` makes the ids of its calls unique.
pub(crate) fn chat_events(Reply { text, call, fail }: Reply, serial: usize) -> Vec<ChatEvent> {
    let words = (!text.is_empty()).then_some(ChatEvent::Text(text)).into_iter();
    let failed = |retry_after_ms| ChatEvent::Failed {
        message: "the scripted model failed".into(),
        retry_after_ms,
    };
    let tool_call = |(index, Call { name, with }): (usize, &Call)| ToolCall {
        id: format!("call_{serial}_{index}"),
        name: name.clone(),
        arguments: json!(with).to_string(),
        extra: None,
    };
    let end = match fail {
        Some(Fail::Hang) => return words.collect(),
        Some(Fail::Temporary) => failed(Some(RETRY_MS)),
        Some(Fail::Permanent) => failed(None),
        None => {
            let calls = call.iter().flat_map(|calls| calls.iter());
            ChatEvent::Done { calls: calls.enumerate().map(tool_call).collect(), usage: None }
        }
    };
    words.chain([end]).collect()
}

impl Chat for Script {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let texts = request.messages.iter().map(Message::text).chain(request.note.as_deref());
        self.ask(&Vec::from_iter(texts), !request.tools.is_empty())
    }
}

impl ModelChoice for Script {
    fn choose(&self, _: &BotSettings, _: &Notes) -> Arc<dyn Chat> {
        Arc::new(self.clone())
    }
}
