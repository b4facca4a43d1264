//! What a provider answers, served on this machine to the real clients.

use std::sync::{LazyLock, Mutex};

use axum::{Router, http::StatusCode, serve::ListenerExt};
use engines::{Chat, Priority, Provider, Recognizer, RemoteChat, RemoteRecognizer, Service};
use futures::StreamExt;
use tokio::{net::TcpListener, runtime::Runtime};
use vocabulary::{ChatEvent, ChatRequest};

static ANSWER: Mutex<(StatusCode, Vec<u8>)> = Mutex::new((StatusCode::OK, Vec::new()));
static SERVER: LazyLock<(Runtime, String)> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    let router =
        Router::new().fallback(async |_: axum::body::Bytes| ANSWER.lock().unwrap().clone());
    runtime.spawn(axum::serve(listener, router).into_future());
    (runtime, url)
});

pub fn provider(bytes: &[u8]) {
    let (runtime, url) = &*SERVER;
    let at = |path| Provider::new(Service::Llm, &format!("{url}{path}"), "model", Some("key"));
    let (ok, refused) = (StatusCode::OK, StatusCode::TOO_MANY_REQUESTS);
    runtime.block_on(async {
        for (status, path) in [(refused, "/v1"), (ok, "/v1"), (ok, "/v1/messages")] {
            *ANSWER.lock().unwrap() = (status, bytes.into());
            let events: Vec<_> =
                RemoteChat(at(path)).answer(ChatRequest::default()).collect().await;
            let last = events.iter().position(|event| !matches!(event, ChatEvent::Text(_)));
            assert_eq!(last, Some(events.len() - 1), "{events:?}");
        }
        let recognizer = RemoteRecognizer { provider: at("/v1"), language: String::new() };
        if let Ok(heard) =
            recognizer.recognize(vec![0.0; 16], String::new(), Priority::Background).await
        {
            assert!((0.0..=1.0).contains(&heard.confidence), "{heard:?}");
        }
    });
}
