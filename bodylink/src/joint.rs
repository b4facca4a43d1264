use vocabulary::Time;

use crate::{Fault, FaultKind, Goal, JointSpec, Reading, TICK_MS};

const TICK_S: f64 = TICK_MS as f64 / 1000.0;
/// A joint that is this far from where it should be, and gets no nearer for this long, is stalled.
/// Less would take the sag of a loaded arm for a stall.
const STALL_DEGREES: f64 = 8.0;
const STALL_MS: u32 = 800;
const PROGRESS_DEGREES: f64 = 1.0;

/// One joint's setpoint, which follows its target within the speed and acceleration limits.
/// Its angles are the hardware's, with the trim already in them.
#[derive(Clone, Debug)]
pub(crate) struct Joint {
    pub spec: JointSpec,
    pub position: f64,
    pub target: f64,
    velocity: f64,
    cruise: f64,
    pub reading: Option<Reading>,
    /// Whether it is being driven. If not, the setpoint follows the readings, so that the next move
    /// starts from where the joint really is.
    pub driven: bool,
    pub relax_at: Option<Time>,
    /// Since when it has lagged, and where it was then.
    lagging: Option<(Time, f64)>,
}

impl Joint {
    pub fn new(spec: JointSpec, position: f64) -> Self {
        let (target, cruise) = (position, spec.speed);
        let (reading, relax_at, lagging) = (None, None, None);
        Self {
            spec,
            position,
            target,
            velocity: 0.0,
            cruise,
            reading,
            driven: false,
            relax_at,
            lagging,
        }
    }

    pub fn is_moving(&self) -> bool {
        self.velocity != 0.0 || self.position != self.target
    }

    /// How a move between two angles goes: its top speed, and the time it takes, which is no less
    /// than `wanted_ms`.
    pub fn pace(&self, from: f64, to: f64, wanted_ms: u32) -> (f64, u32) {
        let (distance, JointSpec { speed, acceleration, .. }) = ((to - from).abs(), &self.spec);
        let top = speed.min((distance * acceleration).sqrt());
        let least_s = if distance > 0.0 { distance / top + top / acceleration } else { 0.0 };
        let wanted_s = f64::from(wanted_ms) / 1000.0;
        if wanted_s <= least_s || distance == 0.0 {
            return (*speed, ((least_s * 1000.0).ceil() as u32).max(wanted_ms));
        }
        let root = (wanted_s.powi(2) - 4.0 * distance / acceleration).max(0.0).sqrt();
        ((2.0 * distance / (wanted_s + root)).min(*speed), wanted_ms)
    }

    pub fn aim(&mut self, target: f64, wanted_ms: u32) -> Goal {
        let (cruise, duration_ms) = self.pace(self.position, target, wanted_ms);
        (self.target, self.cruise) = (target, cruise);
        (self.driven, self.relax_at) = (true, None);
        Goal { degrees: target, duration_ms }
    }

    /// The nearest angle at which it can come to rest.
    pub fn braking_point(&self) -> f64 {
        let distance = self.velocity.powi(2) / (2.0 * self.spec.acceleration);
        let (low, high) = (self.spec.min.min(self.position), self.spec.max.max(self.position));
        (self.position + distance.copysign(self.velocity)).clamp(low, high)
    }

    pub fn hold(&mut self) {
        (self.target, self.velocity, self.driven, self.lagging) = (self.position, 0.0, false, None);
    }

    pub fn step(&mut self) {
        let (error, change) = (self.target - self.position, self.spec.acceleration * TICK_S);
        // The fastest speed from which losing `change` each tick ends exactly on the target.
        let reach = error.abs() / TICK_S;
        let ticks = ((1.0 + 8.0 * reach / change).sqrt() / 2.0 - 0.5).floor();
        let safe = reach / (ticks + 1.0) + change * ticks / 2.0;
        let wanted = safe.min(self.cruise).copysign(error);
        self.velocity = wanted.clamp(self.velocity - change, self.velocity + change);
        let (low, high) = (self.spec.min.min(self.position), self.spec.max.max(self.position));
        self.position = (self.position + self.velocity * TICK_S).clamp(low, high);
        if (self.target - self.position).abs() < 1e-9 {
            self.position = self.target;
        }
    }

    pub fn sense(&mut self, name: &str, now: Time, reading: Reading) -> Option<Fault> {
        self.reading = Some(reading);
        if !self.driven {
            (self.position, self.target) = (reading.degrees, reading.degrees);
        }
        let lags = (reading.degrees - self.position).abs() > STALL_DEGREES;
        self.lagging.take_if(|(_, at)| !lags || (reading.degrees - *at).abs() > PROGRESS_DEGREES);
        let since = lags.then(|| self.lagging.get_or_insert((now, reading.degrees)).0);
        if let Some(celsius) = reading.celsius.filter(|celsius| *celsius > self.spec.max_celsius) {
            Some(FaultKind::Overheat.because(format!("{name} is at {celsius} °C")))
        } else if since.is_some_and(|since| now.since(since) >= STALL_MS) {
            let (at, wanted) = (reading.degrees, self.position);
            Some(
                FaultKind::Stall
                    .because(format!("{name} is stuck at {at:.0}°, short of {wanted:.0}°")),
            )
        } else {
            None
        }
    }
}
