//! Hobby servos on an Arduino that runs StandardFirmata.

use std::time::{Duration, Instant};

use serialport::{ClearBuffer, SerialPort};

use super::{Bus, BusResult};
use crate::{Fault, JointSpec, Reading};

const START_SYSEX: u8 = 0xF0;
const END_SYSEX: u8 = 0xF7;
const SERVO_CONFIG: u8 = 0x70;
const EXTENDED_ANALOG: u8 = 0x6F;
const SET_PIN_MODE: u8 = 0xF4;
const OUTPUT: u8 = 0x01;
const REPORT_VERSION: u8 = 0xF9;
/// Arduino's Servo library takes a smaller value as degrees, which would send the servo to its
/// other end.
const SHORTEST_PULSE_US: f64 = 544.0;
/// Opening the port resets most boards, and the sketch blinks its version before it listens.
const BOOT: Duration = Duration::from_secs(8);
/// An analog pin that is left reporting can put this many bytes before a reply.
const MAX_NOISE_BYTES: usize = 1024;

pub(super) struct Firmata(Box<dyn SerialPort>);

impl Firmata {
    pub fn greet(port: Box<dyn SerialPort>) -> BusResult<Self> {
        let (mut board, began) = (Self(port), Instant::now());
        while board.version().is_err() {
            if began.elapsed() > BOOT {
                return Err("nothing answers: upload the StandardFirmata sketch".into());
            }
            std::thread::sleep(super::POLL);
        }
        Ok(board)
    }

    fn version(&mut self) -> BusResult<()> {
        self.0.clear(ClearBuffer::Input)?;
        self.0.write_all(&[REPORT_VERSION])?;
        let mut byte = [0];
        for _ in 0..MAX_NOISE_BYTES {
            self.0.read_exact(&mut byte)?;
            if byte == [REPORT_VERSION] {
                return Ok(());
            }
        }
        Err("what answers is not Firmata".into())
    }
}

fn pin(joint: &JointSpec) -> u8 {
    joint.channel.unwrap_or_default() & 0x7F
}

fn sysex(command: u8, joint: &JointSpec, values: &[u16]) -> Vec<u8> {
    let sevens = values.iter().flat_map(|value| [(value & 0x7F) as u8, (value >> 7) as u8]);
    [START_SYSEX, command, pin(joint)].into_iter().chain(sevens).chain([END_SYSEX]).collect()
}

fn position(joint: &JointSpec, degrees: f64) -> Vec<u8> {
    let (low, high) = (f64::from(joint.pulse_us.0), f64::from(joint.pulse_us.1));
    let angle = degrees.clamp(-90.0, 90.0) + 90.0;
    let pulse = (low + (high - low) * angle / 180.0).round();
    sysex(
        EXTENDED_ANALOG,
        joint,
        &[if pulse < SHORTEST_PULSE_US { angle.round() } else { pulse } as u16],
    )
}

impl Bus for Firmata {
    fn ping(&mut self, _: &JointSpec) -> BusResult<()> {
        self.version()
    }

    fn read(&mut self, _: &JointSpec) -> BusResult<Option<(Reading, Option<Fault>)>> {
        Ok(None)
    }

    /// A servo is centred when it is attached, so its position follows in the same write.
    fn engage(&mut self, joint: &JointSpec, degrees: f64) -> BusResult<()> {
        let attach = sysex(SERVO_CONFIG, joint, &[joint.pulse_us.0, joint.pulse_us.1]);
        Ok(self.0.write_all(&[attach, position(joint, degrees)].concat())?)
    }

    fn write(&mut self, goals: &[(&JointSpec, f64)]) -> BusResult<()> {
        let bytes =
            Vec::from_iter(goals.iter().flat_map(|&(joint, degrees)| position(joint, degrees)));
        Ok(self.0.write_all(&bytes)?)
    }

    fn relax(&mut self, joint: &JointSpec) -> BusResult<()> {
        Ok(self.0.write_all(&[SET_PIN_MODE, pin(joint), OUTPUT])?)
    }

    fn recover(&mut self, _: &JointSpec) -> BusResult<()> {
        Ok(())
    }
}
