//! Remembering, finding and forgetting.

use brain::{Act, Control, Event, Fault, Kind, Via};
use futures::future::OptionFuture;
use memory::{Fact, Keywords, Match, Memory, Source, find_mentions};
use vocabulary::{Span, TurnId};

use super::memory_event;
use crate::{
    Bot, Error,
    bot::task::Task,
    recollection::PATIENCE,
    station::erasures::{Facts, Scope},
};

impl Bot {
    /// Keeps a fact that a turn or a caller states. It is found by its meaning a moment later.
    pub async fn remember(&self, text: String, turn_id: Option<TurnId>) -> Result<Memory, Error> {
        let via = turn_id.is_none().then_some(Via::DebugApi);
        let fact = self.build_told_fact(text, turn_id.clone());
        let memory = self.shared.memory.store.remember(self.id.clone(), fact).await?;
        drop(self.shared.memory.index(&self.id));
        let event = memory_event(Act::Remember, vec![memory.fact.quote()]);
        self.note(Event { turn_id, via, ..event }).await?;
        Ok(memory)
    }

    /// Adds a version of the memory `id`. No model is given the old text again.
    pub async fn edit_memory(&self, id: i64, text: String) -> Result<Memory, Error> {
        let fact = self.build_told_fact(text, None);
        let (old, memory) = self.shared.memory.store.edit(self.id.clone(), id, fact).await?;
        if Keywords::of(&old.fact.text).share_in(&Keywords::of(&memory.fact.text)) < 1.0 {
            let Fact { text, sources, .. } = old.fact;
            let facts = Facts { memory_ids: Vec::new(), texts: vec![text], sources };
            self.clear_context(&Scope::Facts(facts)).await?;
        }
        self.shared.memory.index(&self.id).await;
        let event = memory_event(Act::Remember, vec![memory.fact.quote()]);
        self.note(Event { via: Some(Via::DebugApi), ..event }).await?;
        Ok(memory)
    }

    /// The related memories, best first.
    pub async fn recall(&self, query: &str) -> Result<Vec<Match>, Error> {
        self.shared.memory.index(&self.id).await;
        Ok(self.shared.memory.search(&self.id, query, PATIENCE).await?)
    }

    /// Erases a memory, its duplicates and the memories that it superseded, with their sources and
    /// every sentence that states them. Returns those memories.
    pub async fn forget(&self, id: i64) -> Result<Vec<Memory>, Error> {
        let (memories, facts) = self.find_facts(id).await?;
        let intent = self.shared.erasures.begin(&self.id, Scope::Facts(facts)).await?;
        let erased = self.run_erasure(intent).await?;
        self.note(memory_event(Act::Forget, Vec::new())).await?;
        erased.require_complete().map(|_| memories)
    }

    /// Returns the memories that go with the memory `id`, and what they state.
    pub(super) async fn find_facts(&self, id: i64) -> Result<(Vec<Memory>, Facts), Error> {
        let found = self.shared.memory.store.find_forgotten_with(self.id.clone(), id).await?;
        let (mut memories, mut facts) = (Vec::new(), Facts::default());
        for (memory, versions) in found {
            facts.memory_ids.push(memory.id);
            for fact in versions.into_iter().chain([memory.fact.clone()]) {
                facts.texts.push(fact.text);
                facts.sources.extend(fact.sources);
            }
            memories.push(memory);
        }
        Ok((memories, facts))
    }

    /// Returns what people have said about `subject`, as far as the ring, the summary and history
    /// have it.
    pub(super) async fn find_statements(&self, subject: &str) -> Result<Facts, Error> {
        let store = &self.shared.memory.store;
        let ring = store.snapshots(self.id.clone(), Span::ALWAYS).await?;
        let summary = store.lately(self.id.clone()).await?.summary;
        let list_questions = |task: &mut Task| {
            let questions = task.brain().history().filter_map(|(_, messages)| messages.first());
            Vec::from_iter(questions.map(|question| question.text().to_string()))
        };
        let mut said = self.visit(list_questions).await?;
        said.extend(ring.into_iter().chain(summary).map(|snapshot| snapshot.quote.text));
        let mentions = said.iter().flat_map(|text| find_mentions(text, subject));
        Ok(Facts { texts: mentions.map(String::from).collect(), ..Facts::default() })
    }

    /// Erases `facts` for the running `turn`. Returns once no model can be given them. The journal
    /// is cleared when the turn has ended, since the request may have stated them too.
    pub(super) async fn forget_during(&self, turn: TurnId, facts: Facts) -> Result<(), Error> {
        let bot = self.clone();
        // An interruption cancels the tool call, but must not cancel the erasure.
        let start = tokio::spawn(async move {
            let intent = bot.shared.erasures.begin(&bot.id, Scope::Facts(facts)).await?;
            let cleared = bot.clear_context(&intent.scope).await;
            if cleared.is_err() {
                return bot.complete_erasure(intent, cleared).await.map(drop);
            }
            let turn_end = bot.visit(move |task| task.exclude_from_history(turn)).await;
            tokio::spawn(async move {
                OptionFuture::from(turn_end.ok()).await;
                let erased = bot.complete_erasure(intent, cleared).await;
                if let Err(error) = erased.and_then(|erased| erased.require_complete()) {
                    let message = error.to_string();
                    bot.note(Kind::Error { source: Fault::Memory, message }).await.ok();
                }
            });
            Ok(())
        });
        start.await.map_err(|_| Error::Restarted)?
    }

    fn build_told_fact(&self, text: String, turn_id: Option<TurnId>) -> Fact {
        let source = Source { turn_id, ..Source::during(Span::at(self.shared.clock.now())) };
        Fact { text, who: None, overheard: false, sources: vec![source] }
    }
}

impl Task {
    /// Keeps `turn` out of history. The future resolves once it has ended.
    fn exclude_from_history(&mut self, turn: TurnId) -> impl Future<Output = ()> + use<> {
        self.control(Control::Forget { turns: vec![turn.clone()], rewritten: Default::default() });
        self.note(memory_event(Act::Forget, Vec::new()));
        let mut is_running = self.brain().running().is_some_and(|(running, _)| running == turn);
        let mut events = self.subscribe();
        async move {
            while is_running && let Some(Event { kind, turn_id, .. }) = events.recv().await {
                is_running = !matches!(kind, Kind::TurnEnd(_)) || turn_id.as_ref() != Some(&turn);
            }
        }
    }
}
