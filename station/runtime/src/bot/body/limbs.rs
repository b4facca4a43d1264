//! Which body a bot has: one on a serial port, a peer's, or a simulated one.

use bodylink::{Body, Driver, Feedback, Pose, Profile, Serial, Simulated};
use brain::Output;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use super::{BodyOptions, idle::Idle};
use crate::bot::link::Wire;

/// What a bot keeps of its body and face across restarts. Users' data folders hold it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BodyMemory {
    pub had_body: bool,
    pub had_face: bool,
    pub(super) estop: bool,
    /// Where servos with no feedback were left.
    pub(super) pose: Pose,
    /// Where the emergency stop holds a virtual body. It is separate from `pose`, which servos that
    /// are attached later start from.
    #[serde(skip_serializing_if = "Pose::is_empty")]
    pub(super) estop_pose: Pose,
}

pub(in crate::bot) struct Limbs {
    pub body: Body,
    pub memory: BodyMemory,
    pub feedback: mpsc::UnboundedReceiver<Feedback>,
    pub(super) driver: Box<dyn Driver>,
    pub(super) source: Source,
    pub(super) idle: Idle,
    /// What the brain was last told.
    pub(super) moving: bool,
    pub(super) idling: bool,
    /// Notified when the body acknowledges the emergency stop.
    pub(super) hold_waiters: Vec<oneshot::Sender<()>>,
}

#[derive(Clone)]
pub(super) enum Source {
    /// Built from this profile and port, with the port's driver if there is one.
    Settings((String, String), Option<Serial>),
    Peer(Wire),
}

impl Limbs {
    /// The body that the settings describe: on a serial port, virtual, or a lost peer's.
    pub fn configured(options: &BodyOptions, memory: BodyMemory) -> Self {
        let (report, feedback) = mpsc::unbounded_channel();
        let report = move |feedback| drop(report.send(feedback));
        let profile = options.load().unwrap_or_else(|why| {
            report(Feedback::Lost(why));
            Profile::default()
        });
        let serial = match profile.driver {
            Some(kind) if !options.port.is_empty() => {
                Some(Serial::open(options.port.clone(), kind, profile.clone(), report.clone()))
            }
            _ if memory.had_body || profile == Profile::default() => None,
            _ => {
                report(Feedback::Online(Default::default()));
                None
            }
        };
        let driver: Box<dyn Driver> = match serial.clone() {
            Some(serial) => Box::new(serial),
            None => Box::new(Simulated(report)),
        };
        let last_known = if serial.is_some() { &memory.pose } else { &memory.estop_pose };
        let source = Source::Settings(options.hardware(), serial);
        Self::new(Body::new(profile, last_known), memory, feedback, driver, source)
    }

    pub(super) fn new(
        mut body: Body,
        memory: BodyMemory,
        feedback: mpsc::UnboundedReceiver<Feedback>,
        driver: Box<dyn Driver>,
        source: Source,
    ) -> Self {
        body.set_estop(memory.estop);
        Self {
            body,
            memory,
            feedback,
            driver,
            source,
            idle: Idle::default(),
            moving: false,
            idling: false,
            hold_waiters: Vec::new(),
        }
    }

    /// Whether anything other than idle motion is moving.
    pub fn is_moving(&self) -> bool {
        self.moving
    }

    pub fn output(&self) -> Output {
        match &self.source {
            _ if !self.body.is_online() => Output::Offline,
            Source::Settings(_, None) => Output::Virtual,
            _ => Output::Device,
        }
    }

    pub fn deadline(&self) -> Option<vocabulary::Time> {
        self.body.deadline().into_iter().chain(self.idle.deadline()).min()
    }
}
