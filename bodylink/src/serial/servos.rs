//! Feetech and Dynamixel servos. Only RAM is written, so a calibration in EEPROM is never touched.

use std::collections::BTreeMap;

use rustypot::DynamixelProtocolHandler;
use serialport::SerialPort;

use super::{Bus, BusResult};
use crate::{BusKind, Fault, FaultKind, JointSpec, Reading};

const DYNAMIXEL_HOMING_OFFSET: u8 = 20;
/// In position mode, a Dynamixel ignores a homing offset of more steps than this.
const DYNAMIXEL_MAX_HOMING_OFFSET: u32 = 1024;
const DYNAMIXEL_FAULTS: u8 = 70;
const DYNAMIXEL_ALERT: u8 = 0x80;
const SIGN_BIT: u16 = 0x8000;
const OUTSIDE_TRAVEL: &str = "a position past the end of its servo's travel: turn it back by hand";
/// The largest distance from a servo's position to its goal at which its torque is turned on. The
/// servo covers that distance with no speed limit.
const MAX_ENGAGE_ERROR_DEGREES: f64 = 45.0;

/// Where one family keeps things.
pub(super) struct Table {
    torque: u8,
    goal: u8,
    /// One read from here gives the position first and the temperature last.
    status: (u8, u8),
    /// The steps of its whole travel, and the degrees that they span.
    travel: (i32, f64),
}

const STS: Table = Table { torque: 40, goal: 42, status: (56, 8), travel: (4096, 360.0) };
const SCS: Table = Table { travel: (1024, 300.0), ..STS };
const DYNAMIXEL: Table = Table { torque: 64, goal: 116, status: (132, 15), travel: (4096, 360.0) };

impl Table {
    pub fn from_kind(kind: BusKind) -> Self {
        match kind {
            BusKind::Dynamixel => DYNAMIXEL,
            BusKind::Scs => SCS,
            _ => STS,
        }
    }

    /// The servo's own angles at both ends of its travel.
    pub fn get_travel_degrees(&self, joint: &JointSpec) -> (f64, f64) {
        (self.convert_to_degrees(joint, 0), self.convert_to_degrees(joint, self.travel.0))
    }

    fn convert_to_degrees(&self, joint: &JointSpec, position: i32) -> f64 {
        let (zero, step) = self.scale(joint);
        (f64::from(position) - zero) * step
    }

    /// The position at 0°, and the degrees in one step.
    fn scale(&self, joint: &JointSpec) -> (f64, f64) {
        let (steps, degrees) = self.travel;
        (joint.zero.unwrap_or(steps / 2).into(), joint.step.unwrap_or(degrees / f64::from(steps)))
    }
}

pub(super) struct Servos {
    port: Box<dyn SerialPort>,
    protocol: DynamixelProtocolHandler,
    kind: BusKind,
    table: Table,
    /// In steps, by servo id.
    homing_offsets: BTreeMap<u8, i32>,
}

impl Servos {
    pub fn new(port: Box<dyn SerialPort>, kind: BusKind) -> Self {
        let protocol = match kind {
            BusKind::Dynamixel => DynamixelProtocolHandler::v2(),
            _ => DynamixelProtocolHandler::v1(),
        };
        let (table, homing_offsets) = (Table::from_kind(kind), BTreeMap::new());
        Self { port, protocol, kind, table, homing_offsets }
    }

    fn goal(&self, joint: &JointSpec, degrees: f64) -> Vec<u8> {
        let (zero, step) = self.table.scale(joint);
        let position = ((zero + degrees / step).round() as i32).clamp(0, self.table.travel.0 - 1);
        match self.kind {
            BusKind::Dynamixel => position.to_le_bytes().into(),
            BusKind::Scs => (position as u16).to_be_bytes().into(),
            _ => (position as u16).to_le_bytes().into(),
        }
    }

    fn position(&self, status: &[u8]) -> Option<i32> {
        Some(match self.kind {
            BusKind::Dynamixel => i32::from_le_bytes(*status.first_chunk()?),
            BusKind::Scs => u16::from_be_bytes(*status.first_chunk()?).into(),
            _ => match u16::from_le_bytes(*status.first_chunk()?) {
                word if word & SIGN_BIT != 0 => -i32::from(word & !SIGN_BIT),
                word => word.into(),
            },
        })
    }

    fn status(&mut self, joint: &JointSpec) -> BusResult<(Vec<u8>, u8)> {
        let (address, length) = self.table.status;
        let (status, error) =
            self.protocol.read_with_error(&mut *self.port, id(joint), address, length)?;
        let alarms = match self.kind {
            BusKind::Dynamixel if error.byte() & DYNAMIXEL_ALERT != 0 => {
                let faults = self.protocol.read(&mut *self.port, id(joint), DYNAMIXEL_FAULTS, 1)?;
                faults.first().copied().unwrap_or_default()
            }
            BusKind::Dynamixel => 0,
            _ => error.byte(),
        };
        Ok((status, alarms))
    }

    /// The position that a move would start from, or `None` if no goal can hold the servo there.
    ///
    /// With its torque off, a Dynamixel's `position` is continuous past both ends of a turn, and
    /// turning the torque on resets it to one turn. The reset position is accepted only within the
    /// joint's limits: from outside them, a move would complete the turn and wind up the cables.
    fn resolve_position(&mut self, joint: &JointSpec, position: i32) -> BusResult<Option<i32>> {
        let step_count = self.table.travel.0;
        let reset_position = match self.kind {
            BusKind::Dynamixel => {
                let offset = self.read_homing_offset(joint)?;
                position.wrapping_sub(offset).rem_euclid(step_count) + offset
            }
            _ => position,
        };
        let is_valid_goal = (0..step_count).contains(&reset_position);
        if is_valid_goal && reset_position == position
            || self.protocol.read(&mut *self.port, id(joint), self.table.torque, 1)? == [1]
        {
            return Ok(Some(position));
        }
        let degrees = joint.directed(self.table.convert_to_degrees(joint, reset_position));
        Ok((is_valid_goal && (joint.min..=joint.max).contains(&degrees)).then_some(reset_position))
    }

    fn read_homing_offset(&mut self, joint: &JointSpec) -> BusResult<i32> {
        if let Some(&offset) = self.homing_offsets.get(&id(joint)) {
            return Ok(offset);
        }
        let bytes = self.protocol.read(&mut *self.port, id(joint), DYNAMIXEL_HOMING_OFFSET, 4)?;
        let offset = i32::from_le_bytes(*bytes.first_chunk().ok_or("its reply is too short")?);
        let offset = if offset.unsigned_abs() <= DYNAMIXEL_MAX_HOMING_OFFSET { offset } else { 0 };
        self.homing_offsets.insert(id(joint), offset);
        Ok(offset)
    }

    /// A sync write gets no reply, whatever the servo's reply level.
    fn set(&mut self, joint: &JointSpec, address: u8, bytes: Vec<u8>) -> BusResult<()> {
        self.protocol.sync_write(&mut *self.port, &[id(joint)], address, &[bytes])
    }
}

fn id(joint: &JointSpec) -> u8 {
    joint.channel.unwrap_or_default()
}

/// Both makers use these bits.
fn fault(alarms: u8) -> Option<Fault> {
    match alarms {
        0 => None,
        _ if alarms & 0x04 != 0 => Some(FaultKind::Overheat.because("overheating")),
        _ if alarms & 0x28 != 0 => Some(FaultKind::Stall.because("an overload")),
        _ if alarms & 0x01 != 0 => Some(FaultKind::Device.because("a supply voltage out of range")),
        _ => Some(FaultKind::Device.because(format!("the alarm {alarms:#04x}"))),
    }
}

impl Bus for Servos {
    fn ping(&mut self, joint: &JointSpec) -> BusResult<()> {
        self.status(joint).map(drop)
    }

    fn read(&mut self, joint: &JointSpec) -> BusResult<Option<(Reading, Option<Fault>)>> {
        let (status, alarms) = self.status(joint)?;
        let position = self.position(&status).ok_or("its reply is too short")?;
        let resolved = self.resolve_position(joint, position)?;
        let degrees = self.table.convert_to_degrees(joint, resolved.unwrap_or(position));
        let celsius = status.last().map(|celsius| f64::from(*celsius));
        let travel_fault = resolved.is_none().then(|| FaultKind::Device.because(OUTSIDE_TRAVEL));
        Ok(Some((Reading { degrees, celsius }, fault(alarms).or(travel_fault))))
    }

    fn engage(&mut self, joint: &JointSpec, degrees: f64) -> BusResult<()> {
        // The joint may have been turned by hand since the reading that `degrees` comes from.
        let position = self.status(joint).map(|(status, _)| self.position(&status))?;
        let position = self.resolve_position(joint, position.ok_or("its reply is too short")?)?;
        let actual = self.table.convert_to_degrees(joint, position.ok_or(OUTSIDE_TRAVEL)?);
        if (actual - degrees).abs() > MAX_ENGAGE_ERROR_DEGREES {
            let id = id(joint);
            return Err(
                format!("servo {id} is at {actual:.0}°, far from its goal {degrees:.0}°").into()
            );
        }
        // The goal comes first, or the servo would leap to an old one.
        self.set(joint, self.table.goal, self.goal(joint, degrees))?;
        self.set(joint, self.table.torque, vec![1])
    }

    fn write(&mut self, goals: &[(&JointSpec, f64)]) -> BusResult<()> {
        let goal = |&(joint, degrees): &(&JointSpec, f64)| (id(joint), self.goal(joint, degrees));
        let (ids, goals): (Vec<_>, Vec<_>) = goals.iter().map(goal).unzip();
        self.protocol.sync_write(&mut *self.port, &ids, self.table.goal, &goals)
    }

    fn relax(&mut self, joint: &JointSpec) -> BusResult<()> {
        self.set(joint, self.table.torque, vec![0])
    }

    /// A Dynamixel keeps a fault until it reboots. One that has none must keep its torque.
    fn recover(&mut self, joint: &JointSpec) -> BusResult<()> {
        if self.kind == BusKind::Dynamixel && self.status(joint)?.1 != 0 {
            self.protocol.reboot(&mut *self.port, id(joint))?;
        }
        Ok(())
    }
}
