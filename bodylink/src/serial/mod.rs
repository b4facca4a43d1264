//! Servos on a serial port. One thread owns the port, so one request is in flight at a time.

mod firmata;
mod servos;

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use serialport::{ErrorKind, SerialPort, SerialPortBuilder};

use crate::{BusKind, Driver, Fault, Feedback, JointSpec, Order, Pose, Profile, Reading};

const POLL: Duration = Duration::from_millis(100);
const REOPEN: Duration = Duration::from_secs(1);
const REPLY_TIMEOUT: Duration = Duration::from_millis(100);
/// A noisy wire spoils a packet now and then. This many failures in a row are a lost link.
const MAX_FAILURES: u32 = 5;
/// The driver of a replaced profile keeps the port locked until its thread has ended.
const PORT_BUSY_RETRIES: u32 = 5;

type BusResult<T> = Result<T, Box<dyn Error>>;

/// One kind of servo. Its angles are the servo's own, with `reversed` already applied.
trait Bus {
    /// Checks that the other end answers.
    fn ping(&mut self, joint: &JointSpec) -> BusResult<()>;
    /// `None` if the servo has no feedback.
    fn read(&mut self, joint: &JointSpec) -> BusResult<Option<(Reading, Option<Fault>)>>;
    /// Turns the torque on, with the goal at `degrees`.
    fn engage(&mut self, joint: &JointSpec, degrees: f64) -> BusResult<()>;
    fn write(&mut self, goals: &[(&JointSpec, f64)]) -> BusResult<()>;
    fn relax(&mut self, joint: &JointSpec) -> BusResult<()>;
    fn recover(&mut self, joint: &JointSpec) -> BusResult<()>;
}

/// The lowest and highest angle of `joint` that its servo can be given as a goal.
pub(crate) fn get_travel_degrees(kind: BusKind, joint: &JointSpec) -> (f64, f64) {
    let (lowest, highest) = match kind {
        BusKind::Firmata => (-90.0, 90.0),
        kind => servos::Table::from_kind(kind).get_travel_degrees(joint),
    };
    if joint.reversed { (-highest, -lowest) } else { (lowest, highest) }
}

fn open_port(builder: SerialPortBuilder) -> serialport::Result<Box<dyn SerialPort>> {
    for _ in 0..PORT_BUSY_RETRIES {
        match builder.clone().open() {
            Err(error) if error.kind() == ErrorKind::NoDevice => thread::sleep(POLL),
            result => return result,
        }
    }
    builder.open()
}

/// Keeps a port open, and opens it again if it is lost. Dropping it leaves the servos holding.
#[derive(Clone)]
pub struct Serial(Sender<Request>);

enum Request {
    Order(Order),
    Ping(Box<dyn FnOnce(Option<Duration>) + Send>),
}

impl Serial {
    pub fn open(
        port: String,
        kind: BusKind,
        profile: Profile,
        report: impl Fn(Feedback) + Send + 'static,
    ) -> Self {
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || {
            let mut last_error = None;
            while let Err(error) = Link::open(&port, kind, &profile).and_then(|mut link| {
                // What was ordered while the link was down is no longer wanted.
                requests.try_iter().for_each(drop);
                report(Feedback::Online(link.read()?.0));
                last_error = None;
                link.serve(&requests, &report)
            }) {
                let error = format!("{port} failed: {error}");
                if last_error.replace(error.clone()).is_none() {
                    report(Feedback::Lost(error));
                }
                if requests
                    .recv_timeout(REOPEN)
                    .is_err_and(|why| why == RecvTimeoutError::Disconnected)
                {
                    return;
                }
            }
        });
        Self(sender)
    }

    /// Times one request and its reply. `done` gets `None` if there was no reply.
    pub fn ping(&self, done: impl FnOnce(Option<Duration>) + Send + 'static) {
        self.0.send(Request::Ping(Box::new(done))).ok();
    }
}

impl Driver for Serial {
    fn perform(&mut self, order: Order) {
        self.0.send(Request::Order(order)).ok();
    }
}

struct Link<'a> {
    bus: Box<dyn Bus>,
    joints: &'a BTreeMap<String, JointSpec>,
    /// A joint is left as it was found until its first move.
    engaged: BTreeSet<String>,
    /// Setpoints that are still to be written. A newer one replaces an older.
    unwritten: Pose,
    /// The id of a hold that is acknowledged once it is written and every servo has answered.
    pending_hold_id: Option<u64>,
}

impl<'a> Link<'a> {
    fn open(path: &str, kind: BusKind, profile: &'a Profile) -> BusResult<Self> {
        let usual_baud =
            if matches!(kind, BusKind::Sts | BusKind::Scs) { 1_000_000 } else { 57_600 };
        let port = serialport::new(path, profile.baud.unwrap_or(usual_baud));
        let port = open_port(port.timeout(REPLY_TIMEOUT))?;
        let bus: Box<dyn Bus> = match kind {
            BusKind::Firmata => Box::new(firmata::Firmata::greet(port)?),
            kind => Box::new(servos::Servos::new(port, kind)),
        };
        Ok(Self {
            bus,
            joints: &profile.joints,
            engaged: BTreeSet::new(),
            unwritten: Pose::new(),
            pending_hold_id: None,
        })
    }

    /// Returns `Ok` when the driver has been dropped.
    fn serve(&mut self, requests: &Receiver<Request>, report: &impl Fn(Feedback)) -> BusResult<()> {
        let (mut next_poll, mut failures) = (Instant::now() + POLL, 0);
        loop {
            let first =
                match requests.recv_timeout(next_poll.saturating_duration_since(Instant::now())) {
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    first => first.ok(),
                };
            let batch = first.into_iter().chain(requests.try_iter());
            let mut result = batch.map(|request| self.take(request)).fold(Ok(()), Result::and);
            result = result.and_then(|()| self.write());
            if Instant::now() >= next_poll {
                result = self.poll(report).and(result);
                next_poll = Instant::now() + POLL;
                failures = if result.is_ok() { 0 } else { failures };
            }
            failures += u32::from(result.is_err());
            if failures >= MAX_FAILURES {
                return result;
            }
        }
    }

    fn take(&mut self, request: Request) -> BusResult<()> {
        match request {
            Request::Order(Order::Follow(pose)) => self.unwritten.extend(pose),
            Request::Order(Order::Hold { id, pose }) => {
                self.pending_hold_id = Some(id);
                self.unwritten =
                    pose.into_iter().filter(|(name, _)| self.engaged.contains(name)).collect();
            }
            Request::Order(Order::Relax(name)) => {
                self.write()?;
                self.engaged.remove(&name);
                self.bus.relax(&self.joints[&name])?;
            }
            Request::Order(Order::Recover) => {
                self.engaged.clear();
                self.joints.values().try_for_each(|joint| self.bus.recover(joint))?;
            }
            Request::Order(Order::Begin(_)) => {}
            Request::Ping(done) => {
                let began = Instant::now();
                let answered =
                    self.joints.values().take(1).all(|joint| self.bus.ping(joint).is_ok());
                done(answered.then(|| began.elapsed()));
            }
        }
        Ok(())
    }

    fn write(&mut self) -> BusResult<()> {
        let mut goals = Vec::new();
        for (name, &degrees) in &self.unwritten {
            let joint = &self.joints[name];
            if !self.engaged.contains(name) {
                self.bus.engage(joint, joint.directed(degrees))?;
                self.engaged.insert(name.clone());
            }
            goals.push((joint, joint.directed(degrees)));
        }
        if !goals.is_empty() {
            self.bus.write(&goals)?;
        }
        self.unwritten.clear();
        Ok(())
    }

    fn poll(&mut self, report: &impl Fn(Feedback)) -> BusResult<()> {
        let (readings, fault) = self.read()?;
        report(Feedback::Readings(readings));
        if let Some(id) = self.pending_hold_id.take_if(|_| self.unwritten.is_empty()) {
            report(Feedback::Held { id });
        }
        fault.into_iter().map(Feedback::Fault).for_each(report);
        Ok(())
    }

    fn read(&mut self) -> BusResult<(BTreeMap<String, Reading>, Option<Fault>)> {
        let (mut readings, mut first_fault) = (BTreeMap::new(), None);
        for (name, joint) in self.joints {
            let read =
                self.bus.read(joint).map_err(|why| format!("{name} does not answer ({why})"))?;
            let Some((reading, fault)) = read else {
                return self.bus.ping(joint).map(|()| (readings, None));
            };
            readings.insert(
                name.clone(),
                Reading { degrees: joint.directed(reading.degrees), ..reading },
            );
            let named =
                |fault: Fault| fault.kind.because(format!("{name} reports {}", fault.message));
            first_fault = first_fault.or(fault.map(named));
        }
        Ok((readings, first_fault))
    }
}
