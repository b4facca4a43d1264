//! Mutes and other writes hold through a disconnect, a full disk and a shutdown.

use tokio::{io::AsyncWriteExt, net::TcpStream};

use super::*;

/// Sends a whole request, and disconnects without reading the response.
async fn send_and_disconnect(station: &Station, request_line: &str, body: &str) {
    let mut socket = TcpStream::connect(&station.address).await.unwrap();
    let headers = format!("Host: localhost\r\nContent-Length: {}", body.len());
    let request = format!("{request_line} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
    socket.write_all(request.as_bytes()).await.unwrap();
}

async fn is_muted(station: &Station, bot: &str) -> bool {
    let listening = station.get(&format!("/api/brain/{bot}/listening")).await;
    listening["reason"].as_str().unwrap().contains("PERCEPTION_MUTE")
}

#[tokio::test]
async fn a_write_whose_client_disconnects_is_applied_everywhere() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Okay.").await);
    let station = Station::start(data.path()).await;
    // A request that the server has not begun when its client goes is dropped whole.
    while !is_muted(&station, "orbit").await {
        send_and_disconnect(&station, "PATCH /api/config", r#"{"PERCEPTION_MUTE": true}"#).await;
    }
    let refusal = expect(409, station.request(Method::POST, "/api/capture/start")).await;
    assert!(refusal["error"].as_str().unwrap().contains("muted"));

    reply(&station, "Remember that my password is zanzibar").await;
    while let Some(id) = station.get("/api/perception/memories").await["memories"][0].get("id") {
        send_and_disconnect(&station, &format!("DELETE /api/perception/memories/{id}"), "").await;
    }
    station.configure("", json!({"LLM_URL": model.url})).await;
    reply(&station, "What did I say?").await;
    assert!(!model.last().await.1.contains("zanzibar"));
}

#[tokio::test]
async fn a_mute_outlasts_its_bot_and_muting_all_includes_an_unmuted_one() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let mute = async |query, on| station.configure(query, json!({"PERCEPTION_MUTE": on})).await;
    mute("?bot=orbit", true).await;
    expect(200, station.request(Method::DELETE, "/api/bots/orbit")).await;
    assert!(is_muted(&station, "orbit").await);

    mute("", true).await;
    mute("?bot=hall", false).await;
    assert!(!is_muted(&station, "hall").await);
    mute("", true).await;
    assert!(is_muted(&station, "hall").await);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_mute_that_cannot_be_saved_is_in_force_and_is_saved_later() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    station.limit_file_size("0").await;
    let config = station.configure("", json!({"PERCEPTION_MUTE": true})).await;
    assert!(config["saveError"].is_string());
    expect(409, station.request(Method::POST, "/api/capture/start")).await;
    let unmute = station.request(Method::PATCH, "/api/config");
    expect(500, unmute.json(&json!({"PERCEPTION_MUTE": false}))).await;

    station.limit_file_size("unlimited").await;
    station.stop().await;
    assert!(is_muted(&Station::start(data.path()).await, "orbit").await);
}

#[tokio::test]
async fn after_a_stop_each_database_is_whole_without_its_log() {
    let (data, copy) = (tempdir().unwrap(), tempdir().unwrap());
    let station = Station::start(data.path()).await;
    remember(&station, "I like plums").await;
    station.stop().await;
    for file in ["station.db", "memory.db"] {
        std::fs::copy(data.path().join(file), copy.path().join(file)).unwrap();
    }
    let station = Station::start(copy.path()).await;
    assert_eq!(list_texts(&station, "memories", "memories").await, ["I like plums"]);
    assert_eq!(list_event_fields(&station, "memory:remember", "act").await, ["remember"]);
}
