use std::collections::BTreeMap;

use super::Servo;

const BROADCAST: u8 = 0xFE;
const TORQUE: usize = 40;
const GOAL: usize = 42;

#[derive(Clone, Copy)]
pub(super) struct Model {
    number: u16,
    steps: f64,
    degrees: f64,
    big_endian: bool,
}

pub(super) const STS: Model =
    Model { number: 777, steps: 4096.0, degrees: 360.0, big_endian: false };
pub(super) const SCS: Model =
    Model { number: 1284, steps: 1024.0, degrees: 300.0, big_endian: true };

pub(super) fn answer(
    model: Model,
    bytes: &[u8],
    servos: &mut BTreeMap<u8, Servo>,
) -> Option<(usize, Vec<u8>)> {
    let &[0xFF, 0xFF, id, length] = bytes.first_chunk()? else { return Some((1, Vec::new())) };
    let packet = bytes.get(..usize::from(length) + 4)?;
    let (&[.., sum], [instruction, parameters @ .., _]) = (packet, &packet[4..]) else {
        return Some((1, Vec::new()));
    };
    if checksum(&packet[2..packet.len() - 1]) != sum {
        return Some((1, Vec::new()));
    }
    let mut reply = Vec::new();
    let mut to = |id: u8, act: &dyn Fn(&mut Servo) -> Option<Vec<u8>>| {
        if let Some(servo) = servos.get_mut(&id)
            && let Some(data) = act(servo)
        {
            let body = [&[id, data.len() as u8 + 2, servo.alarms], &data[..]].concat();
            reply.extend([&[0xFF, 0xFF], &body[..], &[checksum(&body)]].concat());
        }
    };
    match (id, instruction, parameters) {
        (_, 0x01, []) => to(id, &|_| Some(Vec::new())),
        (_, 0x02, &[address, count]) => to(id, &|servo| Some(model.read(servo, address, count))),
        (_, 0x03, [address, data @ ..]) => to(id, &|servo| {
            model.write(servo, *address, data);
            Some(Vec::new())
        }),
        (BROADCAST, 0x82, [address, count, ids @ ..]) if !model.big_endian => {
            ids.iter().for_each(|id| to(*id, &|servo| Some(model.read(servo, *address, *count))));
        }
        (BROADCAST, 0x83, [address, count, writes @ ..]) => {
            for write in writes.chunks_exact(usize::from(*count) + 1) {
                to(write[0], &|servo| {
                    model.write(servo, *address, &write[1..]);
                    None
                });
            }
        }
        _ => {}
    }
    Some((packet.len(), reply))
}

fn checksum(bytes: &[u8]) -> u8 {
    !bytes.iter().fold(0_u8, |sum, byte| sum.wrapping_add(*byte))
}

impl Model {
    fn registers(self, servo: &Servo) -> [u8; 512] {
        let mut registers = [0; 512];
        servo.memory.iter().for_each(|(address, byte)| registers[usize::from(*address)] = *byte);
        let steps = |degrees: f64| (self.steps * (0.5 + degrees / self.degrees)).round() as u16;
        for (address, word) in
            [(3, self.number), (GOAL, steps(servo.goal)), (56, steps(servo.degrees))]
        {
            let bytes = if self.big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
            registers[address..][..2].copy_from_slice(&bytes);
        }
        let moving = servo.torque && servo.goal != servo.degrees;
        registers[62..67].copy_from_slice(&[74, servo.celsius, 0, servo.alarms, moving.into()]);
        registers[TORQUE] = servo.torque.into();
        registers
    }

    fn read(self, servo: &Servo, address: u8, count: u8) -> Vec<u8> {
        self.registers(servo)[address.into()..][..count.min(250).into()].into()
    }

    fn write(self, servo: &mut Servo, address: u8, data: &[u8]) {
        servo.memory.extend((address.into()..).zip(data.iter().copied()));
        let written = |register: usize| data.get(register.checked_sub(address.into())?..);
        if let Some(&[torque, ..]) = written(TORQUE) {
            servo.torque = torque == 1;
        }
        if let Some(&bytes) = written(GOAL).and_then(<[u8]>::first_chunk) {
            let word =
                if self.big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) };
            servo.aim((f64::from(word) / self.steps - 0.5) * self.degrees);
            // On these servos, a goal turns the torque on.
            servo.torque = true;
        }
    }
}
