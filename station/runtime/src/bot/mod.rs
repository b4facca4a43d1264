//! A bot's task, and the handle that reaches it.

mod abilities;
mod audio_peer;
mod body;
mod capture;
mod ear;
mod erase;
mod face;
mod grounding;
mod inject;
mod jobs;
mod link;
mod mind;
mod pace;
mod player;
mod quiet_hours;
mod recital;
mod recovery;
mod stop_keyword;
mod tape;
mod task;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use bodylink::{FaultKind, Feedback};
use brain::{Brain, Conversation, Event, Input, Kept};
use futures::FutureExt;
use serde::Serialize;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use self::{
    audio_peer::Peer,
    link::Link,
    task::{Exit, Task},
};
pub use self::{
    audio_peer::{AudioPeer, Role, ToSpeaker},
    body::{BodyOptions, BodyReport, EstopChange, EstopReport, LinkHealth, Motion, read_profile},
    capture::CaptureState,
    erase::Erased,
    face::FaceReport,
    inject::{Feed, Injection},
    link::{Acknowledged, PeerLink, Unanswered},
    mind::{Picture, Summarized},
    player::Playback,
};
pub(crate) use self::{
    body::BodyMemory,
    tape::{Sound, Tape},
};
use crate::{Error, station::Shared};

/// Calls that can wait for a bot's task. Further callers wait for room.
const INBOX: usize = 256;
const DISK_PATIENCE: Duration = Duration::from_secs(1);
/// Keeps a bot that panics at once from spinning, and lets its serial port close.
const RESTART_DELAY: Duration = Duration::from_millis(100);

type Visit = Box<dyn FnOnce(&mut Task) + Send>;

/// Reaches one bot. Its task ends when the last clone is dropped.
#[derive(Clone)]
pub struct Bot {
    id: BotId,
    shared: Arc<Shared>,
    inbox: mpsc::Sender<Visit>,
    /// Served before `inbox` and before all other work of the task.
    urgent_inbox: mpsc::Sender<Visit>,
    /// Held while a recording plays in place of the microphone.
    feeding: Arc<Mutex<()>>,
}

/// A task's way to reach itself, which does not keep it running.
#[derive(Clone)]
struct WeakBot {
    id: BotId,
    shared: Arc<Shared>,
    inbox: mpsc::WeakSender<Visit>,
    urgent_inbox: mpsc::Sender<Visit>,
    feeding: Arc<Mutex<()>>,
}

impl WeakBot {
    fn upgrade(&self) -> Option<Bot> {
        let Self { id, shared, inbox, urgent_inbox, feeding } = self.clone();
        Some(Bot { id, shared, inbox: inbox.upgrade()?, urgent_inbox, feeding })
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BotInfo {
    pub name: BotId,
    #[serde(flatten)]
    pub conversation: Conversation,
    pub peers: Vec<PeerInfo>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PeerInfo {
    /// Null for an audio peer.
    pub id: Option<String>,
    pub transport: &'static str,
    /// `audio` or `studio`; or any of `body`, `face`, `camera` and `adapter`.
    pub roles: Vec<&'static str>,
    pub joined_at: Time,
    pub tools: Vec<String>,
    pub telemetry: serde_json::Map<String, serde_json::Value>,
}

impl Bot {
    pub(crate) fn spawn(shared: Arc<Shared>, id: BotId, kept: (Kept, BodyMemory)) -> Self {
        let (inbox, visits) = mpsc::channel(INBOX);
        let (urgent_inbox, urgent_visits) = mpsc::channel(INBOX);
        let me =
            WeakBot { id, shared, inbox: inbox.downgrade(), urgent_inbox, feeding: Arc::default() };
        tokio::spawn(supervise(me.clone(), kept, visits, urgent_visits));
        Self {
            id: me.id,
            shared: me.shared,
            inbox,
            urgent_inbox: me.urgent_inbox,
            feeding: me.feeding,
        }
    }

    pub fn id(&self) -> &BotId {
        &self.id
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Brain, Time) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.visit(|task| read(task.brain(), task.now())).await
    }

    pub async fn info(&self) -> Result<BotInfo, Error> {
        let describe = |task: &mut Task| BotInfo {
            name: task.id.clone(),
            conversation: task.brain().conversation(task.now()),
            peers: task
                .peer
                .iter()
                .map(Peer::info)
                .chain(task.links.iter().map(Link::info))
                .collect(),
        };
        self.visit(describe).await
    }

    /// The bot's events from now on. They end if they are not read, or if the bot restarts.
    pub async fn events(&self) -> Result<mpsc::Receiver<Event>, Error> {
        self.visit(Task::subscribe).await
    }

    /// Waits briefly for the disk, and says whether all that the bot has done is in the journal.
    pub async fn recorded(&self) -> Result<bool, Error> {
        let recorded = self.visit(|task| task.recorder.recorded()).await?;
        Ok(tokio::time::timeout(DISK_PATIENCE, recorded).await.unwrap_or(false))
    }

    /// A bot that restarts instead has nothing left to be told.
    pub(crate) async fn tell(self, input: Input) {
        self.visit(|task| task.handle(input)).await.ok();
    }

    pub(crate) async fn shut_down(self) {
        self.visit(Task::shut_down).await.ok();
    }

    /// Stops the bot until the clock has `jumped` back by `ms`.
    pub(crate) async fn set_back(&self, ms: i64, jumped: CancellationToken) {
        let stop = move |task: &mut Task| {
            task.shut_down();
            task.exit = Some(Exit::SetBack { ms, jumped });
        };
        self.visit(stop).await.ok();
    }

    /// Writes what the bot keeps. After a lost step, any step does that for the brain.
    pub(crate) async fn save_again(&self) {
        let save = |task: &mut Task| {
            task.handle(Input::Tick);
            task.remember_body();
        };
        self.visit(save).await.ok();
    }

    /// Returns once every change of settings so far is in force, since the task applies those
    /// before it serves a call. A bot that restarts instead reads its settings anew.
    pub(crate) async fn wait_for_settings(&self) {
        self.visit(|_| ()).await.ok();
    }

    async fn note(&self, event: impl Into<Event>) -> Result<(), Error> {
        let event = event.into();
        self.visit(|task| task.note(event)).await
    }

    /// Runs `visit` on the bot's task, between two of its steps.
    async fn visit<T: Send + 'static>(
        &self,
        visit: impl FnOnce(&mut Task) -> T + Send + 'static,
    ) -> Result<T, Error> {
        send_visit(&self.inbox, visit).await
    }

    /// Like [`Self::visit`], but ahead of the calls and the audio that are queued in the inbox.
    async fn visit_urgently<T: Send + 'static>(
        &self,
        visit: impl FnOnce(&mut Task) -> T + Send + 'static,
    ) -> Result<T, Error> {
        send_visit(&self.urgent_inbox, visit).await
    }
}

async fn send_visit<T: Send + 'static>(
    inbox: &mpsc::Sender<Visit>,
    visit: impl FnOnce(&mut Task) -> T + Send + 'static,
) -> Result<T, Error> {
    let (answer, answered) = oneshot::channel();
    let visit = Box::new(|task: &mut Task| {
        let result = visit(task);
        task.settle();
        answer.send(result).ok();
    });
    inbox.send(visit).await.map_err(|_| Error::Restarted)?;
    answered.await.map_err(|_| Error::Restarted)
}

/// Restarts a bot that has panicked, or whose clock was set back. That costs it its turn and its
/// peers, but not its history, and no other bot anything.
async fn supervise(
    me: WeakBot,
    mut kept: (Kept, BodyMemory),
    mut visits: mpsc::Receiver<Visit>,
    mut urgent_visits: mpsc::Receiver<Visit>,
) {
    let (mut lost, mut fault) = (None, None);
    loop {
        let mut task = Task::new(me.clone(), kept);
        task.later.extend(lost.map(Input::Note));
        if let Some(fault) = fault {
            task.body_said(Feedback::Fault(fault));
        }
        let running = task.run(&mut visits, &mut urgent_visits);
        let panicked = AssertUnwindSafe(running).catch_unwind().await.is_err();
        kept = (task.brain().kept().clone(), task.limbs.memory.clone());
        lost = task.brain().running().map(|(turn, _)| recovery::lost(turn, "the bot panicked"));
        // Nobody has asked the body to recover. A link that is still down will say so itself.
        fault = task.limbs.body.fault().filter(|fault| fault.kind != FaultKind::Link).cloned();
        let exit = task.exit.take();
        drop(task);
        match exit {
            Some(Exit::SetBack { ms, jumped }) => {
                kept.0.set_back(ms);
                jumped.cancelled().await;
            }
            None if panicked => {
                tracing::error!(bot = %me.id, "the bot panicked, and is being restarted");
            }
            Some(Exit::Deleted) | None => return,
        }
        tokio::time::sleep(RESTART_DELAY).await;
    }
}
