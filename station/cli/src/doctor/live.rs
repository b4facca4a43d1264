//! The port, and what only a running station knows: its peers and its bodies.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
    time::Duration,
};

use anyhow::Context;
use lab::Client;
use runtime::settings::Settings;
use serde_json::Value;
use url::Url;

use super::{Finding, Report};

const PATIENCE: Duration = Duration::from_secs(10);

/// For a data folder that no station is using.
pub fn free_port(url: &Url) -> Finding {
    let port = url.port_or_known_default().unwrap_or_default();
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Ok(_) => {
            let unchecked = "no station is running, so peers and bodies are not checked";
            Finding::pass("port", format!("{port} is free: {unchecked}"))
        }
        Err(error) if error.kind() == ErrorKind::AddrInUse => Finding::fail(
            "port",
            format!("{port} is in use, and not by a station with this data folder"),
            "if that is your station, pass its --data-dir; or stop it, or start with --port",
        ),
        Err(error) => {
            Finding::fail("port", format!("{port}: {error}"), "start with another --port")
        }
    }
}

pub async fn check(client: &Client, settings: Option<&Settings>, report: &mut Report) {
    if let Err(error) = inspect(client, settings, report).await {
        let detail = format!("a station is using the data folder, but {error}");
        let remedy = "wait if it is starting, or pass its address as --url, or restart it";
        report.add(Finding::fail("station", detail, remedy));
    }
}

async fn inspect(
    client: &Client,
    settings: Option<&Settings>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let get = async |path: &str| {
        let answer = tokio::time::timeout(PATIENCE, client.get::<Value>(path)).await;
        answer.with_context(|| format!("{} does not answer", client.url))?
    };
    let health = get("/healthz").await?;
    let version = text(&health["version"]);
    report.add(Finding::pass("station", format!("{version} runs at {}", client.url)));
    if let Some(problem) = health["problem"].as_str() {
        let remedy = "make room on the disk, or make it writable: recording resumes by itself";
        report.add(Finding::fail("recording", format!("it has stopped: {problem}"), remedy));
    }
    if let Some(finding) = differences(settings, &get("/api/config").await?) {
        report.add(finding);
    }
    for bot in items(&get("/api/bots").await?["bots"]) {
        let name = text(&bot["name"]);
        let state = get(&format!("/api/bodylink/state?bot={name}")).await?;
        let link = get(&format!("/api/bodylink/health-check?bot={name}")).await?;
        let face = get(&format!("/api/brain/{name}/debug/face")).await?;
        report.add(peers(name, bot, &face));
        report.add(body(name, &state, &link));
    }
    Ok(())
}

/// The station read its environment and `station.toml` when it started, and this command just now.
fn differences(settings: Option<&Settings>, config: &Value) -> Option<Finding> {
    let differs = |entry: &runtime::settings::Entry| {
        let theirs = items(&config["entries"]).find(|theirs| theirs["key"] == entry.key);
        theirs.is_some_and(|theirs| theirs["value"] != entry.value)
    };
    let keys = Vec::from_iter(settings?.entries(None).into_iter().filter(differs).map(|it| it.key));
    let detail =
        format!("the station has other values than were checked here: {}", keys.join(", "));
    let remedy = "restart it if station.toml has changed, or run this with its environment";
    (!keys.is_empty()).then(|| Finding::warn("running settings", detail, remedy))
}

fn peers(name: &str, bot: &Value, face: &Value) -> Finding {
    let check = &format!("peers ({name})");
    let describe = |peer: &Value| {
        let roles = Vec::from_iter(items(&peer["roles"]).map(text)).join(" and ");
        format!("{roles} over {}", text(&peer["transport"]))
    };
    let peers = Vec::from_iter(items(&bot["peers"]).map(describe)).join(", ");
    if face["output"] == "offline" {
        Finding::warn(check, "its face has gone", format!("open /face?bot={name} on the device"))
    } else if peers.is_empty() {
        Finding::pass(check, "none is connected")
    } else {
        Finding::pass(check, peers)
    }
}

fn body(name: &str, state: &Value, link: &Value) -> Finding {
    let check = &format!("body ({name})");
    let fault = text(&state["fault"]["message"]);
    if state["output"] == "offline" {
        let detail = format!("it is offline: {fault}");
        let remedy = "check its power and its cable or network";
        Finding::fail(check, detail.trim_end_matches([':', ' ']), remedy)
    } else if !fault.is_empty() {
        Finding::fail(
            check,
            fault,
            format!("clear the cause, then POST /api/bodylink/recover?bot={name}"),
        )
    } else if state["estop"] == true {
        let remedy = format!(r#"POST {{"on":false}} to /api/bodylink/estop?bot={name}"#);
        Finding::warn(check, "its emergency stop is on", remedy)
    } else if state["output"] == "virtual" {
        Finding::pass(check, "it is simulated")
    } else if link["ok"] == true {
        Finding::pass(check, format!("it answers in {} ms", link["rttMs"]))
    } else {
        let detail = format!("it lost {} of {} pings", link["lost"], link["sent"]);
        Finding::warn(check, detail, "check its cable or network")
    }
}

fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

fn items(field: &Value) -> impl Iterator<Item = &Value> {
    field.as_array().into_iter().flatten()
}
