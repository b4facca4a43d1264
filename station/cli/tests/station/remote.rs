//! A forwarding header makes a caller remote, so these need no second machine.

use std::{path::Path, time::Duration};

use futures::StreamExt;
use reqwest::{Certificate, Client, Method};
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::{interval, timeout},
};
use tokio_tungstenite::{connect_async, tungstenite::client::IntoClientRequest};

use crate::process::{Station, command, expect};

const OPEN: [&str; 3] = ["/healthz", "/api/pair", "/certificate.crt"];
const FOR_PEERS: [&str; 3] = ["/ws/audio/orbit", "/ws/peer", "/api/webrtc/offer"];

async fn get_token(data_directory: &Path, arguments: &[&str]) -> String {
    let mut command = command();
    let output =
        command.arg("token").args(arguments).arg("--data-dir").arg(data_directory).output();
    String::from_utf8(output.await.unwrap().stdout).unwrap().trim().to_string()
}

/// Polls `path` with `token` until its answer satisfies `condition`.
async fn wait_until(station: &Station, path: &str, token: &str, condition: fn(&Value) -> bool) {
    let mut ticks = interval(Duration::from_millis(50));
    let poll = async {
        while !condition(&expect(200, station.request(Method::GET, path).bearer_auth(token)).await)
        {
            ticks.tick().await;
        }
    };
    timeout(Duration::from_mins(1), poll).await.expect(path);
}

#[tokio::test]
async fn every_route_but_the_open_ones_needs_a_token_that_covers_it() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let token = async |arguments: &[&str]| get_token(data.path(), arguments).await;
    let (admin, own, other) =
        (token(&[]).await, token(&["--bot", "orbit"]).await, token(&["--bot", "desk"]).await);
    let forged = format!("{}.{}", &admin[..16], &own[17..]);
    for (method, path) in station.routes().await {
        let status = async |token: &str| {
            let request = station.request(method.clone(), &format!("{path}?bot=orbit&unknown=1"));
            let request = request.header("x-forwarded-for", "192.0.2.1");
            let request = if token.is_empty() { request } else { request.bearer_auth(token) };
            Some(request.send().await.unwrap().status().as_u16())
                .filter(|status| [401, 403].contains(status))
        };
        if ["/xiaozhi/v1/", "/xiaozhi/vision"].contains(&&*path) {
            // Only the token of an approved xiaozhi device opens these.
            for token in ["", &forged, &own, &admin] {
                assert_eq!(status(token).await, Some(401), "{path}");
            }
            continue;
        }
        let refusals =
            [status("").await, status(&forged).await, status(&other).await, status(&own).await];
        let expected = match &*path {
            path if OPEN.contains(&path) || path.starts_with("/xiaozhi/ota") => [None; 4],
            path if FOR_PEERS.contains(&path) => [Some(401), Some(401), Some(403), None],
            _ => [Some(401), Some(401), Some(403), Some(403)],
        };
        assert_eq!((refusals, status(&admin).await), (expected, None), "{method} {path}");
    }

    let mut request =
        format!("ws://{}/ws/audio/orbit", station.address).into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", "192.0.2.1".parse().unwrap());
    request.headers_mut().insert("cookie", format!("a=b; station_token={own}").parse().unwrap());
    let (mut socket, _) = connect_async(request.clone()).await.unwrap();
    assert!(!station.get("/api/tokens").await.to_string().contains(&own[17..]));
    expect(200, station.request(Method::DELETE, &format!("/api/tokens/{}", &own[..16]))).await;
    while socket.next().await.is_some_and(|message| message.is_ok()) {}
    assert!(connect_async(request).await.is_err());
}

#[tokio::test]
async fn with_lan_a_phone_pairs_over_https() {
    let data = tempdir().unwrap();
    let station = Station::start_with(data.path(), &["--lan", "--https-port", "0"]).await;
    let invitation = station.post("/api/tokens", json!({"bot": "desk"})).await;
    let link = reqwest::Url::parse(invitation["url"].as_str().unwrap()).unwrap();
    assert_eq!((link.path(), link.query()), ("/face", Some("bot=desk")));

    let root = station.request(Method::GET, "/certificate.crt").send().await.unwrap();
    assert_eq!(root.headers()["content-type"], "application/x-x509-ca-cert");
    let certificate = Certificate::from_der(&root.bytes().await.unwrap());
    let client =
        Client::builder().no_proxy().tls_certs_only([certificate.unwrap()]).build().unwrap();
    let pair = client.post(format!("https://localhost:{}/api/pair", link.port().unwrap()));
    let token = link.fragment().unwrap().strip_prefix("token=").unwrap();
    let paired = pair.json(&json!({"token": token})).send().await.unwrap();
    let cookie = paired.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains(token) && cookie.ends_with("HttpOnly; SameSite=Strict; Secure"));
}

#[tokio::test]
async fn the_request_of_a_bare_proxy_pass_needs_a_token() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let bearer = format!("Authorization: Bearer {}\r\n", get_token(data.path(), &[]).await);
    for (client, version, headers, expected_status) in [
        ("nginx before 1.29.7", "1.0", "Connection: close\r\n", "401"),
        ("the same, with a token", "1.0", &bearer, "200"),
        ("curl", "1.1", "Accept: */*\r\n", "200"),
        ("urllib", "1.1", "Connection: close\r\n", "200"),
    ] {
        let host = &station.address;
        let request = format!("GET /api/bots HTTP/{version}\r\nHost: {host}\r\n{headers}\r\n");
        let mut stream = TcpStream::connect(host).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        let status_line = BufReader::new(stream).lines().next_line().await.unwrap().unwrap();
        assert_eq!(status_line.split(' ').nth(1), Some(expected_status), "{client}");
    }
}

#[tokio::test]
async fn require_token_covers_loopback_and_leaves_the_commands_and_the_mock_usable() {
    let data = tempdir().unwrap();
    let station = Station::start_with(data.path(), &["--require-token", "--mock", "desk"]).await;
    expect(401, station.request(Method::GET, "/api/bots")).await;
    assert!(connect_async(format!("ws://{}/ws/peer", station.address)).await.is_err());
    assert_eq!(station.get("/healthz").await["tokenRequired"], true);

    let (token, url) = (get_token(data.path(), &[]).await, format!("http://{}", station.address));
    let has_mock = |answer: &Value| answer["bots"][0]["peers"][0]["id"] == "mock-desk";
    wait_until(&station, "/api/bots", &token, has_mock).await;
    let refused = command().args(["report", "--url", &url]).output().await.unwrap();
    assert!(String::from_utf8(refused.stderr).unwrap().contains("--token"));
    let report = command().args(["report", "--url", &url, "--token", &token]).output().await;
    assert!(report.unwrap().status.success());
}

#[tokio::test]
async fn a_token_has_a_name_and_a_last_use_that_survive_a_restart() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let token = get_token(data.path(), &["--name", "Laptop"]).await;
    assert_eq!(get_token(data.path(), &["--name", "Laptop"]).await, token);
    let listed = station.get("/api/tokens").await["tokens"][0].take();
    assert_eq!((&listed["name"], &listed["lastUsedAt"]), (&json!("Laptop"), &Value::Null));

    let remote = station.request(Method::GET, "/api/bots").header("x-forwarded-for", "192.0.2.1");
    expect(200, remote.bearer_auth(&token)).await;
    wait_until(&station, "/api/tokens", &token, |it| it["tokens"][0]["lastUsedAt"].is_i64()).await;
    let path = format!("/api/tokens/{}", &token[..16]);
    let rename = |name: String| station.request(Method::PATCH, &path).json(&json!({"name": name}));
    expect(400, rename("é".repeat(65))).await;
    let renamed = expect(200, rename("é".repeat(64))).await;
    station.stop().await;

    let station = Station::start(data.path()).await;
    assert_eq!(station.get("/api/tokens").await["tokens"], json!([renamed]));
    assert!(renamed["lastUsedAt"].is_i64());
}

#[tokio::test]
async fn with_create_false_no_request_creates_a_bot() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    for (method, path, body) in [
        (Method::GET, "/ws/peer?bot=gone&create=false", ""),
        (Method::GET, "/ws/audio/gone?create=false", ""),
        (Method::GET, "/ws/audio/gone?role=studio&create=false", ""),
        (Method::POST, "/api/webrtc/offer?bot=gone&create=false", ""),
        (Method::POST, "/debug/say?create=false", r#"{"bot": "gone", "text": "hi"}"#),
    ] {
        expect(404, station.request(method, path).body(body)).await;
    }
    expect(400, station.request(Method::GET, "/ws/peer?create=maybe")).await;
    station.post("/debug/say?bot=orbit&create=false", json!({"text": "hi"})).await;
    assert_eq!(station.get("/api/bots").await["bots"].as_array().unwrap().len(), 1);
}
