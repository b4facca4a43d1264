//! A stand-in language model: its first word comes after 200 ms, and then 50 a second.

use std::{
    convert::Infallible,
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use axum::{
    Json, Router,
    response::{Sse, sse},
    routing::post,
    serve::ListenerExt,
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    task::JoinSet,
    time::{Instant, sleep_until},
};

const FIRST_TOKEN: Duration = Duration::from_millis(200);
const TOKEN: Duration = Duration::from_millis(20);
/// Given in turn.
pub(super) const REPLIES: [&str; 7] = [
    "The market opens at nine. It closes early on Sundays.",
    "I would take the bus, since parking there is hard.",
    "Yes, that should work. Give it about an hour.",
    "Most people start with the edges and work inwards.",
    "There are seven of them. The last one is the smallest.",
    "It depends on the weather, so ask me again tomorrow.",
    "Nobody knows for certain. Some say it was the wind.",
];
/// Twenty words, which take some seven seconds to say.
pub(super) const PASSAGE: &str = "The ferry left the island at dawn, and the passengers watched the \
    grey cliffs sink slowly behind the waves. ";

pub(super) struct Paced {
    pub url: String,
    requests: Arc<AtomicUsize>,
    _serving: JoinSet<()>,
}

impl Paced {
    pub async fn serve() -> Result<Self> {
        let (requests, mut serving) = (Arc::<AtomicUsize>::default(), JoinSet::new());
        let counted = requests.clone();
        let answer = async move |Json(request): Json<Value>| {
            let (began, number) = (Instant::now(), counted.fetch_add(1, Ordering::Relaxed));
            let last = request["messages"].as_array().and_then(|messages| messages.last());
            let asked = last.and_then(|message| message["content"].as_str()?.lines().next());
            let reply = match asked.is_some_and(|asked| asked.contains("story")) {
                true => PASSAGE.repeat(4),
                false => REPLIES[number % REPLIES.len()].into(),
            };
            let words =
                reply.split(' ').map(|word| json!({"delta": {"content": format!(" {word}")}}));
            let choices = Vec::from_iter(words.chain([json!({"finish_reason": "stop"})]));
            Sse::new(stream::iter((0..).zip(choices)).then(move |(index, choice)| async move {
                sleep_until(began + FIRST_TOKEN + TOKEN * index).await;
                Ok::<_, Infallible>(
                    sse::Event::default().data(json!({"choices": [choice]}).to_string()),
                )
            }))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let routes = Router::new().route("/v1/chat/completions", post(answer));
        serving.spawn(async move { drop(axum::serve(listener, routes).await) });
        Ok(Self { url, requests, _serving: serving })
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }
}
