//! Peers that speak the peer protocol: bodies, faces, cameras and adapters.

mod command;
mod connection;
mod wire;

use std::sync::Arc;

use bodylink::{
    Alert, Fault, FaultKind, Feedback, Guards,
    protocol::{Hello, PeerRole, Telemetry, ToPeer},
};
use brain::{Input, Kind, Typed, Via};
use serde_json::json;
use tokio_util::sync::DropGuard;
use vocabulary::Time;

pub(crate) use self::wire::Wire;
pub use self::{command::Acknowledged, connection::PeerLink, wire::Unanswered};
use super::{PeerInfo, task::Task};
use crate::Error;

const MAX_LINKS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transport {
    Socket,
    /// Its devices stall while they take a photo, and hang up whenever they go to sleep.
    Xiaozhi,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Socket => "ws-peer",
            Self::Xiaozhi => "xiaozhi",
        }
    }

    fn timeout_ms(self) -> u32 {
        match self {
            Self::Socket => 3000,
            Self::Xiaozhi => 15_000,
        }
    }
}

/// The task's side of a peer.
pub(super) struct Link {
    serial: u64,
    pub transport: Transport,
    pub hello: Hello,
    pub wire: Wire,
    joined_at: Time,
    guards: Guards,
    /// Whether something other than a joint is in motion.
    pub moving: bool,
    /// Whether a guard has paused motion that is to be resumed.
    paused: bool,
    pub shown: Option<String>,
    pub frame: Option<Arc<[u8]>>,
    /// Cancels its token when the link is removed.
    pub presence: DropGuard,
}

impl Link {
    pub fn info(&self) -> PeerInfo {
        PeerInfo {
            id: Some(self.hello.id.clone()),
            transport: self.transport.name(),
            roles: self.hello.roles.iter().map(|role| role.name()).collect(),
            joined_at: self.joined_at,
            tools: self.hello.tools.iter().map(|tool| tool.name.clone()).collect(),
            telemetry: self.wire.values(),
        }
    }
}

impl Task {
    fn join_link(
        &mut self,
        transport: Transport,
        hello: Hello,
        wire: Wire,
        welcome: ToPeer,
        presence: DropGuard,
    ) -> Result<u64, Error> {
        let is_body = hello.has(PeerRole::Body);
        let replaced =
            |link: &Link| link.hello.id == hello.id || is_body && link.hello.has(PeerRole::Body);
        let staying = Vec::from_iter(self.links.iter().filter(|link| !replaced(link)));
        let theirs =
            staying.iter().flat_map(|link| &link.hello.tools).map(|tool| tool.name.as_str());
        let reserved = self.reserved_names();
        let taken = Vec::from_iter(theirs.chain(reserved.iter().map(String::as_str)));
        if let Some(tool) = hello.tools.iter().find(|tool| taken.contains(&tool.name.as_str())) {
            return Err(Error::Refused(format!(
                "{} already has a tool named {}",
                self.id, tool.name
            )));
        } else if staying.len() >= MAX_LINKS {
            return Err(Error::Refused(format!("{} already has {MAX_LINKS} peers", self.id)));
        } else if is_body && !self.settings.body.port.is_empty() {
            return Err(Error::Refused(format!("{} has its body on BODY_PORT", self.id)));
        }
        while let Some(index) = self.links.iter().position(replaced) {
            let old = &self.links[index].wire;
            drop(old.command("stop", json!({})));
            old.send(ToPeer::Error { error: "a newer peer has taken over".into(), fatal: true });
            self.remove_link(index, "a newer peer took over");
        }

        wire.send(welcome);
        self.peers_joined += 1;
        let roles = hello.roles.iter().map(|role| role.name().into()).collect();
        self.note(Kind::PeerHello { peer: hello.id.clone(), roles });
        if is_body {
            self.adopt_body(hello.profile(), wire.clone());
        }
        if hello.has(PeerRole::Face) {
            self.adopt_face();
        }
        self.links.push(Link {
            serial: self.peers_joined,
            transport,
            guards: Guards::new(hello.guards.clone()),
            hello,
            wire,
            joined_at: self.now(),
            moving: false,
            paused: false,
            shown: None,
            frame: None,
            presence,
        });
        self.offer_abilities();
        Ok(self.peers_joined)
    }

    fn lose_link(&mut self, index: usize, why: &str) {
        let at_rest = !self.peers_move() && !self.limbs.body.is_moving();
        let sleeps = at_rest && self.links[index].transport == Transport::Xiaozhi;
        let hello = self.remove_link(index, why);
        if hello.has(PeerRole::Body) {
            let lost = format!("the link to {} was lost: {why}", hello.id);
            match sleeps {
                true => self.limbs.body.sleep(),
                false => self.body_said(Feedback::Lost(lost)),
            }
            self.configure_body();
        }
        self.offer_abilities();
    }

    fn remove_link(&mut self, index: usize, why: &str) -> Hello {
        let hello = self.links.remove(index).hello;
        self.note(Kind::PeerGone { peer: hello.id.clone(), why: why.into() });
        hello
    }

    fn link_failed(&mut self, index: usize, fault: Fault) {
        match self.links[index].hello.has(PeerRole::Body) {
            true => self.body_said(Feedback::Fault(fault)),
            false => self.note(Kind::Error { source: brain::Fault::Peer, message: fault.message }),
        }
    }

    fn link_reported(&mut self, index: usize, Telemetry { parts, moving, .. }: Telemetry) {
        let link = &mut self.links[index];
        if !link.hello.has(PeerRole::Body) {
            return;
        }
        link.moving = moving.unwrap_or(link.moving);
        for alert in link.guards.check(&link.wire.values()) {
            self.heed(index, alert);
        }
        self.body_said(Feedback::Readings(parts));
    }

    fn heed(&mut self, index: usize, alert: Alert) {
        let link = &mut self.links[index];
        match alert {
            Alert::Tripped { guard, why, latches: true } => {
                let fault = FaultKind::Guard.because(format!("the {guard} guard tripped: {why}"));
                self.body_said(Feedback::Fault(fault));
            }
            Alert::Tripped { guard, why, .. } => {
                let (answer, wire) = (link.wire.command("pause", json!({})), link.wire.clone());
                link.paused |= link.moving;
                // A peer that cannot pause must still not run on.
                tokio::spawn(async move {
                    if !answer.await.is_ok_and(|answer| answer.ack.error.is_none()) {
                        drop(wire.command("stop", json!({})));
                    }
                });
                self.note(Kind::BodyGuard { guard, tripped: true, why });
            }
            Alert::Cleared { guard } => {
                if link.guards.blocking(None).is_none() && std::mem::take(&mut link.paused) {
                    drop(link.wire.command("resume", json!({})));
                }
                self.note(Kind::BodyGuard { guard, tripped: false, why: "it is clear".into() });
            }
            Alert::Sensor { guard, failed, using } => {
                self.note(Kind::BodySensor { guard, failed, using });
            }
        }
    }

    /// Takes text that was typed on a peer.
    pub fn say_typed(&mut self, text: String) {
        let (id, via) = (self.shared.injection_id(), Via::Phone);
        let typed = Typed { id, via, text, confidence: 1.0, started_at: None, ended_at: None };
        self.handle(Input::Say(typed));
    }

    /// After a stop, nothing is moving and nothing is to be resumed.
    pub fn forget_motion(&mut self) {
        for link in &mut self.links {
            (link.moving, link.paused) = (false, false);
        }
    }

    /// Paused motion counts, because it will go on unless someone says "stop".
    pub fn peers_move(&self) -> bool {
        self.links.iter().any(|link| link.moving || link.paused)
    }
}
