//! What the station does for itself: it follows the wall clock, saves again what the disk lost,
//! resumes failed erasures, and removes what is old.

use std::{
    fs,
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use brain::Input;
use futures::future::join_all;
use tokio_util::sync::CancellationToken;
use vocabulary::Time;

use crate::{
    Bot, Error, Station,
    files::{blocking, names_in},
    station::{Bots, Shared},
};

const EVERY: Duration = Duration::from_secs(10);
/// A smaller lag behind the wall clock is drift, and not worth a jump.
const FORWARD_MS: i64 = 2000;
/// Going back costs each bot its turn and its peers, so a smaller lead is put up with.
const BACK_MS: i64 = 60_000;

/// Runs for as long as the bots are there.
pub(crate) async fn keep_house(shared: Arc<Shared>, bots: Weak<Bots>) {
    let mut just_started = true;
    while let Some(station) = Station::upgrade(&shared, &bots) {
        let bots = station.bots();
        let jumped = follow_wall_clock(&shared, &bots).await;
        // Retention learns of a leap in time from the journal, so a step must be there first.
        if std::mem::take(&mut just_started) || jumped {
            join_all(bots.iter().map(|bot| bot.clone().tell(Input::Tick))).await;
        }
        save_what_was_lost(&shared, &bots).await;
        station.resume_erasures().await;
        drop((station, bots));
        sweep(&shared).await;
        tokio::time::sleep(EVERY).await;
    }
}

/// The wall clock runs ahead after a suspend, and jumps either way when it is set.
async fn follow_wall_clock(shared: &Shared, bots: &[Bot]) -> bool {
    let lag_ms = shared.clock.lag_ms();
    if (-BACK_MS..=FORWARD_MS).contains(&lag_ms) {
        return false;
    }
    let jumped = CancellationToken::new();
    if lag_ms < 0 {
        tracing::warn!("the clock was set back by {} s, so the bots restart", -lag_ms / 1000);
        join_all(bots.iter().map(|bot| bot.set_back(-lag_ms, jumped.clone()))).await;
    }
    shared.clock.jump(lag_ms);
    jumped.cancel();
    true
}

/// While the disk is failing, this is also what finds out that it has recovered.
pub(crate) async fn save_what_was_lost(shared: &Arc<Shared>, bots: &[Bot]) {
    if shared.settings.get_save_error().is_some() {
        let shared = shared.clone();
        blocking(move || shared.settings.retry_save()).await;
    }
    if shared.journal.outage().take_loss() {
        join_all(bots.iter().map(Bot::save_again)).await;
    }
}

/// It takes its turn at the journal and the store, so all that was on its way is there afterwards.
pub(crate) async fn sweep(shared: &Shared) {
    let retention = shared.settings.retention();
    let Some(now) = shared.journal.sweep(shared.clock.now(), retention.clone()).await else {
        return;
    };
    let (audio_from, enriched) = (retention.clips_from(now), shared.enriched_folder());
    let (ring_from, events_from) = (retention.ring_from(now), retention.events_from(now));
    let store = shared.memory.store.sweep(ring_from, audio_from, events_from).await;
    let files = blocking(move || remove_enriched(&enriched, audio_from)).await;
    if let Err(error) = files.and(store.map_err(Error::from)) {
        tracing::error!("old snapshots or sounds could not be removed: {error}");
    }
}

fn remove_enriched(folder: &Path, before: Time) -> Result<(), Error> {
    for bot in names_in(folder)?.into_iter().map(|bot| folder.join(bot)).filter(|it| it.is_dir()) {
        for name in names_in(&bot)? {
            if name.trim_end_matches(".wav").parse().is_ok_and(|ms| Time(ms) < before) {
                fs::remove_file(bot.join(name)).map_err(Error::file(&bot))?;
            }
        }
    }
    Ok(())
}
