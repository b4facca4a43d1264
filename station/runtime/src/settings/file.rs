//! `station.toml`, which only its owner writes. So only it may name a command to run.

use std::{collections::BTreeMap, io::ErrorKind, path::Path};

use serde_json::Value;

use super::{SettingsError, layer::Layer};
use crate::{mcp::ServerConfig, read_text};

pub(super) fn read(folder: &Path) -> Result<(Layer, Vec<ServerConfig>), SettingsError> {
    let path = folder.join("station.toml");
    match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Default::default()),
        text => text.map_err(|error| error.to_string()).and_then(|text| parse(&text)),
    }
    .map_err(|cause| SettingsError::Unreadable { path, cause })
}

fn parse(text: &str) -> Result<(Layer, Vec<ServerConfig>), String> {
    let mut values: BTreeMap<String, Value> = vocabulary::parse_toml(text)?;
    let mut servers = Vec::new();
    for (_, tables) in values.extract_if(.., |key, _| key.eq_ignore_ascii_case("mcp")) {
        let Value::Object(tables) = tables else {
            return Err("each MCP server needs a table of its own, such as [mcp.home]".into());
        };
        for (name, table) in tables {
            let server = ServerConfig::read(&name, table);
            servers.push(server.map_err(|why| format!("[mcp.{name}]: {why}"))?);
        }
    }
    Ok((Layer::from_values(values)?, servers))
}
