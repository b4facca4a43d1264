//! Which of a device's tools the model is offered, and under what names.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use bodylink::protocol::Tool;
use serde_json::{Value, json};

use super::{
    board::{BOARDS, Board, PLAIN},
    tool_class::{ToolClass, classify_tool, is_stop_tool_name},
};

/// The most that a peer may offer.
const MAX_OFFERED_TOOLS: usize = 64;
/// More are stored than are offered, since a robot's stop tool may be the last in its list.
const MAX_STORED_TOOLS: usize = 256;
const MAX_PAGES: usize = 64;
const MAX_NAME_BYTES: usize = 48;
const MAX_DESCRIPTION_CHARS: usize = 2000;

#[derive(Default)]
pub(super) struct Tools {
    /// The tools that a device has listed, by its own names for them.
    by_own_name: BTreeMap<String, Tool>,
    requested_cursors: BTreeSet<String>,
}

impl Tools {
    /// Stores a page of the list, and returns the cursor of the next page to request, if any.
    pub fn add_page<'a>(&mut self, page: &'a Value) -> Option<&'a str> {
        for listed in page["tools"].as_array().into_iter().flatten() {
            let Some(own_name) = listed["name"].as_str() else { continue };
            let name = offered_name(own_name);
            let description = listed["description"].as_str().unwrap_or_default();
            let class = classify_tool(own_name, description);
            if class == ToolClass::Withheld
                || listed["annotations"]["audience"] == json!(["user"])
                || self.by_own_name.len() >= MAX_STORED_TOOLS
                || self.by_own_name.values().any(|tool| tool.name == name)
            {
                continue;
            }
            let description = description.chars().take(MAX_DESCRIPTION_CHARS).collect();
            let parameters = match &listed["inputSchema"] {
                schema if schema["type"] == "object" => schema.clone(),
                _ => json!({"type": "object", "properties": {}}),
            };
            let moves = class == ToolClass::Moving;
            self.by_own_name.insert(own_name.into(), Tool { name, description, parameters, moves });
        }
        let cursor = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty())?;
        let is_new = self.requested_cursors.insert(cursor.into());
        (is_new && self.requested_cursors.len() < MAX_PAGES).then_some(cursor)
    }

    pub fn has(&self, own_name: &str) -> bool {
        self.by_own_name.contains_key(own_name)
    }

    pub fn board(&self) -> &'static Board {
        BOARDS.iter().find(|board| self.has(board.sign)).unwrap_or(&PLAIN)
    }

    /// The tool that takes a photo. The model reaches it through `look`.
    pub fn camera(&self) -> Option<&str> {
        self.by_own_name.keys().map(String::as_str).find(|name| name.ends_with("take_photo"))
    }

    pub fn is_known_robot(&self) -> bool {
        !self.board().sign.is_empty()
    }

    /// The calls that end a motion. An unlisted robot gets every tool that is named as a stop and
    /// needs no argument.
    pub fn list_stop_calls(&self) -> Vec<Value> {
        if let Some((name, arguments)) = self.board().stop {
            let arguments: Value = arguments.parse().expect("the boards are tested");
            return vec![json!({"name": name, "arguments": arguments})];
        }
        let stops = self.by_own_name.iter().filter(|(name, tool)| {
            tool.moves && is_stop_tool_name(name) && tool.parameters["required"][0].is_null()
        });
        stops.map(|(name, _)| json!({"name": name, "arguments": {}})).collect()
    }

    /// The offered tools. Their descriptions refer to other tools by the names that the model has.
    pub fn describe_offered(&self) -> Vec<Tool> {
        let renames = self.offered().map(|(own_name, tool)| (own_name, tool.name.as_str()));
        let renames = renames.chain(self.camera().map(|own_name| (own_name, "look")));
        // A name with no dot may also be an ordinary word.
        let mut renames = Vec::from_iter(renames.filter(|(own_name, _)| own_name.contains('.')));
        // One name may be the start of another.
        renames.sort_by_key(|(own_name, _)| Reverse(own_name.len()));
        let describe = |(_, tool): (&str, &Tool)| {
            let rename = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
            let description = renames.iter().fold(tool.description.clone(), rename);
            Tool { description, ..tool.clone() }
        };
        self.offered().map(describe).collect()
    }

    /// Each after the device's name for it.
    fn offered(&self) -> impl Iterator<Item = (&str, &Tool)> {
        let mapped = [self.camera(), self.board().joints.as_ref().map(|joints| joints.tool)];
        let all = self.by_own_name.iter().map(|(name, tool)| (name.as_str(), tool));
        all.filter(move |(name, _)| !mapped.contains(&Some(name))).take(MAX_OFFERED_TOOLS)
    }

    /// The device's name for an offered tool, and whether it moves.
    pub fn resolve(&self, name: &str, arguments: &Value) -> Result<(&str, bool), String> {
        let found = self.offered().find(|(_, tool)| tool.name == name);
        let (own_name, tool) = found.ok_or_else(|| format!("it has no command {name}"))?;
        // The firmware would ignore it, and use the default of the one that was meant.
        let mut given = arguments.as_object().into_iter().flat_map(|arguments| arguments.keys());
        match given.find(|key| tool.parameters["properties"].get(key.as_str()).is_none()) {
            Some(key) => Err(format!("{name} has no argument {key:?}")),
            None => Ok((own_name, tool.moves)),
        }
    }
}

/// Models' APIs refuse dots. The firmware's own prefix keeps any name clear of the station's.
fn offered_name(own_name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let rest = own_name.strip_prefix("self.").unwrap_or(own_name);
    "self_".chars().chain(rest.chars().map(plain)).take(MAX_NAME_BYTES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_use_the_offered_names() {
        let description =
            "Call `self.get_status` or self.get_status_led, or self.camera.take_photo.";
        let names = ["self.get_status", "self.get_status_led", "self.camera.take_photo"];
        let mut tools = Tools::default();
        tools.add_page(
            &json!({"tools": names.map(|name| json!({"name": name, "description": description}))}),
        );
        let expected = "Call `self_get_status` or self_get_status_led, or look.";
        assert_eq!(tools.describe_offered()[0].description, expected);
    }

    #[test]
    fn paging_ends_at_a_repeated_cursor() {
        let (mut tools, page) = (Tools::default(), json!({"tools": [], "nextCursor": "a"}));
        assert_eq!([tools.add_page(&page), tools.add_page(&page)], [Some("a"), None]);
    }
}
