//! What a turn is told beside the conversation.

use std::time::Duration;

use bodylink::Holder;
use brain::{Act, Cause, Event, Fault, Kind};
use memory::{Background, Lately, StoreError};
use serde_json::json;
use tokio::time::timeout;
use vocabulary::{BotId, ChatRequest, Message, Quote, Time, TurnId};

use super::{mind::memory_event, task::Task};
use crate::recollection::Recollection;

pub(super) const MOST_MEMORIES: usize = 5;
/// How long a turn waits for the embedding model, which is enough to read it from disk.
pub(super) const TURN_PATIENCE: Duration = Duration::from_secs(1);
/// How long it waits in all, which a stalled disk would make it do.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const LATEST_SNAPSHOTS: usize = 6;
/// An older snapshot is left to the summary.
const LATELY_MS: u32 = 15 * 60_000;
/// The embedded model takes whatever it is given for the answer, so that must be on the subject.
const ON_THE_SUBJECT: f32 = 0.45;

/// The model that a turn asks, by what it may be told.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// Every word that it reads delays it, so it gets one memory.
    BuiltIn,
    Server,
    /// A server that gets nothing overheard: it is outside the home, or nobody addressed the turn.
    Restricted,
}

impl Audience {
    pub fn may_hear(self, quote: &Quote) -> bool {
        self != Self::Restricted || !quote.overheard
    }
}

impl Task {
    pub fn audience_for(&self, cause: Cause) -> Audience {
        let (llm, noticing) = (&self.settings.llm, &self.settings.noticing);
        match cause {
            _ if llm.url.is_empty() => Audience::BuiltIn,
            Cause::Person if noticing.shares_overheard_with(llm) => Audience::Server,
            _ if noticing.summarizes_with(llm) => Audience::Server,
            _ => Audience::Restricted,
        }
    }

    /// Adds the past to a request's note, and any picture. The event says what was added.
    ///
    /// This happens outside the brain, whose decisions never depend on it. So its snapshots hold
    /// no memories, and one can be erased without losing their replay.
    pub fn ground(
        &self,
        mut chat: ChatRequest,
        turn: TurnId,
        cause: Cause,
    ) -> impl Future<Output = (ChatRequest, Option<Event>)> + use<> {
        chat.attachments.extend(self.mind.sight.shown_to(&turn));
        let (memory, bot, now) = (self.shared.memory.clone(), self.id.clone(), self.now());
        let (audience, tokens) =
            (self.audience_for(cause), self.settings.noticing.grounding_tokens);
        async move {
            let found = timeout(LONGEST_WAIT, relevant(&memory, &bot, &chat, audience, now)).await;
            let found = found.map_err(|_| "the disk is slow".to_string());
            let event = match found.and_then(|found| found.map_err(|error| error.to_string())) {
                Ok(found) => {
                    let allowed = found.into_iter().filter(|quote| audience.may_hear(quote));
                    let quotes = Background::fitting(allowed, now, tokens);
                    if quotes.is_empty() {
                        return (chat, None);
                    }
                    let notes =
                        chat.note.take().into_iter().chain([Background::note(&quotes, now)]);
                    chat.note = Some(Vec::from_iter(notes).join("\n"));
                    memory_event(Act::Grounding, quotes)
                }
                Err(why) => {
                    let message = format!("the turn goes on without memories: {why}");
                    Kind::Error { source: Fault::Memory, message }.into()
                }
            };
            (chat, Some(Event { turn_id: Some(turn), ..event }))
        }
    }

    /// The state of the body and the peers, if there is anything to say of it.
    pub fn grounding(&self) -> Option<String> {
        let (body, mut facts) = (&self.limbs.body, Vec::new());
        facts.extend(body.permits(self.now(), Holder::Console).err().map(|why| why.to_string()));
        let turned = body
            .state()
            .parts
            .into_iter()
            .filter(|(_, part)| (part.degrees - part.neutral).abs() > 2.0);
        facts.extend(
            turned.map(|(name, part)| format!("your {name} is at {:.0} degrees", part.degrees)),
        );
        for link in &self.links {
            let values = Some(link.wire.values()).filter(|values| !values.is_empty());
            facts.extend(
                values.map(|values| format!("{} reports {}", link.hello.id, json!(values))),
            );
        }
        (!facts.is_empty())
            .then(|| format!("(Your sensors, for if it matters: {}.)", facts.join("; ")))
    }
}

/// The most wanted first.
async fn relevant(
    memory: &Recollection,
    bot: &BotId,
    chat: &ChatRequest,
    audience: Audience,
    now: Time,
) -> Result<Vec<Quote>, StoreError> {
    let asked = chat.messages.iter().filter(|message| matches!(message, Message::User { .. }));
    let asked = Vec::from_iter(asked.map(Message::text));
    let mut found = memory.search(bot, asked.last().unwrap_or(&""), TURN_PATIENCE).await?;
    found.retain(|found| audience.may_hear(&found.memory.fact.quote()));
    found.truncate(if audience == Audience::BuiltIn { 1 } else { MOST_MEMORIES });
    found.retain(|found| audience != Audience::BuiltIn || found.score >= ON_THE_SUBJECT);
    let memories = found.iter().map(|found| found.memory.fact.quote());
    if audience == Audience::BuiltIn {
        return Ok(memories.collect());
    }
    // History has what was said to the bot, without its name, and joined if it was merged.
    let is_news = |quote: &Quote| {
        let has = |text: &&str| quote.text.contains(text) || text.contains(&quote.text);
        let is_overridden = found.iter().any(|found| found.memory.fact.overrides(quote));
        !quote.text.is_empty() && !is_overridden && (quote.overheard || !asked.iter().any(has))
    };
    let Lately { snapshots, summary } = memory.store.lately(bot.clone()).await?;
    let [snapshots, summary] = [snapshots, summary]
        .map(|list| list.into_iter().rev().map(|snapshot| snapshot.quote).filter(is_news));
    let latest = snapshots.filter(|quote| now.since(quote.ended_at) < LATELY_MS);
    Ok(memories.chain(latest.take(LATEST_SNAPSHOTS)).chain(summary).collect())
}
