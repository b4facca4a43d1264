//! Holds back a peer that floods, since all bots share the journal and the cores.

use parking_lot::Mutex;
use tokio::time::{Duration, Instant, sleep_until};
use vocabulary::millis_of;

/// How much a peer may spend at once, as it does when its network comes back.
const BURST: Duration = Duration::from_secs(5);
const MESSAGE: Duration = Duration::from_micros(500);
const NANOS_A_BYTE: u64 = 50;
const ACTION: Duration = Duration::from_millis(50);
const TIMES_REAL_TIME: u32 = 10;

/// Each thing that a peer sends costs it time. Nothing is dropped: it is only read more slowly.
pub(super) struct Pace {
    paid_at: Mutex<Instant>,
}

impl Pace {
    pub fn new() -> Self {
        Self { paid_at: Mutex::new(Instant::now()) }
    }

    pub async fn message(&self, bytes: usize) {
        self.spend(MESSAGE.max(Duration::from_nanos(NANOS_A_BYTE * bytes as u64))).await;
    }

    /// Something that goes on the timeline.
    pub async fn action(&self) {
        self.spend(ACTION).await;
    }

    pub async fn audio(&self, samples: usize) {
        let length = Duration::from_millis(millis_of(samples).into());
        self.spend(MESSAGE.max(length / TIMES_REAL_TIME)).await;
    }

    async fn spend(&self, cost: Duration) {
        let now = Instant::now();
        let paid_at = {
            let mut paid_at = self.paid_at.lock();
            *paid_at = now.max(*paid_at) + cost;
            *paid_at
        };
        if paid_at > now + BURST {
            sleep_until(paid_at - BURST).await;
        }
    }
}
