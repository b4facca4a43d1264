//! The remote engines against servers on the loopback interface.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
    routing::post,
};
use engines::{Chat, Priority, Provider, RemoteChat, RemoteVoice, Service, Voice};
use futures::{StreamExt, stream};
use perception::audio::to_wav;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};
use vocabulary::{Attachment, ChatEvent, ChatRequest, Message, ToolCall, ToolSpec};

const KEY: &str = "sk-very-secret";
const HELLO: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"Hello\"}}]}\n\n";

struct Server {
    base: String,
    requests: mpsc::UnboundedReceiver<(HeaderMap, Value)>,
}

impl Server {
    async fn answering<R: IntoResponse>(
        answer: impl Fn() -> R + Clone + Send + Sync + 'static,
    ) -> Self {
        let (seen, requests) = mpsc::unbounded_channel();
        let completions = post(move |headers: HeaderMap, Json(body): Json<Value>| async move {
            seen.send((headers, body)).unwrap();
            answer().into_response()
        });
        let known = ["/v1/chat/completions", "/v1/messages", "/v1/audio/speech"];
        let routes = known.iter().fold(Router::new(), |all, at| all.route(at, completions.clone()));
        let routes = routes.route(
            "/v1/old/chat/completions",
            post(async || Redirect::temporary("/v1/chat/completions")),
        );
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { base, requests }
    }

    async fn ask(&self, request: ChatRequest) -> Vec<ChatEvent> {
        chat(&self.base, "m", Some(KEY)).answer(request).collect().await
    }

    async fn failure(&self) -> (String, Option<u32>) {
        match self.ask(ChatRequest::default()).await.pop() {
            Some(ChatEvent::Failed { message, retry_after_ms }) => (message, retry_after_ms),
            other => panic!("it ended with {other:?}"),
        }
    }
}

fn chat(base: &str, model: &str, key: Option<&str>) -> RemoteChat {
    RemoteChat(Provider::new(Service::Llm, base, model, key))
}

fn user(text: &str) -> Message {
    Message::User { text: text.into() }
}

#[tokio::test]
async fn every_dialect_streams_to_its_end() {
    for (body, call_count) in [
        (include_str!("../src/remote/dialects/openai.sse"), 2),
        (include_str!("../src/remote/dialects/llama_cpp.sse"), 0),
        (include_str!("../src/remote/dialects/ollama.sse"), 3),
        (include_str!("../src/remote/dialects/vllm.sse"), 1),
        (include_str!("../src/remote/dialects/gemini.sse"), 2),
    ] {
        let last = Server::answering(move || body).await.ask(ChatRequest::default()).await.pop();
        assert!(
            matches!(&last, Some(ChatEvent::Done { calls, .. }) if calls.len() == call_count),
            "{last:?}"
        );
    }
}

#[tokio::test]
async fn the_request_holds_valid_history_and_the_note() {
    let mut server = Server::answering(|| "data: [DONE]\n\n").await;
    let call =
        ToolCall { id: "a".into(), name: "look".into(), arguments: "{yaw".into(), extra: None };
    let tool =
        ToolSpec { name: "look".into(), description: "Looks.".into(), parameters: json!({}) };
    let request = ChatRequest {
        system: "Be kind.".into(),
        tools: Arc::new(vec![tool]),
        messages: vec![
            user("Look."),
            Message::Assistant { text: String::new(), calls: vec![call] },
            Message::Tool { call_id: "a".into(), text: "bad JSON".into() },
        ],
        note: Some("Be brief.".into()),
        ..ChatRequest::default()
    };
    server.ask(request).await;
    let (headers, body) = server.requests.recv().await.unwrap();
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    let expected = json!({
        "model": "m", "stream": true, "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function": {"name": "look", "description": "Looks.", "parameters": {}}}],
        "messages": [
            {"role": "system", "content": "Be kind."},
            {"role": "user", "content": "Look.\n\nBe brief."},
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}},
            ]},
            {"role": "tool", "tool_call_id": "a", "content": "bad JSON"},
        ],
    });
    assert_eq!(body, expected);
}

#[tokio::test]
async fn attachments_join_the_last_user_message_or_follow_a_tool_result() {
    let mut server = Server::answering(|| "data: [DONE]\n\n").await;
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,AQ=="}});
    let audio = json!({"type": "input_audio", "input_audio": {"data": "Ag==", "format": "wav"}});
    for (last, expected) in [
        (
            user("Look."),
            json!([{"role": "user", "content": [{"type": "text", "text": "Look."}, image, audio]}]),
        ),
        (
            Message::Tool { call_id: "a".into(), text: "Seen.".into() },
            json!([
                {"role": "tool", "tool_call_id": "a", "content": "Seen."},
                {"role": "user", "content": [image, audio]},
            ]),
        ),
    ] {
        let attachments = vec![Attachment::Jpeg([1].into()), Attachment::Wav([2].into())];
        server.ask(ChatRequest { messages: vec![last], attachments, ..Default::default() }).await;
        assert_eq!(server.requests.recv().await.unwrap().1["messages"], expected);
    }
}

#[tokio::test]
async fn what_is_empty_is_left_out_and_any_form_of_the_base_works() {
    let mut server = Server::answering(|| "data: [DONE]\n\n").await;
    for ending in ["/", "/chat/completions", "/old"] {
        let chat = chat(&format!("{}{ending}", server.base), "", Some(""));
        chat.answer(ChatRequest::default()).count().await;
        let (headers, body) = server.requests.try_recv().unwrap();
        assert!(!headers.contains_key("authorization"));
        assert_eq!((body.get("model"), body.get("tools")), (None, None));
    }
}

#[tokio::test]
async fn a_signature_returns_only_to_its_origin() {
    let gemini = || include_str!("../src/remote/dialects/gemini.sse");
    let (signer, other) = (Server::answering(gemini).await, Server::answering(gemini).await);
    let Some(ChatEvent::Done { calls, .. }) = signer.ask(ChatRequest::default()).await.pop() else {
        panic!("the answer failed");
    };
    let messages = vec![Message::Assistant { text: String::new(), calls }];
    for (mut server, expected) in
        [(signer, json!({"google": {"thought_signature": "s1"}})), (other, Value::Null)]
    {
        while server.requests.try_recv().is_ok() {}
        server.ask(ChatRequest { messages: messages.clone(), ..ChatRequest::default() }).await;
        let (_, body) = server.requests.recv().await.unwrap();
        assert_eq!(body["messages"][0]["tool_calls"][0]["extra_content"], expected);
    }
}

#[tokio::test]
async fn failures_give_cause_and_remedy_but_never_the_key() {
    let error = json!({"error": {"message": format!("Wrong key {KEY}.")}});
    for (status, body, expected, retry) in [
        (401, error.to_string(), "401 Unauthorized: Wrong key [key]; check LLM_API_KEY", None),
        (429, format!("[{error}]"), "Wrong key [key]; wait", Some(2000)),
        (502, format!("<p>\n{KEY}"), "502 Bad Gateway: <p> [key]; try again", Some(2000)),
        (404, String::new(), "404 Not Found; check LLM_MODEL and LLM_URL", None),
        (200, format!("data: {error}\n\n"), "reported an error: Wrong key [key]", Some(300)),
        (
            200,
            format!("<html>{KEY}"),
            "other than an answer: <html>[key]; check that LLM_URL",
            None,
        ),
    ] {
        let status = StatusCode::from_u16(status).unwrap();
        let server =
            Server::answering(move || (status, [("retry-after", "2")], body.clone())).await;
        let (message, retry_after_ms) = server.failure().await;
        assert!(message.contains(expected) && !message.contains(KEY), "{message}");
        assert_eq!(retry_after_ms, retry, "{message}");
    }
    let chat = chat(&format!("https://me:{KEY}@host.example/?key={KEY}"), "m", Some(KEY));
    assert!(!chat.0.to_string().contains(KEY));
}

#[tokio::test]
async fn unusable_settings_are_named() {
    let server = Server::answering(|| HELLO).await;
    for (base, key, setting) in
        [("localhost:80", KEY, "LLM_URL"), (&server.base, "a\nb", "LLM_API_KEY")]
    {
        let event = chat(base, "m", Some(key)).answer(ChatRequest::default()).next().await;
        assert!(
            matches!(&event, Some(ChatEvent::Failed { message, retry_after_ms: None }) if message.contains(setting)),
            "{event:?}"
        );
    }
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let mut other = Server::answering(|| HELLO).await;
    let target = format!("{}/chat/completions", other.base);
    let (message, _) =
        Server::answering(move || Redirect::temporary(&target)).await.failure().await;
    assert!(message.contains(&other.base), "{message}");
    assert!(other.requests.try_recv().is_err());
}

#[tokio::test]
async fn an_endless_body_ends_in_a_short_failure() {
    for status in [StatusCode::OK, StatusCode::BAD_GATEWAY] {
        let endless = || stream::repeat(Ok::<_, Infallible>("x".repeat(8192)));
        let server = Server::answering(move || (status, Body::from_stream(endless()))).await;
        assert!(server.failure().await.0.len() < 500);
    }
}

#[tokio::test]
async fn text_arrives_at_once_and_dropping_the_stream_hangs_up() {
    let (opened, mut bodies) = mpsc::unbounded_channel();
    let server = Server::answering(move || {
        let (sender, mut chunks) = mpsc::unbounded_channel::<Result<_, Infallible>>();
        sender.send(Ok(HELLO)).unwrap();
        opened.send(sender).unwrap();
        Response::new(Body::from_stream(stream::poll_fn(move |cx| chunks.poll_recv(cx))))
    })
    .await;
    let mut answer = chat(&server.base, "m", None).answer(ChatRequest::default());
    assert_eq!(answer.next().await, Some(ChatEvent::Text("Hello".into())));
    drop(answer);
    bodies.recv().await.unwrap().closed().await;
}

#[tokio::test]
async fn anthropic_gets_results_together_and_its_own_thinking_back() {
    let mut server =
        Server::answering(|| include_str!("../src/remote/dialects/anthropic.sse")).await;
    server.base += "/messages";
    let Some(ChatEvent::Done { mut calls, .. }) = server.ask(ChatRequest::default()).await.pop()
    else {
        panic!("the answer failed");
    };
    calls[1].id = "other.provider:1".into();
    let result = |id: &str, text: &str| Message::Tool { call_id: id.into(), text: text.into() };
    let request = ChatRequest {
        system: "Be kind.".into(),
        tools: Arc::new(vec![ToolSpec::new("look", "Looks.", json!({}), &[])]),
        messages: vec![
            user("Look."),
            Message::Assistant { text: " ".into(), calls },
            result("a", "Seen."),
            result("other.provider:1", "Error: no clock."),
        ],
        note: Some("Be brief.".into()),
        attachments: vec![Attachment::Jpeg([1].into())],
    };
    server.requests.recv().await;
    server.ask(request).await;
    let (headers, body) = server.requests.recv().await.unwrap();
    assert_eq!(headers["anthropic-version"], "2026-10-21");
    let schema = json!({"type": "object", "properties": {}, "required": []});
    let expected = json!({
        "model": "m", "max_tokens": 4096, "stream": true, "system": "Be kind.",
        "tools": [{"name": "look", "description": "Looks.", "input_schema": schema}],
        "messages": [
            {"role": "user", "content": [
                {"type": "text", "text": "Look."}, {"type": "text", "text": "Be brief."},
            ]},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hmm.", "signature": "s1"},
                {"type": "tool_use", "id": "a", "name": "look", "input": {"yaw": 20}},
                {"type": "tool_use", "id": "other_provider_1", "name": "time", "input": {}},
            ]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "Seen.", "is_error": false},
                {"type": "tool_result", "tool_use_id": "other_provider_1", "content": "Error: no clock.", "is_error": true},
                {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": "AQ=="}},
            ]},
        ],
    });
    assert_eq!(body, expected);

    let attachments = vec![Attachment::Wav([1].into())];
    let refused = server.ask(ChatRequest { attachments, ..ChatRequest::default() }).await;
    assert!(
        matches!(&refused[..], [ChatEvent::Failed { message, .. }] if message.contains("no audio"))
    );
}

async fn spoken_by(server: &Server, text: &str) -> Result<Vec<f32>, String> {
    let provider = Provider::new(Service::Tts, &server.base, "m", Some(KEY));
    let voice = RemoteVoice { provider, name: String::new() };
    voice.speak(text.into(), Priority::Speech).await.map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_streamed_wav_at_another_rate_is_read_to_its_end() {
    for placeholder in [[0; 4], [0xff; 4]] {
        // One second at 24 kHz, with an extra chunk before its data.
        let tone = Vec::from_iter((0..24_000).map(|at| (at as f32 * 0.1).sin() / 2.0));
        let mut wav = to_wav(&tone);
        wav[24..32].copy_from_slice(&[24_000_u32, 48_000].map(u32::to_le_bytes).concat());
        wav[4..8].copy_from_slice(&placeholder);
        wav[40..44].copy_from_slice(&placeholder);
        wav.splice(36..36, *b"JUNK\x02\0\0\0ab");
        let mut server = Server::answering(move || {
            let odd =
                Vec::from_iter(wav.chunks(999).map(|part| Ok::<_, Infallible>(part.to_vec())));
            Body::from_stream(stream::iter(odd))
        })
        .await;
        let audio = spoken_by(&server, "你好。").await.unwrap();
        assert!(audio.len().abs_diff(vocabulary::samples_in(1280)) < 160, "{}", audio.len());
        let asked =
            json!({"model": "m", "input": "你好。", "voice": "alloy", "response_format": "wav"});
        assert_eq!(server.requests.recv().await.unwrap().1, asked);
    }
}

#[tokio::test]
async fn a_voice_that_fails_names_its_own_settings() {
    for (status, expected) in [
        (StatusCode::UNAUTHORIZED, "No [key]; check TTS_API_KEY"),
        (StatusCode::BAD_REQUEST, "check TTS_MODEL and TTS_VOICE"),
        (StatusCode::OK, "other than an answer: No [key]; check that TTS_URL"),
    ] {
        let server = Server::answering(move || (status, format!("No {KEY}"))).await;
        let message = spoken_by(&server, "Hi.").await.unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}
