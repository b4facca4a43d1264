//! What the settings name, apart from engines: keys, bodies and MCP servers.

use std::{collections::BTreeSet, path::Path};

use engines::Service;
use runtime::{BodyOptions, mcp::ServerConfig, settings::Settings};
use serde_json::Map;
use vocabulary::BotId;

use super::{Finding, Report};

pub async fn check(settings: &Settings, report: &mut Report) {
    let warnings = settings.warnings();
    if warnings.is_empty() {
        report.add(Finding::pass("settings", "all are valid and in force"));
    }
    for warning in &warnings {
        let (detail, remedy) = warning.split_once(": ").unwrap_or((warning, "remove it"));
        report.add(Finding::warn("settings", detail, remedy));
    }
    report.add(keys(settings));
    for bot in settings.bots() {
        report.add(profile(&bot, settings));
    }
    for server in settings.mcp_servers() {
        report.add(mcp_server(server, settings.folder()).await);
    }
}

/// Whether a key is accepted shows in its engine's check.
fn keys(settings: &Settings) -> Finding {
    let (mut given, mut exposed) = (BTreeSet::new(), BTreeSet::new());
    for bot in settings.bots().iter().map(|bot| settings.of_bot(bot)) {
        for service in Service::ALL.into_iter().filter(|&it| bot.keys.get(it).is_some()) {
            let open = bot.provider(service).is_some_and(|provider| provider.exposes_key());
            let list = if open { &mut exposed } else { &mut given };
            list.insert(format!("{}_API_KEY", service.prefix()));
        }
    }
    let [given, exposed] = [given, exposed].map(|names| Vec::from_iter(names).join(", "));
    if !exposed.is_empty() {
        let detail = format!("sent over the network unencrypted: {exposed}");
        Finding::warn("keys", detail, "use an https address, unless you trust the network")
    } else if given.is_empty() {
        Finding::pass("keys", "none is in use")
    } else {
        Finding::pass("keys", format!("each goes only to its own server: {given}"))
    }
}

/// The port is not opened: that resets some boards, and would disturb a running station.
fn profile(bot: &BotId, settings: &Settings) -> Finding {
    let check = &format!("body profile ({bot})");
    let BodyOptions { profile, port, .. } = settings.of_bot(bot).body;
    match settings.trying(bot, Map::from_iter([("BODY_PROFILE".into(), profile.clone().into())])) {
        Err(why) => Finding::fail(check, why, "correct BODY_PROFILE or its file"),
        Ok(_) if port.is_empty() => Finding::pass(check, format!("{profile}, with no serial port")),
        Ok(_) if cfg!(unix) && !Path::new(&port).exists() => {
            Finding::fail(check, format!("there is no {port}"), "plug it in, or correct BODY_PORT")
        }
        Ok(_) => Finding::pass(check, format!("{profile}, on {port}")),
    }
}

async fn mcp_server(server: &ServerConfig, folder: &Path) -> Finding {
    let (check, table) = (&format!("MCP server {}", server.name), format!("[mcp.{}]", server.name));
    let tools = match server.survey(folder).await {
        Ok(tools) => tools,
        Err(why) => {
            return Finding::fail(
                check,
                why,
                format!("start it, or correct {table} in station.toml"),
            );
        }
    };
    match server.named_tools().find(|tool| !tools.contains(tool)) {
        Some(tool) => {
            let detail = format!("it has no tool named {tool:?}, only: {}", tools.join(", "));
            Finding::warn(check, detail, format!("correct `allow` under {table}"))
        }
        None => Finding::pass(check, format!("it has: {}", tools.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::Status;

    #[test]
    fn a_key_on_plain_http_is_exposed_unless_it_stays_on_this_machine() {
        let dir = tempfile::tempdir().unwrap();
        for (url, status) in [
            ("http://speech.example/v1", Status::Warn),
            ("https://speech.example/v1", Status::Pass),
            ("http://localhost/v1", Status::Pass),
        ] {
            let variables = [("STT_URL".into(), url.into()), ("STT_API_KEY".into(), "k".into())];
            assert_eq!(keys(&Settings::load(dir.path(), variables).unwrap()).status, status);
        }
    }
}
