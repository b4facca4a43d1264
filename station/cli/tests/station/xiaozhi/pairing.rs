use futures::{SinkExt, StreamExt};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio_tungstenite::{connect_async, tungstenite::Message};

use crate::process::{Station, expect};

const DEVICES: &str = "/api/xiaozhi/devices";

/// As the firmware calls: with no port in `Host`, and here with a body that is not JSON.
async fn post(station: &Station, path: &str, client: &str, status: u16) -> Value {
    let request = station.request(Method::POST, path).header("host", "127.0.0.1");
    let request = request.header("device-id", "AA:BB:CC:00:11:22").header("client-id", client);
    expect(status, request.header("user-agent", "otto/2.4.2").body(r#"{"ssid":"a"b"}"#)).await
}

#[tokio::test]
async fn only_the_approved_pair_of_ids_gets_a_token_until_it_is_forgotten() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    post(&station, "/xiaozhi/ota/", "", 400).await;
    let waiting = post(&station, "/xiaozhi/ota/", "right", 200).await;
    let (code, url) =
        (&waiting["activation"]["code"], format!("ws://{}/xiaozhi/v1/", station.address));
    assert_eq!(waiting["websocket"], json!({"url": url, "token": "", "version": 1}));
    assert_eq!(&post(&station, "/xiaozhi/ota", "right", 200).await["activation"]["code"], code);
    post(&station, "/xiaozhi/ota/activate", "right", 202).await;
    let pending = &station.get(DEVICES).await["pending"];
    assert_eq!(
        (&pending[0]["code"], &pending[0]["board"], &pending[1]),
        (code, &json!("otto/2.4.2"), &json!(null))
    );

    expect(404, station.request(Method::POST, DEVICES).body(r#"{"code":"0"}"#)).await;
    let approved = station.post(DEVICES, json!({"code": code, "bot": "desk"})).await;
    station.stop().await;
    let station = Station::start(data.path()).await;
    post(&station, "/xiaozhi/ota/activate", "right", 200).await;
    assert_eq!(post(&station, "/xiaozhi/ota/", "wrong", 200).await["websocket"]["token"], "");
    let reply = post(&station, "/xiaozhi/ota/", "right", 200).await;
    let (url, token) = (
        reply["websocket"]["url"].as_str().unwrap(),
        reply["websocket"]["token"].as_str().unwrap(),
    );
    assert!(
        reply.get("activation").is_none()
            && !station.get(DEVICES).await.to_string().contains("right")
    );
    let remote =
        station.request(Method::GET, "/ws/audio/desk").header("x-forwarded-for", "192.0.2.1");
    expect(403, remote.bearer_auth(token)).await;

    let speak = || station.request(Method::POST, "/api/brain/desk/speak").body(r#"{"text":"Hi."}"#);
    assert!(expect(409, speak()).await["error"].as_str().unwrap().contains("cannot be reached"));
    let address = |client| {
        format!(
            "{url}?device-id=aa:bb:cc:00:11:22&client-id={client}&authorization=Bearer%20{token}"
        )
    };
    assert!(connect_async(address("wrong")).await.is_err());
    let (mut socket, _) = connect_async(address("right")).await.unwrap();
    socket.send(Message::text(r#"{"type":"hello"}"#)).await.unwrap();
    assert!(
        socket
            .next()
            .await
            .unwrap()
            .unwrap()
            .to_text()
            .unwrap()
            .contains(r#""transport":"websocket""#)
    );
    assert_eq!(expect(200, speak()).await["output"], "device");

    let path = format!("{DEVICES}/{}", approved["id"].as_str().unwrap());
    expect(200, station.request(Method::DELETE, &path)).await;
    while socket.next().await.is_some_and(|message| message.is_ok()) {}
    assert!(connect_async(address("right")).await.is_err());
}
