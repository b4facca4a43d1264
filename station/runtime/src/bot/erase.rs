//! Erases a range of a bot's past, or some facts, from everywhere that they are kept.
//!
//! An erasure has two phases. The first clears what a model could be given next. The second
//! traces the content through the journal, and clears everything that the trace finds.

mod history;
mod scan;
mod trace;
mod tracer;
mod turn;

use std::sync::Arc;

use brain::{Control, Event, Kind, Via};
use memory::{Mode, Removed};
use monitoring::{DeletedRows, ScrubScope};
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{Span, TurnId};

use self::trace::Trace;
use super::{
    Bot,
    jobs::Job,
    task::{Exit, Task},
};
use crate::{
    Error,
    files::run_detached,
    station::erasures::{Intent, Scope},
    takes::TakeChanges,
};

/// What an erasure removed, or with `preview`, what it would.
#[derive(Debug, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Erased {
    pub events: u64,
    pub clips: u64,
    /// Replies outside the range that lose the sentences that repeat it.
    pub replies: u64,
    #[serde(flatten)]
    pub remembered: Removed,
    /// The takes that go whole.
    pub takes: Vec<String>,
    /// The takes that lose a part, which becomes silence.
    pub trimmed_takes: Vec<String>,
    /// The takes that may have erased content, but are too damaged to tell.
    pub unreadable_takes: Vec<String>,
    /// Only in a preview.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<ErasurePreview>,
}

/// The texts that an erasure would remove. Each list has at most 1,000.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct ErasurePreview {
    pub utterances: Vec<String>,
    pub memories: Vec<String>,
    /// Each is whole, though it loses only the sentences that repeat erased content.
    pub replies: Vec<String>,
}

/// The result of an erasure's first phase.
pub(super) struct ClearedContext {
    removed: Removed,
    /// A turn that began before it, and so may have been given the content.
    running_turn: Option<TurnId>,
}

impl Bot {
    /// Erases `range`. An utterance at its edge goes whole, with the turn that answered it.
    pub async fn erase(&self, range: Span) -> Result<Erased, Error> {
        let range = Span { end: range.end.min(self.shared.clock.now()), ..range };
        let intent = self.shared.erasures.begin(&self.id, Scope::Range(range)).await?;
        let erased = self.run_erasure(intent).await?;
        self.note(Event { via: Some(Via::DebugApi), ..Kind::Erased.into() }).await?;
        erased.require_complete()
    }

    /// Returns what [`Self::erase`] would remove, and changes nothing.
    pub async fn preview_erasure(&self, range: Span) -> Result<Erased, Error> {
        let bot = self.clone();
        run_detached(async move {
            let (id, shared) = (&bot.id, &bot.shared);
            let trace = bot.trace(&Scope::Range(range)).await?;
            let rows = shared.journal.count_erased(id, &trace.journal).await?;
            let store = &shared.memory.store;
            let removed = store.erase(id.clone(), trace.selection.clone(), Mode::Preview).await?;
            let takes = shared.takes().erase(id, &trace.selection, Mode::Preview)?;
            let memories = removed.memory_texts.iter().take(trace::MAX_LISTED).cloned().collect();
            let preview = Some(ErasurePreview { memories, ..trace.preview });
            Ok(Erased { replies: trace.reply_count, preview, ..Erased::new(rows, removed, takes) })
        })
        .await
    }

    /// Runs both phases of `intent`, whose scope is a range or some facts.
    pub(crate) async fn run_erasure(&self, intent: Intent) -> Result<Erased, Error> {
        let cleared = self.clear_context(&intent.scope).await;
        self.complete_erasure(intent, cleared).await
    }

    /// The first phase: history, the memories, the ring and the summary.
    pub(super) async fn clear_context(&self, scope: &Scope) -> Result<ClearedContext, Error> {
        self.apply_to_context(Arc::new(self.start_trace(scope).await?)).await
    }

    /// The second phase, given the result of the first.
    pub(super) async fn complete_erasure(
        &self,
        intent: Intent,
        cleared: Result<ClearedContext, Error>,
    ) -> Result<Erased, Error> {
        let bot = self.clone();
        let _exclusive = self.shared.erasures.exclusive.lock().await;
        run_detached(async move {
            let erased = async { bot.erase_traced(&intent.scope, cleared?).await }.await;
            bot.shared.finish_erasure(intent, erased, Some(ScrubScope::Tables)).await
        })
        .await
    }

    /// Ends the bot's task, if it has not ended.
    pub(crate) async fn terminate(&self) {
        self.clone().shut_down().await;
        self.visit(|task| task.exit = Some(Exit::Deleted)).await.ok();
    }

    /// Returns once a fact that a turn was asked to forget is gone from the data directory.
    pub(super) async fn wait_for_erasures(&self) {
        self.shared.erasures.wait_until_idle(|intent| intent.bot == self.id).await;
    }

    async fn erase_traced(&self, scope: &Scope, cleared: ClearedContext) -> Result<Erased, Error> {
        let (shared, mut removed) = (&self.shared, cleared.removed);
        let mut trace = self.trace(scope).await?;
        // A turn must have ended for all of its text to be in the journal.
        if let Some(turn) = cleared.running_turn.filter(|it| trace.unfinished_turns.contains(it)) {
            self.visit(move |task| task.interrupt_turn(&turn)).await?;
            trace = self.trace(scope).await?;
        }
        let trace = Arc::new(trace);
        removed += self.apply_to_context(trace.clone()).await?.removed;
        let cut = |task: &mut Task| {
            task.recorder.cut();
            let last_segment = task.shared.journal.get_last_segment();
            // The next segment's first step saves the history as it now is.
            task.handle(brain::Input::Tick);
            (last_segment, task.recorder.recorded())
        };
        let (last_segment, recorded) = self.visit(cut).await?;
        if !recorded.await {
            let cause = shared.journal.outage().cause().unwrap_or("its queue is full".into());
            return Err(monitoring::JournalError::Unwritten(cause).into());
        }
        let takes = shared.erase_files(&self.id, &trace.selection, &trace.journal.deleted_clips)?;
        let rows = shared.journal.apply_erasure(&self.id, &trace.journal, last_segment).await?;
        Ok(Erased { replies: trace.reply_count, ..Erased::new(rows, removed, takes) })
    }

    async fn apply_to_context(&self, trace: Arc<Trace>) -> Result<ClearedContext, Error> {
        let selection = trace.selection.clone();
        let running_turn = self.visit(move |task| task.erase_state(&trace)).await?;
        let store = &self.shared.memory.store;
        let removed = store.erase(self.id.clone(), selection, Mode::Commit).await?;
        // A memory whose edit was erased has its earlier text again.
        drop(self.shared.memory.index(&self.id));
        Ok(ClearedContext { removed, running_turn })
    }

    /// Returns the trace of `scope` before any event has been read.
    async fn start_trace(&self, scope: &Scope) -> Result<Trace, Error> {
        let list_names = |task: &mut Task| {
            format!("{} {}", task.reserved_names().join(" "), task.settings.rules.wake_name)
        };
        Ok(Trace::new(scope, &self.visit(list_names).await?))
    }

    async fn trace(&self, scope: &Scope) -> Result<Trace, Error> {
        let trace = self.start_trace(scope).await?;
        let history_turns = self.shared.settings.of_bot(&self.id).rules.history_turns;
        self.shared.journal.flush().await;
        Ok(scan::scan_journal(&self.shared.journal, &self.id, scope, trace, history_turns).await?)
    }
}

impl Erased {
    pub(crate) fn new(rows: DeletedRows, remembered: Removed, takes: TakeChanges) -> Self {
        Self {
            events: rows.events,
            clips: rows.clips,
            remembered,
            takes: takes.deleted,
            trimmed_takes: takes.trimmed,
            unreadable_takes: takes.unreadable,
            ..Self::default()
        }
    }

    /// Fails if a damaged take may still have erased content.
    pub(crate) fn require_complete(self) -> Result<Self, Error> {
        if self.unreadable_takes.is_empty() {
            return Ok(self);
        }
        Err(Error::Refused(format!(
            "all else was erased, but these takes are damaged and may still have it: {}; delete them",
            self.unreadable_takes.join(", ")
        )))
    }
}

impl Task {
    /// Removes what `trace` found from all that the task holds. Returns the turn still running.
    fn erase_state(&mut self, trace: &Trace) -> Option<TurnId> {
        let range = trace.selection.range.as_slice();
        let spans = [range, &trace.turn_spans].concat();
        self.control(Control::Erase { spans, reply_spans: trace.reply_spans.clone() });
        self.control(history::redact_history(self.brain().exchanges(), trace));
        self.tapes.erase(&[range, &trace.audio_spans].concat());
        if !range.is_empty() {
            self.jobs.cancel(&Job::Enrich);
            self.forget_pictures();
        }
        self.brain().running().map(|(turn, _)| turn)
    }

    fn interrupt_turn(&mut self, turn: &TurnId) {
        if self.brain().running().is_some_and(|(running, _)| running == *turn) {
            let reply_spans = vec![Span::at(self.now())];
            self.control(Control::Erase { spans: Vec::new(), reply_spans });
        }
    }
}
