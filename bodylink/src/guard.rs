//! Limits on a peer's telemetry, past which the station stops it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A tripped guard clears only this share beyond its limit, or noise would have it chatter.
const MARGIN: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    pub name: String,
    /// Telemetry keys, best first. The first that has a number is used, and with none it trips.
    pub sensors: Vec<String>,
    pub below: Option<f64>,
    pub above: Option<f64>,
    /// Whether it raises a fault. Otherwise motion pauses, and resumes when it clears.
    #[serde(default)]
    pub latches: bool,
    /// Tools that may still move while it is tripped.
    #[serde(default)]
    pub allows: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alert {
    Tripped {
        guard: String,
        why: String,
        latches: bool,
    },
    Cleared {
        guard: String,
    },
    /// `failed` has stopped reporting, or has started again if it is `None`.
    Sensor {
        guard: String,
        failed: Option<String>,
        using: Option<String>,
    },
}

#[derive(Default)]
pub struct Guards(Vec<Watched>);

struct Watched {
    guard: Guard,
    /// The index of the sensor in use.
    using: Option<usize>,
    tripped: Option<String>,
}

impl Guards {
    pub fn new(guards: Vec<Guard>) -> Self {
        Self(
            guards
                .into_iter()
                .map(|guard| Watched { guard, using: Some(0), tripped: None })
                .collect(),
        )
    }

    /// A latching guard alerts for as long as it is past its limit, and the others on each change.
    pub fn check(&mut self, values: &Map<String, Value>) -> Vec<Alert> {
        let mut alerts = Vec::new();
        for Watched { guard, using, tripped } in &mut self.0 {
            let read = |(index, key): (usize, &String)| Some((index, values.get(key)?.as_f64()?));
            let (sensor, value) = guard.sensors.iter().enumerate().find_map(read).unzip();
            let key = |index: Option<usize>| index.map(|index| guard.sensors[index].clone());
            if sensor != *using {
                let worse = sensor.is_none() || using.is_some() && sensor > *using;
                let failed = key(using.filter(|_| worse));
                alerts.push(Alert::Sensor {
                    guard: guard.name.clone(),
                    failed,
                    using: key(sensor),
                });
                *using = sensor;
            }
            let why = match key(sensor).zip(value) {
                Some((key, value)) => guard.passed(&key, value, tripped.is_some()),
                None => Some("its sensors give no reading".into()),
            };
            let (name, latches) = (guard.name.clone(), guard.latches);
            match (&why, &tripped) {
                (Some(why), was) if was.is_none() || latches => {
                    alerts.push(Alert::Tripped { guard: name, why: why.clone(), latches });
                }
                (None, Some(_)) if !latches => alerts.push(Alert::Cleared { guard: name }),
                _ => {}
            }
            *tripped = why;
        }
        alerts
    }

    /// Why this tool may not move now. With no tool: why nothing may resume.
    pub fn blocking(&self, tool: Option<&str>) -> Option<String> {
        self.0.iter().find_map(|Watched { guard, tripped, .. }| {
            let allowed = guard.allows.iter().any(|allowed| Some(allowed.as_str()) == tool);
            Some(format!(
                "the {} guard has tripped: {}",
                guard.name,
                tripped.as_ref().filter(|_| !allowed)?
            ))
        })
    }
}

impl Guard {
    fn passed(&self, key: &str, value: f64, tripped: bool) -> Option<String> {
        let margin = |limit: f64| if tripped { MARGIN * limit.abs() } else { 0.0 };
        let low = self.below.filter(|&limit| value < limit + margin(limit));
        let high = self.above.filter(|&limit| value > limit - margin(limit));
        low.or(high).map(|limit| format!("{key} is {value}, and its limit is {limit}"))
    }
}
