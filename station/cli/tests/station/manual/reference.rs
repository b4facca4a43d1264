//! Writes the pages under `docs/reference`.

use std::collections::BTreeMap;

use brain::Kind;
use serde_json::{Value, json};

pub fn routes(api: &Value) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (path, item) in entries(&api["paths"]) {
        for (method, operation) in entries(item) {
            let about = [&operation["summary"], &operation["description"]].map(text);
            groups.entry(group(path)).or_default().push([
                format!("`{} {path}`", method.to_uppercase()),
                query(operation),
                body(api, operation),
                about.join(" "),
            ]);
        }
    }
    let section = |(group, rows)| {
        format!("\n## {group}\n\n{}", table(["Route", "Query", "Body", "Does"], rows))
    };
    let about = "A field in bold is required. [The API](../api.md) has the conventions, and\n\
        [`openapi.json`](../openapi.json) describes each field and answer.";
    head("Routes", about) + &String::from_iter(groups.into_iter().map(section))
}

fn group(path: &str) -> &'static str {
    let groups = [
        ("/api/bodylink", "Body"),
        ("/api/brain", "Brain"),
        ("/debug", "Brain"),
        ("/api/capture", "Takes"),
        ("/api/perception/takes", "Takes"),
        ("/api/perception", "Perception"),
        ("/transcribe", "Perception"),
        ("/v1", "Perception"),
        ("/api/observability", "Observability"),
        ("/metrics", "Observability"),
        ("/ws", "Devices"),
        ("/xiaozhi", "Devices"),
        ("/api/xiaozhi", "Devices"),
        ("/api/webrtc", "Devices"),
    ];
    groups.iter().find(|(start, _)| path.starts_with(start)).map_or("Station", |(_, group)| group)
}

fn query(operation: &Value) -> String {
    let given = list(&operation["parameters"]).filter(|parameter| parameter["in"] == "query");
    fields(given.map(|parameter| (text(&parameter["name"]), parameter["required"] == true)))
}

fn body(api: &Value, operation: &Value) -> String {
    let content = &operation["requestBody"]["content"];
    let Some(json) = content.get("application/json") else {
        return if content.is_null() { "" } else { "A file" }.into();
    };
    let schema = match json["schema"]["$ref"].as_str() {
        Some(target) => api.pointer(&target[1..]).unwrap(),
        None => &json["schema"],
    };
    let required = |name: &str| list(&schema["required"]).any(|required| required == name);
    match schema.get("properties") {
        Some(known) => fields(entries(known).map(|(name, _)| (name.as_str(), required(name)))),
        None => "JSON".into(),
    }
}

fn fields<'a>(fields: impl Iterator<Item = (&'a str, bool)>) -> String {
    let show = |(name, required)| match required {
        true => format!("**`{name}`**"),
        false => format!("`{name}`"),
    };
    Vec::from_iter(fields.map(show)).join(", ")
}

pub fn settings(config: &Value) -> String {
    let section = |(scope, title)| {
        let entries = list(&config["entries"]).filter(|entry| entry["scope"] == scope);
        let rows = table(["Setting", "Default", "Takes", "Means"], entries.map(setting));
        format!("\n## {title}\n\n{rows}")
    };
    let scopes = [
        ("bot", "For all bots, or for one"),
        ("station", "The same for all bots"),
        ("startup", "Read at start-up"),
    ];
    let about = "[Settings](../settings.md) says how to change them.";
    head("Every setting", about) + &scopes.map(section).concat()
}

fn setting(entry: &Value) -> [String; 4] {
    let default = match &entry["default"] {
        _ if entry["key"] == "MODELS_DIR" => "In your user's cache folder".into(),
        Value::String(default) if default.is_empty() => String::new(),
        Value::String(default) => format!("`{default}`"),
        default => default.to_string(),
    };
    let takes = match (entry["min"].as_f64(), entry["max"].as_f64(), text(&entry["type"])) {
        (Some(min), Some(max), _) => format!("{min} to {max}"),
        (.., "switch") => "true or false".into(),
        (.., kind) => kind.into(),
    };
    [format!("`{}`", text(&entry["key"])), default, takes, text(&entry["help"]).into()]
}

pub fn events() -> String {
    let labels = Kind::labels();
    let rows = labels.chunk_by(|a, b| a.0 == b.0).map(|lane| {
        let types = Vec::from_iter(lane.iter().map(|(_, label)| format!("`{label}`")));
        [format!("`{}`", text(&json!(lane[0].0))), types.join(", ")]
    });
    let about = "Each event's `type`, by its lane of the timeline. `Kind` in \
        [`openapi.json`](../openapi.json) has their\nfields, and \
        [Conversation](../conversation.md#verdicts) explains the verdicts.";
    format!("{}\n{}", head("Events", about), table(["Lane", "Types"], rows))
}

fn head(title: &str, about: &str) -> String {
    format!("<!-- Written by docs/refresh. -->\n# {title}\n\n{about}\n")
}

fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let cell = |text: String| {
        Vec::from_iter(text.split_whitespace()).join(" ").replace('|', "\\|").replace('<', "&lt;")
    };
    let head = [titles, ["---"; N]].map(|row| row.map(String::from));
    head.into_iter().chain(rows).map(|row| format!("| {} |\n", row.map(cell).join(" | "))).collect()
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn list(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
