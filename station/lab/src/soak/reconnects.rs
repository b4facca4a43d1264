//! Peers that come and go, over each transport.

use anyhow::{Context, Result, bail};
use futures::{SinkExt, StreamExt};
use perception::audio::to_pcm;
use reqwest::Method;
use serde_json::{Value, json};
use tokio_tungstenite::{connect_async, tungstenite::Message};

use super::{
    caller,
    level::levels_off,
    site::{Site, patiently},
};
use crate::{Client, socket_url, vowel};

const DEVICE: &str = "aa:bb:cc:00:11:22";

pub(super) async fn run(site: &Site, count: u32, report: &dyn Fn(String)) -> Result<()> {
    let mut process = site.spawn()?;
    let station = &patiently("starting", process.ready()).await?;
    let xiaozhi = pair_xiaozhi(station).await?;
    let text = |message: Value| Message::text(message.to_string());
    let sound = Message::binary(to_pcm(&vowel(20)));
    let joints = json!({"neck": {"min": -60, "max": 35}});
    let peer = text(json!({"type": "hello", "id": "soak", "roles": ["body"], "joints": joints}));
    let device = text(json!({"type": "hello", "features": {"mcp": true}}));

    for transport in ["/ws/audio", "/ws/peer", "the event stream", "xiaozhi", "WebRTC"] {
        let connect = async || match transport {
            "/ws/audio" => visit(station, "/ws/audio/orbit", &sound, "ready").await,
            "/ws/peer" => visit(station, "/ws/peer", &peer, "welcome").await,
            "xiaozhi" => visit(station, &xiaozhi, &device, "hello").await,
            "WebRTC" => caller::call(station).await,
            _ => follow_events(station).await,
        };
        let half = async || {
            for _ in 0..count.div_ceil(2) {
                patiently("connecting", connect()).await?;
            }
            Ok(())
        };
        let seen = levels_off(&process, station, half).await.context(transport)?;
        report(format!("{count} connections over {transport}: {seen}"));
    }
    Ok(())
}

/// Leaves without a goodbye, once it has been greeted.
async fn visit(station: &Client, path: &str, first: &Message, greeting: &str) -> Result<()> {
    let (mut socket, _) = connect_async(socket_url(&station.url, path)?.as_str()).await?;
    socket.send(first.clone()).await?;
    while let Some(message) = socket.next().await {
        let message: Value = message?.to_text().unwrap_or_default().parse().unwrap_or_default();
        if message["type"] == greeting {
            return Ok(());
        }
    }
    bail!("the station hung up before its {greeting}")
}

async fn follow_events(station: &Client) -> Result<()> {
    let stream = station.request(Method::GET, "/api/observability/stream");
    station.send(stream).await?.chunk().await?.map(drop).context("the stream ended at once")
}

/// Returns the path that the device connects to.
async fn pair_xiaozhi(station: &Client) -> Result<String> {
    let check_in = async || {
        let request = station.request(Method::POST, "/xiaozhi/ota/");
        let request = request.header("device-id", DEVICE).header("client-id", "soak");
        anyhow::Ok(station.send(request).await?.json::<Value>().await?)
    };
    let approval = json!({"code": check_in().await?["activation"]["code"], "bot": "orbit"});
    station.post::<Value>("/api/xiaozhi/devices", &approval).await?;
    let token = check_in().await?["websocket"]["token"].take();
    let token = token.as_str().context("the device was given no token")?;
    Ok(format!("/xiaozhi/v1/?device-id={DEVICE}&client-id=soak&authorization=Bearer%20{token}"))
}
