//! An XL330, on protocol 2.0.

use std::collections::BTreeMap;

use crc::{CRC_16_UMTS, Crc};

use super::Servo;

const CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_UMTS);
const HEADER: [u8; 4] = [0xFF, 0xFF, 0xFD, 0x00];
const MODEL: [u8; 2] = 1200_u16.to_le_bytes();
const HOMING_OFFSET: usize = 20;
const TORQUE: usize = 64;
const GOAL: usize = 116;
const REGISTERS: usize = 256;

pub(super) fn answer(bytes: &[u8], servos: &mut BTreeMap<u8, Servo>) -> Option<(usize, Vec<u8>)> {
    let &[0xFF, 0xFF, 0xFD, 0x00, id, low, high] = bytes.first_chunk()? else {
        return Some((1, Vec::new()));
    };
    let packet = bytes.get(..word(low, high) + 7)?;
    let (covered, crc) = packet.split_last_chunk()?;
    if covered.len() < 8 || CRC.checksum(covered).to_le_bytes() != *crc {
        return Some((1, Vec::new()));
    }
    let mut reply = Vec::new();
    let mut to = |id: u8, act: &dyn Fn(&mut Servo) -> Option<Vec<u8>>| {
        if let Some(servo) = servos.get_mut(&id)
            && let Some(data) = act(servo)
        {
            reply.extend(status(id, if servo.alarms == 0 { 0 } else { 0x80 }, &data));
        }
    };
    match unstuffed(&covered[7..])[..] {
        [0x01] => to(id, &|_| Some(vec![MODEL[0], MODEL[1], 46])),
        [0x02, a, b, c, d] => to(id, &|servo| read(servo, word(a, b), word(c, d))),
        [0x03, a, b, ref data @ ..] => to(id, &|servo| {
            write(servo, word(a, b), data);
            Some(Vec::new())
        }),
        [0x08] => to(id, &|servo| {
            (servo.alarms, servo.torque) = (0, false);
            reset_to_one_turn(servo);
            Some(Vec::new())
        }),
        [0x82, a, b, c, d, ref ids @ ..] => {
            ids.iter().for_each(|id| to(*id, &|servo| read(servo, word(a, b), word(c, d))));
        }
        [0x83, a, b, c, d, ref writes @ ..] => {
            for each in writes.chunks_exact(word(c, d) + 1) {
                to(each[0], &|servo| {
                    write(servo, word(a, b), &each[1..]);
                    None
                });
            }
        }
        _ => {}
    }
    Some((packet.len(), reply))
}

fn word(low: u8, high: u8) -> usize {
    u16::from_le_bytes([low, high]).into()
}

fn unstuffed(bytes: &[u8]) -> Vec<u8> {
    let kept = |&(at, _): &(usize, &u8)| !bytes[..=at].ends_with(&[0xFF, 0xFF, 0xFD, 0xFD]);
    bytes.iter().enumerate().filter(kept).map(|(_, byte)| *byte).collect()
}

fn status(id: u8, error: u8, data: &[u8]) -> Vec<u8> {
    let mut body = vec![0x55, error];
    for byte in data {
        body.push(*byte);
        body.extend(body.ends_with(&HEADER[..3]).then_some(0xFD));
    }
    let packet = [&HEADER[..], &[id], &(body.len() as u16 + 2).to_le_bytes(), &body].concat();
    [&packet[..], &CRC.checksum(&packet).to_le_bytes()].concat()
}

fn read(servo: &Servo, address: usize, count: usize) -> Option<Vec<u8>> {
    let mut registers = [0; REGISTERS];
    servo.memory.iter().for_each(|(address, byte)| registers[usize::from(*address)] = *byte);
    for (address, degrees) in [(GOAL, servo.goal), (132, servo.degrees)] {
        let steps = (2048.0 + degrees * 4096.0 / 360.0).round() as i32;
        registers[address..][..4].copy_from_slice(&steps.to_le_bytes());
    }
    registers[HOMING_OFFSET..][..4].copy_from_slice(&servo.homing_offset.to_le_bytes());
    registers[..2].copy_from_slice(&MODEL);
    (registers[TORQUE], registers[70]) = (servo.torque.into(), servo.alarms);
    (registers[144], registers[146]) = (50, servo.celsius);
    registers.get(address..address + count).map(Vec::from)
}

fn write(servo: &mut Servo, address: usize, data: &[u8]) {
    servo.memory.extend((address as u16..REGISTERS as u16).zip(data.iter().copied()));
    let written = |register: usize| data.get(register.checked_sub(address)?..);
    if let Some(&[torque, ..]) = written(TORQUE) {
        let torque = torque == 1 && servo.alarms == 0;
        if torque && !servo.torque {
            reset_to_one_turn(servo);
            servo.aim(servo.goal);
        }
        servo.torque = torque;
    }
    // A goal outside the position limits is refused.
    if let Some(&bytes) = written(GOAL).and_then(<[u8]>::first_chunk)
        && let goal @ 0..4096 = i32::from_le_bytes(bytes)
    {
        let degrees = (f64::from(goal) - 2048.0) * 360.0 / 4096.0;
        // With the torque off, the goal takes effect at torque-on.
        if servo.torque { servo.aim(degrees) } else { servo.goal = degrees }
    }
}

/// The position is continuous while the torque is off, until torque-on or a reboot.
fn reset_to_one_turn(servo: &mut Servo) {
    let lowest = f64::from(servo.homing_offset) * 360.0 / 4096.0 - 180.0;
    servo.degrees = (servo.degrees - lowest).rem_euclid(360.0) + lowest;
}
