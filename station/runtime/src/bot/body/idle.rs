use bodylink::{Body, Holder, Step};
use vocabulary::Time;

const REST_MS: std::ops::Range<u32> = 4000..12_000;
const GLANCE_MS: u32 = 1500;
/// How far a joint strays from neutral, as a share of its range.
const REACH: f64 = 0.1;

/// Makes an idle body look about.
pub(super) struct Idle {
    next: Option<Time>,
    stopped: bool,
    random: fastrand::Rng,
}

impl Default for Idle {
    fn default() -> Self {
        Self { next: None, stopped: false, random: fastrand::Rng::with_seed(1) }
    }
}

impl Idle {
    pub fn deadline(&self) -> Option<Time> {
        self.next
    }

    pub fn is_running(&self) -> bool {
        self.next.is_some()
    }

    /// Keeps still until the bot has been something other than idle.
    pub fn stop(&mut self) {
        self.stopped = true;
    }

    pub fn poll(&mut self, now: Time, allowed: bool, body: &mut Body) {
        self.stopped &= allowed;
        if !allowed || self.stopped {
            self.next = None;
            return body.withdraw(now, Holder::Idle);
        }
        if self.next.take_if(|at| *at <= now).is_some()
            && let Some((part, joint)) = self.random.choice(&body.profile().joints)
        {
            let reach = REACH * (joint.max - joint.min) * (2.0 * self.random.f64() - 1.0);
            let (part, degrees) = (part.clone(), joint.neutral() + reach);
            // If someone else has the body, it simply does not.
            body.play(
                now,
                Holder::Idle,
                &[Step { part, degrees, duration_ms: GLANCE_MS, ..Step::default() }],
            )
            .ok();
        }
        self.next.get_or_insert_with(|| now.after(self.random.u32(REST_MS)));
    }
}
