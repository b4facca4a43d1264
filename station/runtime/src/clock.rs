use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use tokio::time::{Duration, Instant};
use vocabulary::Time;

/// Station time. It runs on tokio's clock, and so can be paused. It jumps only when the station
/// has it follow the wall clock, and no running bot ever sees it go back.
#[derive(Clone)]
pub struct Clock(Arc<Inner>);

struct Inner {
    boot: Instant,
    boot_ms: AtomicI64,
    zone: TimeZone,
    wall: Box<dyn Fn() -> Time + Send + Sync>,
}

impl Clock {
    pub fn system() -> Self {
        Self::following(TimeZone::system(), || Time(Timestamp::now().as_millisecond()))
    }

    /// A clock in UTC that has nothing to do with the machine's.
    pub fn starting_at(now: Time) -> Self {
        let boot = Instant::now();
        let wall = Box::new(move || Time(now.0 + boot.elapsed().as_millis() as i64));
        Self(Arc::new(Inner { boot, boot_ms: now.0.into(), zone: TimeZone::UTC, wall }))
    }

    pub fn following(zone: TimeZone, wall: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        let (boot, boot_ms) = (Instant::now(), wall().0.into());
        Self(Arc::new(Inner { boot, boot_ms, zone, wall: Box::new(wall) }))
    }

    pub fn now(&self) -> Time {
        Time(self.0.boot_ms.load(Ordering::Relaxed) + self.0.boot.elapsed().as_millis() as i64)
    }

    pub fn local(&self) -> ZonedDateTime {
        Timestamp::from_millisecond(self.now().0)
            .unwrap_or_default()
            .to_zoned_datetime(self.0.zone.clone())
    }

    pub async fn sleep_until(&self, at: Time) {
        let since_boot = at.0.saturating_sub(self.0.boot_ms.load(Ordering::Relaxed));
        let since_boot = Duration::from_millis(since_boot.max(0) as u64);
        tokio::time::sleep_until(self.0.boot + since_boot).await;
    }

    /// How far it is behind the wall clock.
    pub(crate) fn lag_ms(&self) -> i64 {
        (self.0.wall)().0 - self.now().0
    }

    pub(crate) fn jump(&self, ms: i64) {
        self.0.boot_ms.fetch_add(ms, Ordering::Relaxed);
    }
}
