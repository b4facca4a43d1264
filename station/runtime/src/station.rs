mod delete;
pub(crate) mod erasures;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use brain::Kept;
use engines::{Chat, Speech};
use futures::future::join_all;
use memory::Store;
use monitoring::Journal;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::time::timeout;
use vocabulary::{BotId, UtteranceId};

use self::erasures::Erasures;
use crate::{
    Bot, Clock, Error, ModelChoice, Notes, Transcriber,
    files::blocking,
    housekeeping::{keep_house, save_what_was_lost, sweep},
    mcp::Mcp,
    recollection::Recollection,
    settings::{BotSettings, Settings},
    takes::Takes,
};

pub(crate) const MAX_BOTS: usize = 1000;
/// An error that lists the bots names this many.
const BOTS_NAMED: usize = 20;
/// How long a shutdown waits for the erasures in progress.
const ERASURE_GRACE: Duration = Duration::from_secs(5);

/// The models that all bots share.
pub struct Engines {
    pub speech: Speech,
    pub models: Arc<dyn ModelChoice>,
}

impl Engines {
    pub(crate) fn speech_for(&self, settings: &BotSettings, notes: &Notes) -> Speech {
        self.models.speech(settings, &self.speech, notes)
    }
}

/// Every bot, and what they share.
#[derive(Clone)]
pub struct Station {
    pub(crate) shared: Arc<Shared>,
    bots: Arc<Bots>,
}

pub(crate) type Bots = Mutex<BTreeMap<BotId, Bot>>;

pub(crate) struct Shared {
    pub clock: Clock,
    pub journal: Journal,
    pub settings: Settings,
    pub engines: Engines,
    pub mcp: Mcp,
    pub memory: Recollection,
    pub erasures: Erasures,
    last_injection: Mutex<i64>,
}

impl Shared {
    /// Has a folder for each bot.
    pub fn enriched_folder(&self) -> PathBuf {
        self.settings.folder().join("debug").join("enrich")
    }

    pub fn takes(&self) -> Takes {
        Takes::in_data_folder(self.settings.folder())
    }

    /// The time, raised as far as it takes to be unique.
    pub fn injection_id(&self) -> UtteranceId {
        let mut last = self.last_injection.lock();
        *last = self.clock.now().0.max(*last + 1);
        UtteranceId::injected(*last)
    }
}

impl Station {
    /// Starts the bots that the journal knows, and the default one.
    pub async fn start(
        clock: Clock,
        journal: Journal,
        settings: Settings,
        engines: Engines,
    ) -> Result<Self, Error> {
        let memory =
            Recollection::new(Store::open(settings.folder()).await?, engines.models.embedder());
        let erasures = Erasures::load(settings.folder())?;
        let mut known = BTreeMap::from_iter(journal.bots().await?);
        let mut bodies = BTreeMap::from_iter(journal.bodies().await?);
        known.entry(BotId::default()).or_default();
        known.retain(|bot, _| !erasures.is_deleting(bot));
        known.keys().for_each(|bot| drop(tokio::spawn(memory.clone().warm(bot.clone()))));
        let (mcp, last_injection) = (Mcp::start(&settings), Mutex::new(0));
        let shared = Arc::new(Shared {
            clock,
            journal,
            settings,
            engines,
            mcp,
            memory,
            erasures,
            last_injection,
        });
        let spawn = |(id, kept): (BotId, Kept)| {
            let memory = bodies.remove(&id).unwrap_or_default();
            (id.clone(), Bot::spawn(shared.clone(), id, (kept, memory)))
        };
        let bots = Arc::new(Mutex::new(known.into_iter().map(spawn).collect()));
        let station = Self { shared, bots };
        for bot in station.bots() {
            bot.end_open_turn().await?;
        }
        station.takes().recover()?;
        station.resume_erasures().await;
        tokio::spawn(keep_house(station.shared.clone(), Arc::downgrade(&station.bots)));
        Ok(station)
    }

    /// Returns `None` once the station that `bots` belongs to has been dropped.
    pub(crate) fn upgrade(shared: &Arc<Shared>, bots: &Weak<Bots>) -> Option<Self> {
        Some(Self { shared: shared.clone(), bots: bots.upgrade()? })
    }

    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    pub fn journal(&self) -> &Journal {
        &self.shared.journal
    }

    pub fn memory(&self) -> &Store {
        &self.shared.memory.store
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn speech(&self) -> &Speech {
        &self.shared.engines.speech
    }

    pub fn bots(&self) -> Vec<Bot> {
        self.bots.lock().values().cloned().collect()
    }

    pub fn bot(&self, id: &BotId) -> Result<Bot, Error> {
        let bots = self.bots.lock();
        bots.get(id).cloned().ok_or_else(|| {
            let names = Vec::from_iter(bots.keys().take(BOTS_NAMED).map(BotId::as_str));
            let more = if bots.len() > BOTS_NAMED { " and more, at /api/bots" } else { "" };
            Error::UnknownBot { bot: id.clone(), known: names.join(", ") + more }
        })
    }

    /// The bot, and whether this call created it.
    pub fn bot_or_new(&self, id: &BotId) -> Result<(Bot, bool), Error> {
        let mut bots = self.bots.lock();
        if let Some(bot) = bots.get(id) {
            return Ok((bot.clone(), false));
        } else if bots.len() >= MAX_BOTS {
            return Err(Error::TooManyBots);
        }
        self.refuse_if_deleting(id)?;
        let bot = Bot::spawn(self.shared.clone(), id.clone(), Default::default());
        bots.insert(id.clone(), bot.clone());
        Ok((bot, true))
    }

    /// Changes settings for all bots, or for one, which it creates if need be. Returns once they
    /// are in force.
    pub async fn configure(
        &self,
        bot: Option<&BotId>,
        changes: Map<String, Value>,
    ) -> Result<(), Error> {
        if bot.is_some_and(|id| self.bot(id).is_err()) && self.bots.lock().len() >= MAX_BOTS {
            return Err(Error::TooManyBots);
        }
        bot.map(|id| self.refuse_if_deleting(id)).transpose()?;
        let (shared, only) = (self.shared.clone(), bot.cloned());
        blocking(move || shared.settings.change(only.as_ref(), changes)).await?;
        let affected = match bot {
            Some(id) => vec![self.bot_or_new(id)?.0],
            None => self.bots(),
        };
        join_all(affected.iter().map(Bot::wait_for_settings)).await;
        Ok(())
    }

    /// Changes some of a bot's trims, and saves them all.
    pub async fn trim(&self, bot: &Bot, changes: BTreeMap<String, f64>) -> Result<(), Error> {
        let parts = bot.body().await?.state.parts;
        if let Some(part) = changes.keys().find(|part| !parts.contains_key(*part)) {
            return Err(Error::Invalid(format!("the body has no part named {part:?}")));
        }
        let mut trims = self.settings().of_bot(bot.id()).body.trims();
        trims.extend(changes);
        let pairs = Vec::from_iter(trims.iter().map(|(part, degrees)| format!("{part}={degrees}")));
        self.configure(
            Some(bot.id()),
            Map::from_iter([("BODY_TRIM".into(), pairs.join(", ").into())]),
        )
        .await
    }

    /// Hears as a bot with these settings would.
    pub fn transcriber(&self, settings: &BotSettings) -> Transcriber {
        Transcriber::new(&self.shared.engines.speech_for(settings, &Notes::default()), settings)
    }

    pub(crate) fn model(&self, settings: &BotSettings) -> Arc<dyn Chat> {
        self.shared.engines.models.choose(settings, &Notes::default())
    }

    /// Ends every turn, and waits until all is on disk.
    pub async fn shut_down(&self) {
        join_all(self.bots().into_iter().map(Bot::shut_down)).await;
        // One that takes longer resumes at the next start.
        timeout(ERASURE_GRACE, self.shared.erasures.wait_until_idle(|_| true)).await.ok();
        save_what_was_lost(&self.shared, &self.bots()).await;
        sweep(&self.shared).await;
        self.shared.mcp.stop().await;
    }

    /// Makes each database complete without its write-ahead log, so that it can be copied alone.
    pub async fn checkpoint(&self) -> Result<(), Error> {
        let (journal, memory) =
            tokio::join!(self.journal().checkpoint(), self.memory().checkpoint());
        Ok(journal.map(|()| memory)??)
    }
}
