mod state;

use std::{collections::BTreeMap, mem};

use vocabulary::Time;

pub use self::state::{BodyState, PartState};
use crate::{
    Accepted, Aim, Fault, FaultKind, Feedback, Holder, Lease, Order, Pose, Profile, Reading, Step,
    joint::Joint,
    plan::{self, Move, Start, names},
};

pub const TICK_MS: u32 = 20;

/// A body's joints, who may move them, and why nobody may.
///
/// After each call, and at [`Body::deadline`], give the driver what [`Body::poll`] returns.
pub struct Body {
    profile: Profile,
    joints: BTreeMap<String, Joint>,
    plan: Vec<Move>,
    lease: Option<Lease>,
    online: bool,
    estop: bool,
    /// The id of the latest [`Order::Hold`].
    hold_id: u64,
    hold_acknowledged: bool,
    fault: Option<Fault>,
    next_tick: Option<Time>,
    orders: Vec<Order>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("the body is offline")]
    Offline,
    #[error("the emergency stop is on")]
    Estop,
    #[error("the body holds until it is told to recover, because {}", .0.message)]
    Fault(Fault),
    #[error("the {} is using the body", .0.name())]
    Outranked(Holder),
    /// By a guard.
    #[error("{0}")]
    Blocked(String),
}

impl Body {
    /// Starts offline. Joints that cannot tell where they are are taken to be at `last_known`.
    pub fn new(profile: Profile, last_known: &Pose) -> Self {
        let joint = |(name, spec): (&String, &crate::JointSpec)| {
            let position = last_known.get(name).copied().unwrap_or(spec.neutral() + spec.trim);
            (name.clone(), Joint::new(spec.clone(), position.clamp(spec.min, spec.max)))
        };
        Self {
            joints: profile.joints.iter().map(joint).collect(),
            profile,
            plan: Vec::new(),
            lease: None,
            online: false,
            estop: false,
            hold_id: 0,
            hold_acknowledged: false,
            fault: None,
            next_tick: None,
            orders: Vec::new(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Moves parts at the same time.
    pub fn command(
        &mut self,
        now: Time,
        holder: Holder,
        parts: BTreeMap<String, Aim>,
    ) -> Result<Accepted, Refusal> {
        let steps = parts.into_iter().map(|(part, aim)| aim.step(part, &self.profile));
        let steps = steps.collect::<Result<Vec<_>, _>>().map_err(Refusal::Invalid)?;
        self.accept(now, holder, &steps, Start::Together)
    }

    pub fn play(&mut self, now: Time, holder: Holder, steps: &[Step]) -> Result<Accepted, Refusal> {
        self.accept(now, holder, steps, Start::InTurn)
    }

    pub fn gesture(&mut self, now: Time, holder: Holder, name: &str) -> Result<Accepted, Refusal> {
        let gestures = &self.profile.gestures;
        let steps = gestures.get(name).cloned().ok_or_else(|| {
            Refusal::Invalid(format!(
                "there is no gesture named {name:?}: there are {}",
                names(gestures)
            ))
        })?;
        self.play(now, holder, &steps)
    }

    fn accept(
        &mut self,
        now: Time,
        holder: Holder,
        steps: &[Step],
        start: Start,
    ) -> Result<Accepted, Refusal> {
        plan::check(steps, &self.profile).map_err(Refusal::Invalid)?;
        let (moves, accepted) = plan::schedule(steps, start, &self.joints, now);
        self.claim(now, holder, accepted.duration_ms)?;
        self.plan.retain(|planned| !accepted.targets.contains_key(&planned.part));
        self.plan.extend(moves);
        Ok(accepted)
    }

    /// Takes the lease for a motion of this length. A weaker holder's remaining moves are dropped.
    pub fn claim(&mut self, now: Time, holder: Holder, duration_ms: u32) -> Result<(), Refusal> {
        self.permits(now, holder)?;
        let own = self.lease(now).filter(|lease| lease.holder == holder);
        self.plan.retain(|_| own.is_some());
        let until = now.after(duration_ms).after(holder.linger_ms());
        self.lease = Some(Lease { holder, until: own.and_then(|own| own.until).max(Some(until)) });
        Ok(())
    }

    /// Whether `holder` may move anything now.
    pub fn permits(&self, now: Time, holder: Holder) -> Result<(), Refusal> {
        match (self.lease(now), &self.fault) {
            _ if self.estop => Err(Refusal::Estop),
            _ if !self.online => Err(Refusal::Offline),
            (_, Some(fault)) => Err(Refusal::Fault(fault.clone())),
            (Some(lease), _) if lease.holder > holder => Err(Refusal::Outranked(lease.holder)),
            _ => Ok(()),
        }
    }

    pub fn lease(&self, now: Time) -> Option<Lease> {
        match self.estop {
            true => Some(Lease { holder: Holder::Estop, until: None }),
            false => self.lease.filter(|lease| lease.until > Some(now)),
        }
    }

    /// Stops every joint at once.
    pub fn halt(&mut self) {
        (self.lease, self.next_tick) = (None, None);
        self.plan.clear();
        self.joints.values_mut().for_each(Joint::hold);
        (self.hold_id, self.hold_acknowledged) = (self.hold_id + 1, false);
        self.orders.push(Order::Hold { id: self.hold_id, pose: self.pose() });
    }

    /// Goes offline with no fault, as a device does when it sleeps.
    pub fn sleep(&mut self) {
        self.online = false;
    }

    /// Gives up the holder's lease, and brings its moves gently to rest.
    pub fn withdraw(&mut self, now: Time, holder: Holder) {
        if self.lease.take_if(|lease| lease.holder == holder).is_some() {
            let moving = self.joints.iter().filter(|(_, joint)| joint.is_moving());
            let brake = |(part, joint): (&String, &Joint)| Move {
                at: now,
                part: part.clone(),
                target: joint.braking_point(),
                wanted_ms: 0,
            };
            self.plan = moving.map(brake).collect();
        }
    }

    pub fn set_estop(&mut self, on: bool) {
        self.estop = on;
        if on {
            self.halt();
        }
    }

    /// Changes a trim. A joint that is being driven glides to match.
    pub fn set_trim(&mut self, now: Time, part: &str, trim: f64) {
        let Some(joint) = self.joints.get_mut(part).filter(|joint| joint.spec.trim != trim) else {
            return;
        };
        let degrees = joint.target - mem::replace(&mut joint.spec.trim, trim);
        if joint.driven {
            let step = Step { part: part.into(), degrees, ..Step::default() };
            self.play(now, Holder::Console, &[step]).ok();
        }
    }

    /// Clears the fault. If its cause remains, the next reading raises it again.
    pub fn recover(&mut self) -> Result<Option<Fault>, Refusal> {
        if !self.online {
            return Err(Refusal::Offline);
        }
        self.orders.extend(self.fault.is_some().then_some(Order::Recover));
        Ok(self.fault.take())
    }

    /// Returns the fault that it raised, if it is the first.
    pub fn feedback(&mut self, now: Time, feedback: Feedback) -> Option<Fault> {
        let fault = match feedback {
            Feedback::Online(readings) => {
                self.online = true;
                let fault = self.sense(now, readings);
                // A driver discards the orders that it got while its link was down.
                self.set_estop(self.estop);
                fault
            }
            Feedback::Held { id } => {
                self.hold_acknowledged |= id == self.hold_id;
                None
            }
            Feedback::Readings(readings) => self.sense(now, readings),
            Feedback::Fault(fault) => Some(fault),
            Feedback::Lost(why) => {
                self.online = false;
                Some(FaultKind::Link.because(why))
            }
        };
        let fault = fault.filter(|_| self.fault.is_none())?;
        // Holding a stalled joint at its setpoint would keep it straining.
        for joint in self.joints.values_mut() {
            joint.position = joint.reading.map_or(joint.position, |reading| reading.degrees);
        }
        self.halt();
        Some(self.fault.insert(fault).clone())
    }

    fn sense(&mut self, now: Time, readings: BTreeMap<String, Reading>) -> Option<Fault> {
        let sense = |(name, reading): (String, Reading)| {
            self.joints.get_mut(&name)?.sense(&name, now, reading)
        };
        readings.into_iter().filter_map(sense).reduce(|first, _| first)
    }

    pub fn deadline(&self) -> Option<Time> {
        let relaxing = self.joints.values().filter_map(|joint| joint.relax_at);
        self.plan.iter().map(|planned| planned.at).chain(relaxing).chain(self.next_tick).min()
    }

    pub fn poll(&mut self, now: Time) -> Vec<Order> {
        let mut goals = BTreeMap::new();
        for Move { part, target, wanted_ms, .. } in self.plan.extract_if(.., |due| due.at <= now) {
            let joint = self.joints.get_mut(&part).expect("the parts were checked");
            goals.insert(part, joint.aim(target, wanted_ms));
            self.next_tick.get_or_insert(now.after(TICK_MS));
        }
        self.orders.extend((!goals.is_empty()).then_some(Order::Begin(goals)));
        if self.next_tick.take_if(|tick| *tick <= now).is_some() {
            self.tick(now);
        }
        for (name, joint) in &mut self.joints {
            if joint.relax_at.take_if(|at| *at <= now).is_some() {
                joint.hold();
                self.orders.push(Order::Relax(name.clone()));
            }
        }
        mem::take(&mut self.orders)
    }

    /// A late tick is still one step, so a busy machine slows a move and never makes it jump.
    fn tick(&mut self, now: Time) {
        let mut pose = Pose::new();
        for (name, joint) in self.joints.iter_mut().filter(|(_, joint)| joint.driven) {
            if joint.relax_at.is_none() {
                joint.step();
                pose.insert(name.clone(), joint.position);
            }
            if joint.is_moving() {
                self.next_tick = Some(now.after(TICK_MS));
            } else if let Some(ms) = joint.spec.relax_ms {
                joint.relax_at.get_or_insert(now.after(ms));
            }
        }
        self.orders.push(Order::Follow(pose));
    }

    pub fn is_online(&self) -> bool {
        self.online
    }

    /// Whether the emergency stop is on, and the hardware has acknowledged the latest hold.
    pub fn is_held(&self) -> bool {
        self.estop && self.online && self.hold_acknowledged
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// The setpoints of the joints that have no feedback.
    pub fn estimates(&self) -> impl Iterator<Item = (&String, f64)> {
        let blind = self.joints.iter().filter(|(_, joint)| joint.reading.is_none());
        blind.map(|(name, joint)| (name, joint.position))
    }

    pub fn is_moving(&self) -> bool {
        !self.plan.is_empty() || self.next_tick.is_some()
    }

    /// The setpoints, as the hardware has them.
    pub fn pose(&self) -> Pose {
        self.joints.iter().map(|(name, joint)| (name.clone(), joint.position)).collect()
    }
}
