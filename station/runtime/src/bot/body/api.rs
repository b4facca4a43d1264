//! What the console can do with a body.

use std::collections::BTreeMap;

use bodylink::{Accepted, Aim, BodyState, Holder, Lease, Step, protocol::PeerRole};
use brain::{Event, Kind, Output, Via};
use serde::Serialize;
use serde_json::json;
use tokio::{
    sync::oneshot,
    time::{Duration, Instant},
};
use utoipa::ToSchema;

use super::Source;
use crate::{Bot, Error, bot::task::Task};

const PINGS: usize = 20;
/// A health check gives up after this many lost pings, since each costs its whole timeout.
const ENOUGH_LOST: usize = 3;

pub enum Motion {
    /// At the same time.
    Parts(BTreeMap<String, Aim>),
    Steps(Vec<Step>),
    Gesture(String),
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BodyReport {
    #[serde(flatten)]
    pub state: BodyState,
    pub output: Output,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkHealth {
    /// Whether the body is online, and no ping was lost.
    pub ok: bool,
    pub output: Output,
    /// None for a virtual or an offline body, which has no link to measure.
    pub sent: usize,
    pub lost: usize,
    /// The median round trip.
    pub rtt_ms: Option<f64>,
    pub max_rtt_ms: Option<f64>,
}

impl Bot {
    pub async fn move_body(&self, motion: Motion) -> Result<(Accepted, Output), Error> {
        let start =
            |task: &mut Task| Ok((task.move_body(Holder::Console, motion)?, task.limbs.output()));
        self.visit(start).await?
    }

    pub async fn body(&self) -> Result<BodyReport, Error> {
        self.visit(|task| task.body_report()).await
    }

    /// Whether the bot has a body on `BODY_PORT`, or from a peer other than `peer_id`.
    pub async fn has_other_body(&self, peer_id: String) -> Result<bool, Error> {
        let check = move |task: &mut Task| {
            let mut peers = task.links.iter().map(|link| &link.hello);
            !task.settings.body.port.is_empty()
                || peers.any(|peer| peer.id != peer_id && peer.has(PeerRole::Body))
        };
        self.visit(check).await
    }

    pub async fn lease(&self) -> Result<Option<Lease>, Error> {
        self.visit(|task| task.limbs.body.lease(task.now())).await
    }

    pub async fn recover(&self) -> Result<BodyReport, Error> {
        let recover = |task: &mut Task| {
            if task.limbs.body.recover()?.is_some() {
                task.note(Event { via: Some(Via::DebugApi), ..Kind::BodyRecovered.into() });
            }
            Ok(task.body_report())
        };
        self.visit(recover).await?
    }

    pub async fn check_link(&self) -> Result<LinkHealth, Error> {
        let (source, output) =
            self.visit(|task| (task.limbs.source.clone(), task.limbs.output())).await?;
        let (mut trips, mut lost) = (Vec::new(), 0);
        while output == Output::Device && trips.len() + lost < PINGS && lost < ENOUGH_LOST {
            match source.ping().await {
                Some(trip) => trips.push(trip.as_micros() as f64 / 1000.0),
                None => lost += 1,
            }
        }
        trips.sort_by(f64::total_cmp);
        let (rtt_ms, max_rtt_ms) = (trips.get(trips.len() / 2).copied(), trips.last().copied());
        let ok = output != Output::Offline && lost == 0;
        Ok(LinkHealth { ok, output, sent: trips.len() + lost, lost, rtt_ms, max_rtt_ms })
    }
}

impl Task {
    pub(super) fn body_report(&self) -> BodyReport {
        let mut state = self.limbs.body.state();
        state.moving |= self.links.iter().any(|link| link.moving);
        BodyReport { state, output: self.limbs.output() }
    }
}

impl Source {
    async fn ping(&self) -> Option<Duration> {
        match self {
            Self::Peer(wire) => {
                let began = Instant::now();
                wire.command("ping", json!({})).await.ok().map(|_| began.elapsed())
            }
            Self::Settings(_, serial) => {
                let (done, trip) = oneshot::channel();
                serial.as_ref()?.ping(|took| done.send(took).unwrap_or_default());
                trip.await.ok()?
            }
        }
    }
}
