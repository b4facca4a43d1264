use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;
use vocabulary::BotId;

use crate::{model::check_url, settings::Settings};

/// In an allow-list: every tool, or every bot except the temporary bots of test runs.
const ANY: &str = "*";
/// In an allow-list: the temporary bots of test runs.
const TEST_BOTS: &str = "test-*";
/// Half of the default CONV_THINK_TIMEOUT_MS, so that the model can still say what went wrong.
const USUAL_TIMEOUT_MS: u64 = 10_000;
const TIMEOUTS_MS: RangeInclusive<u64> = 100..=600_000;

/// One `[mcp.NAME]` table. It may hold secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct ServerConfig {
    pub name: String,
    pub(super) reach: Reach,
    pub(super) timeout: Duration,
    /// Tools, by a bot's name, [`ANY`] or [`TEST_BOTS`].
    allow: Vec<(String, Vec<String>)>,
}

#[derive(Clone)]
pub(super) enum Reach {
    Command { program: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: Url, token: Option<String> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    url: Option<String>,
    token: Option<String>,
    /// A number, or as with any setting, one written as text.
    timeout_ms: Option<Value>,
    allow: BTreeMap<String, Vec<String>>,
}

impl ServerConfig {
    pub(crate) fn read(name: &str, table: Value) -> Result<Self, String> {
        let Value::Object(fields) = table else { return Err("it must be a table".into()) };
        if let Some(key) = fields.keys().find(|key| Settings::check(key, Value::Null).is_ok()) {
            return Err(format!("it holds {key}, but settings go above the first table"));
        }
        let fields = Map::from_iter(fields.into_iter().map(|(key, it)| (key.to_lowercase(), it)));
        let Table { command, args, env, url, token, timeout_ms, allow } =
            serde_json::from_value(fields.into()).map_err(|error| error.to_string())?;
        let reach = match (command, url) {
            (Some(_), None) if token.is_some() => return Err("a token goes with a url".into()),
            (Some(program), None) => Reach::Command { program, args, env },
            (None, Some(url)) if args.is_empty() && env.is_empty() => {
                check_url(&url).map_err(|right| format!("url takes {right}"))?;
                Reach::Http { url: url.parse().map_err(|_| "the url is empty")?, token }
            }
            (None, Some(_)) => return Err("args and env go with a command".into()),
            _ => return Err("give either a command or a url".into()),
        };
        let read = |ms: Value| ms.as_u64().or_else(|| ms.as_str()?.trim().parse().ok());
        let timeout_ms = timeout_ms.map_or(Some(USUAL_TIMEOUT_MS), read);
        let timeout_ms = timeout_ms.filter(|ms| TIMEOUTS_MS.contains(ms)).ok_or_else(|| {
            let (least, most) = TIMEOUTS_MS.into_inner();
            format!("timeout_ms takes a number from {least} to {most}")
        })?;
        let whom = |(bot, tools): (String, _)| match bot.as_str() {
            ANY | TEST_BOTS => Ok((bot, tools)),
            _ => BotId::try_from(bot).map(|bot| (bot.to_string(), tools)),
        };
        let allow = allow.into_iter().map(whom).collect::<Result<_, _>>();
        let allow = allow.map_err(|error| error.to_string())?;
        Ok(Self { name: name.into(), reach, timeout: Duration::from_millis(timeout_ms), allow })
    }

    pub fn allows(&self, bot: &BotId, tool: &str) -> bool {
        let group = if bot.is_for_test() { TEST_BOTS } else { ANY };
        let lists = self.allow.iter().filter(|(name, _)| name == group || name == bot.as_str());
        lists.flat_map(|(_, tools)| tools).any(|allowed| allowed == ANY || allowed == tool)
    }

    /// The tools that the allow-lists name.
    pub fn named_tools(&self) -> impl Iterator<Item = &String> {
        self.allow.iter().flat_map(|(_, tools)| tools).filter(|tool| *tool != ANY)
    }

    /// The server's words, without its token.
    pub(super) fn quote(&self, text: &str) -> String {
        match &self.reach {
            Reach::Http { token: Some(token), .. } if !token.is_empty() => {
                text.replace(token, "[token]")
            }
            _ => text.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_test_bot_gets_only_the_tools_that_name_it() {
        let allow = json!({"*": ["write"], "test-*": ["read"], "test-0000002a": ["own"]});
        let config = ServerConfig::read("list", json!({"command": "x", "allow": allow})).unwrap();
        for (bot, expected) in [
            (BotId::default(), [true, false, false]),
            (BotId::try_from("test-bench".to_string()).unwrap(), [true, false, false]),
            (BotId::for_test(7), [false, true, false]),
            (BotId::for_test(42), [false, true, true]),
        ] {
            assert_eq!(["write", "read", "own"].map(|tool| config.allows(&bot, tool)), expected);
        }
    }
}
