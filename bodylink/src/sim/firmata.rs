//! The servo half of StandardFirmata, with servos that turn 180° between 500 and 2500 µs.

use std::collections::BTreeMap;

use super::Servo;

const SERVO_MODE: u8 = 4;

pub(super) fn answer(bytes: &[u8], servos: &mut BTreeMap<u8, Servo>) -> Option<(usize, Vec<u8>)> {
    let length = match *bytes.first()? {
        0xF0 => bytes.iter().position(|byte| *byte == 0xF7)? + 1,
        0x90..=0x9F | 0xE0..=0xEF | 0xF4 | 0xF5 => 3,
        0xC0..=0xDF => 2,
        _ => 1,
    };
    let mut on = |pin: u8, act: &dyn Fn(&mut Servo)| servos.get_mut(&pin).into_iter().for_each(act);
    let mut reply = Vec::new();
    match *bytes.get(..length)? {
        [0xF9] => reply = vec![0xF9, 2, 5],
        [0xF4, pin, mode] => on(pin, &|servo| servo.torque = mode == SERVO_MODE),
        [command @ 0xE0..=0xEF, a, b] => on(command & 0x0F, &|servo| write(servo, value(a, b))),
        [0xF0, 0x6F, pin, a, b, 0xF7] => on(pin, &|servo| write(servo, value(a, b))),
        [0xF0, 0x70, pin, a, b, c, d, 0xF7] => on(pin, &|servo| {
            (servo.pulse_us, servo.torque) = ((value(a, b), value(c, d)), true);
        }),
        // A query for a pin's state is answered with its pulse, which is how a client can see it.
        [0xF0, 0x6D, pin, 0xF7] => {
            if let Some(servo) = servos.get(&pin) {
                let pulse = (1500.0 + servo.goal * 2000.0 / 180.0).round() as u16;
                let mode = if servo.torque { SERVO_MODE } else { 1 };
                reply = vec![0xF0, 0x6E, pin, mode, (pulse & 0x7F) as u8, (pulse >> 7) as u8, 0xF7];
            }
        }
        _ => {}
    }
    Some((length, reply))
}

fn value(low: u8, high: u8) -> f64 {
    f64::from(u16::from(low) | u16::from(high) << 7)
}

/// As Arduino's Servo library has it: a small value is an angle, and a large one a pulse.
fn write(servo: &mut Servo, value: f64) {
    let (low, high) = servo.pulse_us;
    let pulse = if value < 544.0 { low + (high - low) * value.min(180.0) / 180.0 } else { value };
    servo.aim((pulse.max(low).min(high) - 1500.0) * 180.0 / 2000.0);
}
