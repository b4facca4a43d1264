//! Gathers what the timeline says about one utterance.

use anyhow::{Context, Result};
use monitoring::incident::describe_gate;
use serde_json::{Value, json};

use super::{
    Levers,
    arguments::{Events, Settings, Why},
};

/// How far back it looks: the most that the station gives at once.
const EVENTS: u32 = 10_000;

impl Levers {
    pub async fn explain(&self, Why { bot, utterance_id, text, before }: Why) -> Result<Value> {
        let filter =
            Events { bot: bot.clone(), to: before, limit: Some(EVENTS), ..Events::default() };
        let events: Vec<Value> = serde_json::from_value(self.timeline(filter).await?)?;
        let words = text.unwrap_or_default().to_lowercase();
        let meant = |event: &&Value| {
            event["kind"] == "verdict"
                && utterance_id.as_ref().is_none_or(|id| event["utteranceId"] == **id)
                && event["text"].as_str().unwrap_or_default().to_lowercase().contains(&words)
        };
        let verdict = events.iter().rfind(meant).with_context(|| {
            format!(
                "no such utterance has a verdict in the last {EVENTS} events: try `before`, or ask \
                 `events` for vad:onset to see whether any voice was detected"
            )
        })?;
        let own = |event: &&Value| event["utteranceId"] == verdict["utteranceId"];
        let turns =
            Vec::from_iter(events.iter().filter(own).filter_map(|event| event.get("turnId")));
        let story = events.iter().filter(|event| own(event) || turns.contains(&&event["turnId"]));
        let settings = self.configure(&Settings { bot, set: Default::default(), q: None }).await?;
        let gate = describe_gate(&serde_json::from_value(verdict.clone())?);
        let setting =
            settings.as_array().into_iter().flatten().find(|it| it["key"] == json!(gate.setting));
        Ok(
            json!({"verdict": verdict, "gate": gate, "setting": setting, "events": Vec::from_iter(story)}),
        )
    }
}
