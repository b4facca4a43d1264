//! The emergency stop, and the confirmation that it is held and durable.

use brain::{Event, Kind, Via};
use futures::{FutureExt, future::BoxFuture};
use monitoring::JournalError;
use serde::Serialize;
use tokio::{
    sync::oneshot,
    time::{Duration, timeout},
};
use utoipa::ToSchema;

use super::BodyReport;
use crate::{Bot, Error, bot::task::Task};

/// Short enough that a caller learns within a second that the body has not acknowledged.
const HOLD_TIMEOUT: Duration = Duration::from_millis(500);
const SAVE_TIMEOUT: Duration = Duration::from_secs(2);

/// A change of the emergency stop that is in force, and not yet confirmed by the body or the disk.
pub struct EstopChange {
    bot: Bot,
    held: oneshot::Receiver<()>,
    saved: BoxFuture<'static, Result<(), JournalError>>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EstopReport {
    #[serde(flatten)]
    pub body: BodyReport,
    /// Whether the change is synced to the disk. If not, it is in force, and a crash may undo it.
    pub durable: bool,
    /// Why `durable` is false.
    pub save_error: Option<String>,
}

impl Bot {
    /// A stop overtakes every call in the bot's inbox. A release runs after those calls, so that a
    /// move queued before the stop is still refused, and fails if a newer stop has overtaken it.
    pub async fn set_estop(&self, on: bool) -> Result<EstopChange, Error> {
        let bot = self.clone();
        if on {
            return self.visit_urgently(|task| task.set_estop(bot, true)).await;
        }
        let estop_count = self.visit_urgently(|task| task.estop_count).await?;
        let release = move |task: &mut Task| {
            if task.estop_count != estop_count {
                let why = "the emergency stop was set again before this release took effect";
                return Err(Error::Refused(why.into()));
            }
            Ok(task.set_estop(bot, false))
        };
        self.visit(release).await?
    }
}

impl EstopChange {
    /// Waits up to `HOLD_TIMEOUT` for the body and up to `SAVE_TIMEOUT` for the disk.
    pub async fn wait_for_confirmation(self) -> Result<EstopReport, Error> {
        let (_, saved) =
            tokio::join!(timeout(HOLD_TIMEOUT, self.held), timeout(SAVE_TIMEOUT, self.saved));
        let save_error = match saved {
            Ok(result) => result.err().map(|error| error.to_string()),
            Err(_) => Some(format!("the write timed out after {} ms", SAVE_TIMEOUT.as_millis())),
        };
        let body = self.bot.visit_urgently(|task| task.body_report()).await?;
        Ok(EstopReport { body, durable: save_error.is_none(), save_error })
    }
}

impl Task {
    fn set_estop(&mut self, bot: Bot, on: bool) -> EstopChange {
        self.estop_count += u64::from(on);
        self.limbs.body.set_estop(on);
        self.drive_body();
        self.forget_motion();
        self.note(Event { via: Some(Via::DebugApi), ..Kind::BodyEstop { on }.into() });
        // The journal commits in order, so the event is readable once the state is saved.
        self.settle();

        let (limbs, (waiter, held)) = (&mut self.limbs, oneshot::channel());
        limbs.hold_waiters.retain(|waiter| !waiter.is_closed());
        limbs.hold_waiters.extend((on && limbs.body.is_online()).then_some(waiter));
        limbs.memory.estop = on;
        limbs.memory.estop_pose = if on { limbs.body.pose() } else { Default::default() };
        let saved = self.shared.journal.save_body_durably(&self.id, &limbs.memory).boxed();
        EstopChange { bot, held, saved }
    }
}
