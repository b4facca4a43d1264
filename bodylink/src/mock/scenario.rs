use serde::Deserialize;
use serde_json::{Map, Value};

const BUILT_IN: [(&str, &str); 4] = [
    ("clear", include_str!("../../scenarios/clear.toml")),
    ("obstacle_50", include_str!("../../scenarios/obstacle_50.toml")),
    ("stall", include_str!("../../scenarios/stall.toml")),
    ("sensor_fail", include_str!("../../scenarios/sensor_fail.toml")),
];

/// What the world does to a mock's values over time.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    changes: Vec<Change>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Change {
    at_s: f64,
    /// Numbers get there evenly over this long.
    over_s: f64,
    set: Map<String, Value>,
    /// Sensors that give no reading from now on.
    fail: Vec<String>,
    /// The values when the change began.
    #[serde(skip)]
    from: Option<Map<String, Value>>,
}

impl Scenario {
    pub fn built_in(name: &str) -> Option<&'static str> {
        super::named(&BUILT_IN, name)
    }

    pub fn parse(toml: &str) -> Result<Self, String> {
        vocabulary::parse_toml(toml)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().flat_map(|change| change.set.keys().chain(&change.fail))
    }

    pub(super) fn advance(&mut self, elapsed_ms: u32, values: &mut Map<String, Value>) {
        self.changes.retain_mut(|Change { at_s, over_s, set, fail, from }| {
            let into_s = f64::from(elapsed_ms) / 1000.0 - *at_s;
            if into_s >= 0.0 {
                let from = from.get_or_insert_with(|| values.clone());
                for (key, to) in &*set {
                    values[key] = match from[key].as_f64().zip(to.as_f64()) {
                        Some((from, to)) if into_s < *over_s => {
                            (from + (to - from) * into_s / *over_s).into()
                        }
                        _ => to.clone(),
                    };
                }
                values.extend(fail.iter().map(|key| (key.clone(), Value::Null)));
            }
            into_s < *over_s
        });
    }
}
