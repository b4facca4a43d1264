//! A simulated peer, described by data. It has no clock and no socket: give it messages and the
//! time, and send what it returns.

mod profile;
mod scenario;

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use vocabulary::Time;

pub use self::{profile::MockProfile, scenario::Scenario};
use crate::{
    Goal, Reading,
    plan::rounded,
    protocol::{Ack, FromPeer, Telemetry, ToPeer},
};

pub struct Mock {
    profile: MockProfile,
    scenario: Scenario,
    started_at: Time,
    values: Map<String, Value>,
    joints: BTreeMap<String, Travel>,
    /// The values that `resume` brings back.
    paused: Map<String, Value>,
    random: fastrand::Rng,
    log: Vec<String>,
}

/// A joint's move, at an even speed.
struct Travel {
    from: f64,
    since: Time,
    goal: Goal,
}

impl Travel {
    fn resting(degrees: f64) -> Self {
        Self { from: degrees, since: Time(0), goal: Goal { degrees, duration_ms: 0 } }
    }

    fn at(&self, now: Time) -> f64 {
        let share = f64::from(now.since(self.since)) / f64::from(self.goal.duration_ms.max(1));
        self.from + (self.goal.degrees - self.from) * share.min(1.0)
    }
}

impl Mock {
    pub fn new(profile: MockProfile, scenario: Scenario, now: Time) -> Result<Self, String> {
        let values = profile.starting_values();
        if let Some(key) = scenario.keys().find(|key| !values.contains_key(*key)) {
            return Err(format!("the scenario needs the value {key}, which this profile lacks"));
        }
        let joints = profile.body.joints.iter();
        let joints =
            joints.map(|(name, joint)| (name.clone(), Travel::resting(joint.neutral()))).collect();
        let (paused, random, log) = (Map::new(), fastrand::Rng::with_seed(1), Vec::new());
        Ok(Self { profile, scenario, started_at: now, values, joints, paused, random, log })
    }

    pub fn profile(&self) -> &MockProfile {
        &self.profile
    }

    /// Overrides a value, or a joint's angle.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        match (self.joints.get_mut(key).zip(value.as_f64()), self.values.get_mut(key)) {
            (Some((joint, degrees)), _) => *joint = Travel::resting(degrees),
            (_, Some(old)) if std::mem::discriminant(old) == std::mem::discriminant(&value) => {
                *old = value
            }
            (_, Some(old)) => return Err(format!("{key} takes a value like {old}, not {value}")),
            _ => {
                let known = Vec::from_iter(self.values.keys().chain(self.joints.keys()).cloned());
                return Err(format!(
                    "there is no value named {key}: there are {}",
                    known.join(", ")
                ));
            }
        }
        Ok(())
    }

    /// The lines logged since the last call.
    pub fn take_log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.log)
    }

    pub fn telemetry(&mut self, now: Time) -> Telemetry {
        self.scenario.advance(now.since(self.started_at), &mut self.values);
        let mut values = self.values.clone();
        for (key, value) in &mut values {
            if let Some((middle, drift)) = value.as_f64().zip(self.profile.drift(key)) {
                *value = rounded(middle + drift * (2.0 * self.random.f64() - 1.0)).into();
            }
        }
        let reading = |(name, joint): (&String, &Travel)| {
            (name.clone(), Reading { degrees: rounded(joint.at(now)), celsius: None })
        };
        let differs = |(key, rest): (&String, &Value)| self.values[key].as_f64() != rest.as_f64();
        let moving = Some(self.profile.rest.iter().any(differs));
        Telemetry { parts: self.joints.iter().map(reading).collect(), values, moving }
    }

    /// Returns what to send back.
    pub fn receive(&mut self, now: Time, message: ToPeer) -> Vec<FromPeer> {
        match message {
            ToPeer::Command { id, name, .. } if name == "ping" => {
                vec![FromPeer::Ack(Ack { id, ..Ack::default() })]
            }
            ToPeer::Command { id, name, arguments } => {
                let error = self.obey(now, &name, &arguments).err();
                let outcome =
                    error.as_ref().map_or("ok".into(), |error| format!("refused: {error}"));
                self.log.push(format!("#{id} {name} {arguments} {outcome}"));
                let ack = FromPeer::Ack(Ack { id, result: Value::Null, error });
                vec![ack, FromPeer::Telemetry(self.telemetry(now))]
            }
            ToPeer::Face { expression, mode, .. } => {
                self.log.push(format!("face {expression}, {mode}"));
                vec![FromPeer::Shown { expression }]
            }
            ToPeer::Welcome { bot, .. } => {
                self.log.push(format!("connected to {bot}"));
                vec![FromPeer::Telemetry(self.telemetry(now))]
            }
            ToPeer::Ack { .. } => Vec::new(),
            ToPeer::Error { error, .. } => {
                self.log.push(format!("error: {error}"));
                Vec::new()
            }
        }
    }

    /// What a device must do by itself when its link is lost.
    pub fn stop(&mut self, now: Time) {
        self.joints.values_mut().for_each(|joint| *joint = Travel::resting(joint.at(now)));
        self.values.extend(self.profile.rest.clone());
        self.paused.clear();
    }

    fn obey(&mut self, now: Time, name: &str, arguments: &Value) -> Result<(), String> {
        match name {
            "move" => {
                let goals: BTreeMap<String, Goal> =
                    serde_json::from_value(arguments["parts"].clone())
                        .map_err(|e| e.to_string())?;
                for (part, goal) in goals {
                    let joint = self.joints.get_mut(&part).ok_or(format!("there is no {part}"))?;
                    *joint = Travel { from: joint.at(now), since: now, goal };
                }
            }
            "stop" => self.stop(now),
            "pause" => {
                for (key, rest) in &self.profile.rest {
                    let before = self.values.insert(key.clone(), rest.clone());
                    self.paused.entry(key).or_insert(before.unwrap_or_default());
                }
            }
            "resume" => self.values.append(&mut self.paused),
            "relax" | "recover" => {}
            tool => {
                let changes = self.profile.call(tool, arguments)?;
                self.paused.retain(|key, _| !changes.contains_key(key));
                self.values.extend(changes);
            }
        }
        Ok(())
    }
}

fn named(files: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    files.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, toml)| *toml)
}
