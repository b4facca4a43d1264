//! A bot's body, and what moves it.

mod api;
mod estop;
mod idle;
mod limbs;
mod network;
mod options;

use bodylink::{Accepted, Body, Feedback, Holder, Profile, Refusal};
use brain::{Control, Event, Input, Kind, Via};
use tokio::sync::mpsc;

pub(crate) use self::limbs::BodyMemory;
pub(super) use self::limbs::Limbs;
pub use self::{
    api::{BodyReport, LinkHealth, Motion},
    estop::{EstopChange, EstopReport},
    options::{BodyOptions, read_profile},
};
use self::{limbs::Source, network::Network};
use super::{link::Wire, task::Task};

/// A moving servo with no feedback is saved this often, which bounds its jump after a crash.
const UNSAVED_DEGREES: f64 = 2.0;

impl Task {
    /// Follows the settings. A body that stays the same is left as it is.
    pub fn configure_body(&mut self) {
        let options = self.settings.body.clone();
        let stays = match &self.limbs.source {
            Source::Settings(hardware, _) => *hardware == options.hardware(),
            Source::Peer(_) => self.limbs.body.is_online() || options.port.is_empty(),
        };
        if !stays {
            self.replace_body(Limbs::configured(&options, self.limbs.memory.clone()));
        }
        let (now, trims) = (self.now(), options.trims());
        for (part, joint) in self.limbs.body.profile().joints.clone() {
            self.limbs.body.set_trim(now, &part, trims.get(&part).copied().unwrap_or(joint.trim));
        }
        while let Ok(feedback) = self.limbs.feedback.try_recv() {
            self.body_said(feedback);
        }
    }

    /// Rebuilds the body if the file that `BODY_PROFILE` names no longer has the loaded profile.
    pub fn reload_body_profile(&mut self) {
        let options = &self.settings.body;
        if matches!(self.limbs.source, Source::Settings(..))
            && options.load().is_ok_and(|profile| profile != *self.limbs.body.profile())
        {
            self.replace_body(Limbs::configured(options, self.limbs.memory.clone()));
        }
    }

    pub fn adopt_body(&mut self, profile: Profile, wire: Wire) {
        let (report, feedback) = mpsc::unbounded_channel();
        let driver = Box::new(Network { wire: wire.clone(), report });
        // A peer that comes back has asked to recover from its lost link, but from nothing else.
        let fault = self
            .limbs
            .body
            .fault()
            .filter(|fault| fault.kind != bodylink::FaultKind::Link)
            .cloned();
        let mut body = Body::new(profile, &self.limbs.body.pose());
        for feedback in
            [Feedback::Online(Default::default())].into_iter().chain(fault.map(Feedback::Fault))
        {
            body.feedback(self.now(), feedback);
        }
        let memory = BodyMemory { had_body: true, ..self.limbs.memory.clone() };
        self.replace_body(Limbs::new(body, memory, feedback, driver, Source::Peer(wire)));
        self.configure_body();
        self.remember_body();
    }

    fn replace_body(&mut self, limbs: Limbs) {
        self.limbs = Limbs { moving: self.limbs.moving, idling: self.limbs.idling, ..limbs };
    }

    pub fn remember_body(&self) {
        self.shared.journal.keep_body(&self.id, &self.limbs.memory);
    }

    pub fn body_said(&mut self, feedback: Feedback) {
        if let Some(fault) = self.limbs.body.feedback(self.now(), feedback) {
            tracing::warn!(bot = %self.id, "the body has stopped: {}", fault.message);
            self.note(Kind::BodyFault { fault: fault.kind.name().into(), message: fault.message });
            self.forget_motion();
        }
        if self.limbs.body.is_held() {
            for waiter in self.limbs.hold_waiters.drain(..) {
                waiter.send(()).ok();
            }
        }
    }

    /// Starts a motion, and puts it or its refusal on the timeline.
    pub fn move_body(&mut self, holder: Holder, motion: Motion) -> Result<Accepted, Refusal> {
        let (now, body) = (self.now(), &mut self.limbs.body);
        let (result, gesture) = match motion {
            Motion::Parts(parts) => (body.command(now, holder, parts), None),
            Motion::Steps(steps) => (body.play(now, holder, &steps), None),
            Motion::Gesture(name) => (body.gesture(now, holder, &name), Some(name)),
        };
        self.drive_body();
        let kind = match result.clone() {
            Ok(Accepted { targets, clamped, duration_ms }) => {
                Kind::BodyMove { holder: holder.name().into(), targets, clamped, duration_ms }
            }
            Err(why) => Kind::BodyRefused { holder: holder.name().into(), why: why.to_string() },
        };
        let (via, turn_id) = match holder {
            Holder::Brain => (None, self.brain().conversation(now).turn_id),
            _ => (Some(Via::DebugApi), None),
        };
        self.note(Event { via, turn_id, text: gesture, ..kind.into() });
        result
    }

    pub fn halt_body(&mut self, why: &str) {
        let was_moving = self.limbs.moving || self.limbs.idling;
        self.limbs.body.halt();
        self.limbs.idle.stop();
        self.drive_body();
        if was_moving {
            self.note(Kind::BodyStop { why: why.into() });
        }
        self.forget_motion();
    }

    /// Gives the driver what is due, and tells the brain when motion starts or ends.
    pub fn drive_body(&mut self) {
        let now = self.now();
        let conversation = self.brain().conversation(now);
        let may_idle = self.settings.body.idle_motion && !conversation.quiet;
        let peer_moves = self.peers_move();
        let Limbs { body, driver, idle, source, memory, moving, idling, .. } = &mut self.limbs;
        idle.poll(now, may_idle && conversation.mode == brain::Mode::Idle, body);
        body.poll(now).into_iter().for_each(|order| driver.perform(order));

        // Reporting each idle glance would have the bot write to its journal all day.
        let on = peer_moves
            || body.is_moving() && body.lease(now).is_none_or(|lease| lease.holder != Holder::Idle);
        let leeway = if body.is_moving() { UNSAVED_DEGREES } else { 0.0 };
        let differs = |(part, at): (&String, f64)| {
            memory.pose.get(part).is_none_or(|saved| (saved - at).abs() > leeway)
        };
        let has_moved =
            matches!(source, Source::Settings(_, Some(_))) && body.estimates().any(differs);
        if std::mem::replace(moving, on) != on {
            self.later.push_back(Input::Control { control: Control::Moving { on }, via: None });
        }
        if std::mem::replace(idling, idle.is_running()) != *idling {
            let control = Control::Idling { on: *idling };
            self.later.push_back(Input::Control { control, via: None });
        }
        if has_moved {
            self.limbs.memory.pose = self.limbs.body.pose();
            self.remember_body();
        }
    }
}
