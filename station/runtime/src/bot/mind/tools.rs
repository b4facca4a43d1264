//! The tools `remember`, `recall`, `forget` and `look`. Their results can be read aloud.

use brain::{Act, Event, Fault, Kind};
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use memory::{Keywords, Match, StoreError, in_second_person};
use serde_json::{Value, json};
use vocabulary::{ToolSpec, TurnId};

use super::memory_event;
use crate::{
    Bot, Error,
    bot::{
        grounding::{Audience, MOST_MEMORIES, TURN_PATIENCE},
        task::Task,
    },
};

pub(in crate::bot) const TOOL_NAMES: [&str; 4] = ["remember", "recall", "forget", "look"];

impl Task {
    pub fn mind_tools(&self) -> Vec<ToolSpec> {
        let text = |key: &str, what: &str| json!({key: {"type": "string", "description": what}});
        let fact = text("text", "One sentence in the person's own words, with I or my");
        let query = text("query", "What it is about");
        let mut tools = vec![
            ToolSpec::new("remember", "Keep a fact for good, when asked to.", fact, &["text"]),
            ToolSpec::new("recall", "Search what you remember.", query.clone(), &["query"]),
            ToolSpec::new("forget", "Delete a memory. Only when asked to.", query, &["query"]),
        ];
        // The embedded model is blind.
        if !self.settings.llm.url.is_empty() {
            tools.push(ToolSpec::new("look", "See through your camera.", json!({}), &[]));
        }
        tools
    }

    /// `None` if it is not one of [`Self::mind_tools`].
    pub fn use_mind_tool(
        &mut self,
        name: &str,
        arguments: &Value,
    ) -> Option<BoxFuture<'static, Result<String, String>>> {
        let name = TOOL_NAMES.into_iter().find(|known| *known == name)?;
        let (bot, (turn, cause)) = (self.me.upgrade()?, self.brain().running()?);
        let audience = self.audience_for(cause);
        let text = arguments[if name == "remember" { "text" } else { "query" }].as_str();
        let text = text.unwrap_or_default().to_string();
        let result = async move {
            match name {
                "remember" => {
                    let kept = bot.remember(text, Some(turn)).await?;
                    Ok(format!("I'll remember that {}.", in_second_person(&kept.fact.text)))
                }
                "recall" => bot.recall_aloud(&text, turn, audience).await,
                "forget" => bot.forget_about(&text, turn).await,
                _ => bot.look(turn).await,
            }
        };
        let notes = self.notes.clone();
        // The error may be read aloud, so a storage failure's cause goes on the timeline instead.
        let describe = move |error| match error {
            Error::Memory(StoreError::Invalid(why)) => why,
            error if name == "look" => error.to_string(),
            error => {
                let message = format!("the tool {name} failed: {error}");
                notes.note(Kind::Error { source: Fault::Memory, message });
                format!("I could not {name} that")
            }
        };
        Some(result.map_err(describe).boxed())
    }
}

impl Bot {
    /// With no words to go by, the newest.
    async fn recall_aloud(
        &self,
        query: &str,
        turn: TurnId,
        audience: Audience,
    ) -> Result<String, Error> {
        let memory = &self.shared.memory;
        let found = match Keywords::of(query).is_empty() {
            true => {
                memory
                    .store
                    .memories(self.id.clone(), false, i64::MAX, MOST_MEMORIES as u32)
                    .await?
            }
            false => {
                let found = memory.search(&self.id, query, TURN_PATIENCE).await?;
                found.into_iter().map(|found| found.memory).collect()
            }
        };
        let quotes = found.iter().map(|memory| memory.fact.quote());
        let quotes =
            Vec::from_iter(quotes.filter(|quote| audience.may_hear(quote)).take(MOST_MEMORIES));
        if quotes.is_empty() {
            return Ok("I remember nothing about that.".into());
        }
        let said =
            Vec::from_iter(quotes.iter().map(|quote| memory::retold(&quote.text, quote.overheard)));
        self.note(Event { turn_id: Some(turn), ..memory_event(Act::Grounding, quotes) }).await?;
        Ok(said.join(" "))
    }

    /// A likeness of meaning is not enough to delete by: "my cat" must not take the dog.
    ///
    /// The result never has the fact, which would be read aloud and recorded again.
    async fn forget_about(&self, query: &str, turn: TurnId) -> Result<String, Error> {
        let asked = Keywords::of(query);
        let is_named = |it: &Match| asked.share_in(&Keywords::of(&it.memory.fact.text)) > 0.5;
        let found = self.shared.memory.search(&self.id, query, TURN_PATIENCE).await?;
        let facts = match found.into_iter().find(is_named) {
            Some(best) => self.find_facts(best.memory.id).await?.1,
            None => self.find_statements(query).await?,
        };
        if facts.texts.is_empty() {
            return Ok("I remember nothing about that.".into());
        }
        self.forget_during(turn, facts).await?;
        Ok("I have forgotten it.".into())
    }
}
