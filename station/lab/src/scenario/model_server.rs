//! Serves the scripted model to a live station, as an OpenAI-compatible API.

use std::{
    convert::Infallible,
    net::{Ipv4Addr, Ipv6Addr},
};

use anyhow::{Context, Result};
use axum::{
    Json, Router,
    response::{Sse, sse},
    routing::post,
};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, UdpSocket, lookup_host},
    task::JoinSet,
};
use url::Url;
use vocabulary::{ChatEvent, ToolCall};

use super::Script;

/// Returns the address for `LLM_URL`. It is served until `tasks` is dropped.
pub(super) async fn serve(
    script: Script,
    station: &Url,
    tasks: &mut JoinSet<()>,
) -> Result<String> {
    let listener = TcpListener::bind((facing(station).await?, 0)).await?;
    // Nobody else on the network should be able to take a reply.
    let base = format!("/{:032x}/v1", fastrand::u128(..));
    let url = format!("http://{}{base}", listener.local_addr()?);
    let answer = async move |Json(request): Json<Value>| {
        let messages = request["messages"].as_array().into_iter().flatten();
        let said = messages.filter(|message| message["role"] != "system");
        let texts = Vec::from_iter(said.filter_map(|message| message["content"].as_str()));
        let send =
            |event| Ok::<_, Infallible>(sse::Event::default().data(chunk(event).to_string()));
        Sse::new(script.ask(&texts, request["tools"].is_array()).map(send))
    };
    let routes = Router::new().route(&format!("{base}/chat/completions"), post(answer));
    tasks.spawn(async move { drop(axum::serve(listener, routes).await) });
    Ok(url)
}

/// This machine's address as the station sees it. Connecting a UDP socket sends nothing.
async fn facing(station: &Url) -> Result<std::net::IpAddr> {
    let host = station.host_str().context("the station's address has no host")?;
    let place = format!("{host}:{}", station.port_or_known_default().unwrap_or(80));
    let address = lookup_host(place).await?.min_by_key(|address| address.is_ipv6());
    let address = address.with_context(|| format!("{host} has no address"))?;
    let socket = match address.is_ipv4() {
        true => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await?,
        false => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).await?,
    };
    socket.connect(address).await?;
    Ok(socket.local_addr()?.ip())
}

fn chunk(event: ChatEvent) -> Value {
    let call = |(index, ToolCall { id, name, arguments, .. })| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"index": index, "id": id, "type": "function", "function": function})
    };
    match event {
        ChatEvent::Text(text) => json!({"choices": [{"delta": {"content": text}}]}),
        ChatEvent::Done { calls, .. } => {
            let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
            let calls = Value::from_iter((0_usize..).zip(calls).map(call));
            json!({"choices": [{"delta": {"tool_calls": calls}, "finish_reason": reason}]})
        }
        ChatEvent::Failed { message, retry_after_ms } => {
            let code = if retry_after_ms.is_some() { 503 } else { 400 };
            json!({"error": {"message": message, "code": code}})
        }
    }
}
