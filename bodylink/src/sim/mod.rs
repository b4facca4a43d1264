//! Simulated servos on a pseudo-terminal, which speak the real wire protocols. They share no code
//! with the drivers, so that each checks the other.

mod dynamixel;
mod feetech;
mod firmata;

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use serialport::{SerialPort, TTYPort};

use crate::BusKind;

const DEGREES_A_SECOND: f64 = 360.0;
const STEP: Duration = Duration::from_millis(2);

/// A bus, which lasts until it is dropped.
pub struct SimulatedBus {
    path: String,
    state: Arc<Mutex<Servos>>,
}

#[derive(Default)]
pub struct Servos {
    /// By id or pin.
    pub servos: BTreeMap<u8, Servo>,
    /// While true, nothing is heard or answered.
    pub unplugged: bool,
}

/// Angles are from the middle of its travel.
#[derive(Clone, Debug, Default)]
pub struct Servo {
    pub degrees: f64,
    pub goal: f64,
    pub torque: bool,
    pub blocked: bool,
    pub celsius: u8,
    pub alarms: u8,
    /// The largest change of goal, from where it stood, that it has been given at once.
    pub largest_leap: f64,
    /// A Dynamixel's homing offset, in steps. It is included in `degrees`.
    pub homing_offset: i32,
    /// Registers that mean nothing to the simulation.
    memory: BTreeMap<u16, u8>,
    pulse_us: (f64, f64),
}

/// Takes one request from the front of the bytes. Returns how many bytes that was and the reply,
/// or `None` if the request is not all there.
type Protocol = fn(&[u8], &mut BTreeMap<u8, Servo>) -> Option<(usize, Vec<u8>)>;

impl SimulatedBus {
    pub fn start(kind: BusKind, channels: impl IntoIterator<Item = u8>) -> io::Result<Self> {
        let (mut master, slave) = TTYPort::pair()?;
        master.set_timeout(STEP)?;
        let servo = Servo { celsius: 30, pulse_us: (544.0, 2400.0), ..Servo::default() };
        let servos = channels.into_iter().map(|channel| (channel, servo.clone())).collect();
        let state = Arc::new(Mutex::new(Servos { servos, unplugged: false }));
        let bus = Self { path: slave.name().unwrap_or_default(), state: state.clone() };
        let protocol: Protocol = match kind {
            BusKind::Sts => |bytes, servos| feetech::answer(feetech::STS, bytes, servos),
            BusKind::Scs => |bytes, servos| feetech::answer(feetech::SCS, bytes, servos),
            BusKind::Dynamixel => dynamixel::answer,
            BusKind::Firmata => firmata::answer,
        };
        thread::spawn(move || {
            let (mut received, mut chunk, mut last) = (Vec::new(), [0; 256], Instant::now());
            while Arc::strong_count(&state) > 1 {
                let length = master.read(&mut chunk).unwrap_or_else(|error| {
                    // With nobody at the other end, a read fails at once.
                    if error.kind() != io::ErrorKind::TimedOut {
                        thread::sleep(STEP);
                    }
                    0
                });
                let mut state = state.lock();
                let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
                state.servos.values_mut().for_each(|servo| servo.turn(elapsed));
                received.extend(&chunk[..if state.unplugged { 0 } else { length }]);
                while let Some((used, reply)) = protocol(&received, &mut state.servos) {
                    received.drain(..used);
                    master.write_all(&reply).ok();
                }
            }
        });
        Ok(bus)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn lock(&self) -> MutexGuard<'_, Servos> {
        self.state.lock()
    }
}

impl Servo {
    fn aim(&mut self, goal: f64) {
        let from = if self.torque { self.goal } else { self.degrees };
        self.largest_leap = self.largest_leap.max((goal - from).abs());
        self.goal = goal;
    }

    fn turn(&mut self, elapsed: Duration) {
        let reach = DEGREES_A_SECOND * elapsed.as_secs_f64();
        if self.torque && !self.blocked {
            self.degrees += (self.goal - self.degrees).clamp(-reach, reach);
        }
    }
}
