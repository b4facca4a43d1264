//! Runs the summarizer when there is something new and the bot is at rest.

use std::sync::Arc;

use brain::{Act, Event, Fault, Kind, Mode};
use engines::Chat;
use memory::{Digest, Snapshot};
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::Quote;

use super::memory_event;
use crate::{Bot, Error, bot::task::Task, errand::whole_reply};

/// Less would make a line of the summary out of every remark.
const GATHER_MS: u32 = 15_000;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Summarized {
    /// How many snapshots were new.
    pub offered: u32,
    /// The lines that were added to the summary.
    pub kept: Vec<Quote>,
    /// The memories that were noticed.
    pub noticed: Vec<String>,
}

impl Task {
    pub fn plan_summary(&mut self) {
        let due = self.now().after(GATHER_MS);
        self.mind.summary_due.get_or_insert(due);
    }

    pub fn summarize_when_due(&mut self) {
        let now = self.now();
        if self.mind.summary_due.take_if(|due| *due <= now).is_none() {
            return;
        }
        match self.brain().conversation(now).mode {
            Mode::Thinking | Mode::Speaking => self.plan_summary(),
            _ => self.chore(|bot| async move { bot.summarize().await.map(drop) }),
        }
    }

    fn summarizer(&mut self) -> Option<Arc<dyn Chat>> {
        self.settings.noticing.summarizes_with(&self.settings.llm).then(|| self.chat.clone())
    }
}

impl Bot {
    /// Summarizes whatever is new. If anything is, the timeline shows what became of it.
    pub async fn summarize(&self) -> Result<Summarized, Error> {
        let (store, mut done) = (&self.shared.memory.store, Summarized::default());
        loop {
            let batch = store.fresh_snapshots(self.id.clone()).await?;
            let offered = batch.snapshots.len() as u32;
            if offered == 0 {
                break;
            }
            let digest = self.digest(&batch.snapshots).await?;
            let lines = digest.lines.clone();
            let Some(memories) = store.keep_digest(self.id.clone(), batch, digest).await? else {
                continue;
            };
            let noticed = Vec::from_iter(memories.iter().map(|memory| memory.fact.quote()));
            done.offered += offered;
            done.kept.extend(lines.clone());
            done.noticed.extend(noticed.iter().map(|quote| quote.text.clone()));
            self.note(Kind::Memory { act: Act::Summary, quotes: lines, offered: Some(offered) })
                .await?;
            if !noticed.is_empty() {
                self.note(memory_event(Act::Remember, noticed)).await?;
            }
        }
        self.shared.memory.index(&self.id).await;
        Ok(done)
    }

    /// A model gives way to any turn, since a local server answers one request at a time.
    async fn digest(&self, snapshots: &[Snapshot]) -> Result<Digest, Error> {
        let Some(model) = self.visit(Task::summarizer).await? else {
            return Ok(Digest::extract(snapshots));
        };
        let mut events = self.events().await?;
        let turn_begins = async {
            let other = |event: Event| !matches!(event.kind, Kind::Request { .. });
            while events.recv().await.is_some_and(other) {}
        };
        let reply = tokio::select! {
            reply = whole_reply(&*model, Digest::request(snapshots)) => reply,
            () = turn_begins => return Ok(Digest::extract(snapshots)),
        };
        let unread = || "it did not answer with the JSON that was asked for".to_string();
        match reply.and_then(|reply| Digest::read(&reply, snapshots).ok_or_else(unread)) {
            Ok(digest) => Ok(digest),
            Err(why) => {
                let why =
                    format!("the model wrote no summary, so sentences were picked out: {why}");
                self.note(Kind::Fallback { source: Fault::Memory, why }).await?;
                Ok(Digest::extract(snapshots))
            }
        }
    }
}
