//! Deletes a bot, and resumes the erasures that were interrupted.

use std::{fs, pin::pin};

use memory::{Mode, Selection};
use monitoring::ScrubScope;
use serde_json::{Map, Value};
use vocabulary::{BotId, Span, Time};

use super::{Shared, Station};
use crate::{
    Bot, Erased, Error,
    files::{names_in, run_detached},
    settings::{MUTE_KEY, Source},
    station::erasures::{Intent, Scope},
    sync_directory,
    takes::TakeChanges,
};

const FULL_SCRUB: Option<ScrubScope> = Some(ScrubScope::TablesAndIndexes);

impl Station {
    /// Erases all that is kept of `bot`, and its own settings except a mute, which must outlast
    /// it in case its device reconnects. The default bot starts afresh.
    pub async fn delete(&self, bot: &Bot) -> Result<Erased, Error> {
        self.delete_with(bot, FULL_SCRUB).await
    }

    /// Like [`Self::delete`], but remnants of the bot's rows may stay in the databases' files.
    pub async fn delete_without_scrub(&self, bot: &Bot) -> Result<Erased, Error> {
        self.delete_with(bot, None).await
    }

    async fn delete_with(&self, bot: &Bot, scrub: Option<ScrubScope>) -> Result<Erased, Error> {
        let intent = self.shared.erasures.begin(bot.id(), Scope::Bot).await?;
        let erased = self.run_deletion(intent, scrub).await?;
        erased.require_complete()
    }

    /// Runs each erasure that a crash or a failure interrupted.
    pub(crate) async fn resume_erasures(&self) {
        for intent in self.shared.erasures.take_interrupted() {
            let (name, bot) = (intent.bot.clone(), self.bot(&intent.bot));
            let result = match (&intent.scope, bot) {
                (Scope::Bot, _) => self.run_deletion(intent, FULL_SCRUB).await.map(drop),
                (Scope::Range(_) | Scope::Facts(_), Ok(bot)) => {
                    bot.run_erasure(intent).await.map(drop)
                }
                // The rest of its data went with the bot.
                _ => self.shared.finish_erasure(intent, Ok(()), FULL_SCRUB).await,
            };
            if let Err(error) = result {
                tracing::error!(bot = %name, "{error}");
            }
        }
    }

    /// A new bot must not inherit the data of the old one, or lose its own with that.
    pub(super) fn refuse_if_deleting(&self, bot: &BotId) -> Result<(), Error> {
        if self.shared.erasures.is_deleting(bot) {
            return Err(Error::Refused(format!("the bot {bot} is being deleted: try again")));
        }
        Ok(())
    }

    async fn run_deletion(
        &self,
        intent: Intent,
        scrub: Option<ScrubScope>,
    ) -> Result<Erased, Error> {
        let running = self.bots.lock().remove(&intent.bot);
        if let Some(bot) = running {
            bot.terminate().await;
        }
        self.journal().metrics.forget(&intent.bot);
        let (station, shared) = (self.clone(), self.shared.clone());
        let _exclusive = self.shared.erasures.exclusive.lock().await;
        run_detached(async move {
            let (name, erased) = (intent.bot.clone(), shared.delete_bot_data(&intent.bot).await);
            let mut finish = pin!(shared.finish_erasure(intent, erased, scrub));
            // The default bot need not wait for the scrub.
            let is_deletion = |it: &Intent| it.bot == name && it.scope == Scope::Bot;
            let finished = tokio::select! {
                result = &mut finish => Some(result),
                () = shared.erasures.wait_until_idle(is_deletion) => None,
            };
            station.bot_or_new(&BotId::default()).ok();
            if let Some(result) = finished { result } else { finish.await }
        })
        .await
    }
}

impl Shared {
    /// Removes what `selection` covers from the bot's takes and from the enricher's saved clips.
    /// `clip_starts` names further clips. It blocks.
    pub fn erase_files(
        &self,
        bot: &BotId,
        selection: &Selection,
        clip_starts: &[Time],
    ) -> Result<TakeChanges, Error> {
        let directory = self.enriched_folder().join(bot.as_str());
        for name in names_in(&directory)? {
            let start = name.trim_end_matches(".wav").parse().map(Time);
            if start.is_ok_and(|at| selection.overlaps(Span::at(at)) || clip_starts.contains(&at)) {
                fs::remove_file(directory.join(name)).map_err(Error::file(&directory))?;
            }
        }
        if directory.exists() {
            sync_directory(&directory).map_err(Error::file(&directory))?;
        }
        self.takes().erase(bot, selection, Mode::Commit)
    }

    async fn delete_bot_data(&self, bot: &BotId) -> Result<Erased, Error> {
        let entries = self.settings.entries(Some(bot)).into_iter();
        let overrides = entries.filter(|entry| entry.source == Source::Bot);
        let overrides = overrides.filter(|entry| entry.key != MUTE_KEY || entry.value != true);
        let resets = Map::from_iter(overrides.map(|entry| (entry.key.into(), Value::Null)));
        if !resets.is_empty() {
            self.settings.change(Some(bot), resets)?;
        }
        let selection = Selection { range: Some(Span::ALWAYS), ..Selection::default() };
        let takes = self.erase_files(bot, &selection, &[])?;
        let removed = self.memory.store.erase(bot.clone(), selection, Mode::Commit).await?;
        Ok(Erased::new(self.journal.delete_bot(bot).await?, removed, takes))
    }
}
