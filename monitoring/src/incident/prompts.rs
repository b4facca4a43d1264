//! The system prompts and tools that the model was given during an incident.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{BotId, Time, ToolSpec};

use super::relative;
use crate::{
    Journal, JournalError,
    describe::{inert, quoted},
};

/// The most prompts that an incident has. It keeps the latest.
const MAX_PROMPT_COUNT: u32 = 3;
/// The most Markdown for a system prompt, and again for its tools.
const MAX_LIST_BYTES: usize = 5000;
const MAX_LINE_BYTES: usize = 600;

/// The part of a model request that stays the same from turn to turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = IncidentPrompt)]
pub struct Prompt {
    /// The first and the last request in the range that had it.
    pub first_used_at: Time,
    pub last_used_at: Time,
    pub system: String,
    pub tools: Vec<ToolSpec>,
}

impl Journal {
    /// The distinct prompts of the requests from `from` to `to`, the most recently used last.
    pub(super) async fn list_prompts(
        &self,
        bot: &BotId,
        (from, to): (Time, Time),
    ) -> Result<Vec<Prompt>, JournalError> {
        let query = sqlx::query_as(
            "SELECT min(events.at), max(events.at), system.body, tools.body
             FROM events INDEXED BY events_by_time
             CROSS JOIN steps USING (segment, step) CROSS JOIN json_each(effects) AS effect
             CROSS JOIN parts AS system ON system.segment = events.segment
                 AND system.part = iif(effect.type = 'object', effect.value ->> '$.ask.system', NULL)
             CROSS JOIN parts AS tools ON tools.segment = events.segment
                 AND tools.part = effect.value ->> '$.ask.tools'
             WHERE bot = ? AND events.at BETWEEN ? AND ? AND lane = 'model'
                 AND events.type = 'llm:request'
             GROUP BY 3, 4 ORDER BY 2 DESC LIMIT ?",
        );
        let query = query.bind(bot.as_str()).bind(from.0).bind(to.0).bind(MAX_PROMPT_COUNT);
        let rows: Vec<(i64, i64, String, String)> = query.fetch_all(&self.readers).await?;
        let parse_row = |(first, last, system, tools): (_, _, String, String)| {
            let (system, tools) = (serde_json::from_str(&system)?, serde_json::from_str(&tools)?);
            Ok(Prompt { first_used_at: Time(first), last_used_at: Time(last), system, tools })
        };
        rows.into_iter().rev().map(parse_row).collect()
    }
}

/// The report's section on `prompts`, with times relative to `zero`. It is empty if there are none.
pub(super) fn format_prompts(prompts: &[Prompt], zero: Time) -> String {
    let mut text = String::new();
    for (index, Prompt { first_used_at, last_used_at, system, tools }) in prompts.iter().enumerate()
    {
        let previous = index.checked_sub(1).map(|previous| &prompts[previous]);
        let [first, last] = [first_used_at, last_used_at].map(|at| relative(*at, zero));
        text += if index == 0 { "## Prompt\n" } else { "" };
        text += &format!("\nThe requests from {first} s to {last} s had this system prompt:\n\n");
        text += &match previous.is_some_and(|previous| previous.system == *system) {
            true => "- The same as above.\n".into(),
            false => format_list(system.lines().flat_map(split_line)),
        };
        let names = Vec::from_iter(tools.iter().map(|tool| &tool.name[..])).join(", ");
        text += &format!("\nThe tools offered ({}) were `{}`:\n\n", tools.len(), inert(&names));
        let new_tools =
            tools.iter().filter(|tool| previous.is_none_or(|it| !it.tools.contains(tool)));
        text += &format_list(new_tools.map(format_tool));
    }
    text
}

/// Splits a line at spaces, into parts that [`inert`] does not shorten.
fn split_line(mut line: &str) -> Vec<String> {
    let mut parts = Vec::new();
    while line.len() > MAX_LINE_BYTES {
        let limit = line.floor_char_boundary(MAX_LINE_BYTES);
        let (part, rest) = line.split_at(line[..limit].rfind(' ').map_or(limit, |space| space + 1));
        parts.push(part.into());
        line = rest;
    }
    parts.extend((!line.is_empty()).then(|| line.into()));
    parts
}

fn format_tool(ToolSpec { name, description, parameters }: &ToolSpec) -> String {
    let names = parameters["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    let names = Vec::from_iter(names.map(String::as_str)).join(", ");
    format!("{name}({names}) {}", quoted(description))
}

/// One code span for each item, up to [`MAX_LIST_BYTES`].
fn format_list(items: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    for item in items {
        if text.len() > MAX_LIST_BYTES {
            return text + "- … (format=json has the rest)\n";
        }
        text += &format!("- `{}`\n", inert(&item));
    }
    text
}
