use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Step, serial::get_travel_degrees};

pub(crate) const DESK: &str = include_str!("../profiles/desk.toml");
const MAX_JOINTS: usize = 64;
const MAX_GESTURES: usize = 64;
const MAX_NAME_BYTES: usize = 48;

/// What a body has and can do. Its file may also describe a mock, which this ignores.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// What is on the serial port, for a body that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<BusKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baud: Option<u32>,
    pub joints: BTreeMap<String, JointSpec>,
    pub gestures: BTreeMap<String, Vec<Step>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BusKind {
    Sts,
    Scs,
    Dynamixel,
    Firmata,
}

/// Angles are in degrees, and times in seconds unless they say otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JointSpec {
    pub min: f64,
    pub max: f64,
    /// By default, the angle within the limits that is nearest to zero.
    pub neutral: Option<f64>,
    #[serde(default = "gentle_speed")]
    pub speed: f64,
    #[serde(default = "gentle_acceleration")]
    pub acceleration: f64,
    /// Added to every target. The limits apply after it.
    #[serde(default)]
    pub trim: f64,
    /// Tells the model which way it turns.
    #[serde(default)]
    pub help: String,
    /// Lets go after resting for this long, so that a servo stops humming.
    pub relax_ms: Option<u32>,
    /// The servo's id on a bus, or its pin.
    pub channel: Option<u8>,
    #[serde(default)]
    pub reversed: bool,
    /// A PWM servo's pulses at -90° and +90°.
    #[serde(default = "usual_pulses")]
    pub pulse_us: (u16, u16),
    /// A bus servo's position at 0°, and its degrees for each step, if they are not the usual.
    pub zero: Option<i32>,
    pub step: Option<f64>,
    #[serde(default = "safe_temperature")]
    pub max_celsius: f64,
}

fn gentle_speed() -> f64 {
    90.0
}

fn gentle_acceleration() -> f64 {
    400.0
}

fn usual_pulses() -> (u16, u16) {
    (500, 2500)
}

fn safe_temperature() -> f64 {
    65.0
}

impl Profile {
    pub fn desk() -> Self {
        Self::parse(DESK).expect("the built-in profile is tested")
    }

    pub fn parse(toml: &str) -> Result<Self, String> {
        Ok(crate::mock::MockProfile::parse(toml)?.body)
    }

    /// Adds the default gestures that the joints can make, if there are none.
    pub(crate) fn with_default_gestures(mut self) -> Self {
        if self.gestures.is_empty() {
            self.gestures = vocabulary::parse_toml::<Self>(DESK).expect("it is tested").gestures;
            self.gestures
                .retain(|_, steps| steps.iter().all(|step| self.joints.contains_key(&step.part)));
        }
        self
    }

    pub fn check(&self) -> Result<(), String> {
        if self.joints.len() > MAX_JOINTS || self.gestures.len() > MAX_GESTURES {
            return Err(format!(
                "a body has at most {MAX_JOINTS} joints and {MAX_GESTURES} gestures"
            ));
        }
        for (name, joint) in &self.joints {
            check_name(name)?;
            joint.check().map_err(|why| format!("the joint {name} {why}"))?;
            let sharing = self.joints.values().filter(|other| other.channel == joint.channel);
            if self.driver.is_some() && (joint.channel.is_none() || sharing.count() > 1) {
                return Err(format!("the joint {name} needs a channel of its own: its id or pin"));
            }
            if let Some((lowest, highest)) = self.driver.map(|bus| get_travel_degrees(bus, joint))
                && (joint.min < lowest || joint.max > highest)
            {
                return Err(format!(
                    "the joint {name} has min {} and max {}, outside its servo's travel of \
                     {lowest:.1} to {highest:.1} degrees",
                    joint.min, joint.max
                ));
            }
        }
        for (name, steps) in &self.gestures {
            check_name(name)?;
            crate::plan::check(steps, self)
                .map_err(|why| format!("in the gesture {name}, {why}"))?;
            let last = BTreeMap::from_iter(steps.iter().map(|step| (&step.part, step.relative)));
            if let Some((part, _)) = last.into_iter().find(|&(_, relative)| relative) {
                return Err(format!("the gesture {name} must end {part} on an absolute angle"));
            }
        }
        Ok(())
    }
}

/// Names become tools' arguments and cues, and must be safe as both.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    match (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(allowed) {
        true => Ok(()),
        false => {
            Err(format!("{name:?} is not a name: use 1 to {MAX_NAME_BYTES} of a-z, 0-9 and _"))
        }
    }
}

impl JointSpec {
    pub fn neutral(&self) -> f64 {
        self.neutral.unwrap_or(0_f64.clamp(self.min, self.max))
    }

    pub(crate) fn degrees_at(&self, pulse_us: f64) -> f64 {
        let (low, high) = (f64::from(self.pulse_us.0), f64::from(self.pulse_us.1));
        (pulse_us - low) / (high - low) * 180.0 - 90.0
    }

    /// Converts between the joint's angle and its servo's, either way.
    pub fn directed(&self, degrees: f64) -> f64 {
        if self.reversed { -degrees } else { degrees }
    }

    fn check(&self) -> Result<(), &'static str> {
        let within = |value: f64, min, max| (min..=max).contains(&value);
        if !(within(self.min, -3600.0, self.max) && self.max <= 3600.0) {
            Err("needs min at most max, both within ±3600")
        } else if !within(self.neutral(), self.min, self.max) {
            Err("needs its neutral between min and max")
        } else if !(within(self.speed, 0.1, 10_000.0) && within(self.acceleration, 0.1, 1e6)) {
            Err("needs a speed of 0.1 to 10000, and an acceleration of 0.1 to 1000000")
        } else if !within(self.trim, -45.0, 45.0) {
            Err("needs a trim within ±45")
        } else if !(100 <= self.pulse_us.0
            && self.pulse_us.0 < self.pulse_us.1
            && self.pulse_us.1 <= 3000)
        {
            Err("needs pulse_us as [low, high], from 100 to 3000")
        } else if self.step.is_some_and(|step| !within(step, 0.001, 10.0)) {
            Err("needs a step of 0.001 to 10")
        } else {
            Ok(())
        }
    }
}
