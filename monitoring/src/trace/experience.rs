//! A guess at how the person talking feels, appraised from events by one table.

use std::{array, collections::BTreeMap, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::Time;

use super::Mark;

const WAIT: &str = "wait:long";
/// More would only fill a trace that ends in mid-thought, or has a gap.
const MAX_WAITS: u32 = 10;

/// The table. The default is `experience.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Appraisals {
    half_life_ms: u32,
    patience_ms: u32,
    events: BTreeMap<String, Feelings>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Feelings {
    pub hope: f32,
    pub fear: f32,
    pub joy: f32,
    pub distress: f32,
    pub satisfaction: f32,
    pub disappointment: f32,
}

/// An event, and what it did to the signals.
#[derive(Clone, Debug)]
pub struct Moment {
    pub mark: Mark,
    /// From 0 to 1, just after it.
    pub levels: Feelings,
    /// From -1 to 1, as the table has them.
    pub pushes: Feelings,
}

/// The signals over time. Between points, each halves every `halfLifeMs`.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Experience {
    pub half_life_ms: u32,
    pub points: Vec<Point>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ExperiencePoint)]
pub struct Point {
    pub at: Time,
    /// The label of the event that moved the signals.
    pub cause: String,
    #[serde(flatten)]
    pub levels: Feelings,
}

impl Feelings {
    pub(super) const NAMES: [&str; 6] =
        ["hope", "fear", "joy", "distress", "satisfaction", "disappointment"];

    pub(super) fn values(self) -> [f32; 6] {
        [self.hope, self.fear, self.joy, self.distress, self.satisfaction, self.disappointment]
    }

    fn combine(self, other: Self, each: impl Fn(f32, f32) -> f32) -> Self {
        let [hope, fear, joy, distress, satisfaction, disappointment] =
            array::from_fn(|signal| each(self.values()[signal], other.values()[signal]));
        Self { hope, fear, joy, distress, satisfaction, disappointment }
    }
}

impl Appraisals {
    /// Every mark, and the waits between them.
    pub fn moments(&self, marks: Vec<Mark>) -> Vec<Moment> {
        let (mut levels, mut last) = (Feelings::default(), Time::default());
        let appraise = |mark: Mark| {
            let rows = self.events.iter().filter(|(label, _)| mark.is(label));
            let add = |sum: f32, push: f32| (sum + push).clamp(-1.0, 1.0);
            let pushes = rows.fold(Feelings::default(), |sum, (_, row)| sum.combine(*row, add));
            let left = 0.5_f32.powf(mark.at.since(last) as f32 / self.half_life_ms as f32);
            levels = levels.combine(pushes, |level, push| {
                let level = level * left;
                level + push * if push > 0.0 { 1.0 - level } else { level }
            });
            last = mark.at;
            Moment { mark, levels, pushes }
        };
        self.with_waits(marks).into_iter().map(appraise).collect()
    }

    pub fn experience(&self, marks: Vec<Mark>) -> Experience {
        let moved = self.moments(marks).into_iter().filter(|m| m.pushes != Feelings::default());
        let point =
            |Moment { mark, levels, .. }| Point { at: mark.at, cause: mark.full_label(), levels };
        Experience { half_life_ms: self.half_life_ms, points: moved.map(point).collect() }
    }

    /// How long it takes for a signal to fade to almost nothing.
    pub fn memory_ms(&self) -> u32 {
        self.half_life_ms.saturating_mul(8)
    }

    fn with_waits(&self, marks: Vec<Mark>) -> Vec<Mark> {
        let (mut all, mut waits) = (Vec::new(), Vec::new());
        for mark in marks {
            let passed = waits.extract_if(.., |at: &mut Time| *at < mark.at);
            all.extend(passed.map(|at| Mark { at, label: WAIT.into(), ..Mark::default() }));
            if mark.is("conv:thinking") {
                let after = |count: u32| mark.at.after(self.patience_ms.saturating_mul(count));
                waits = (1..=MAX_WAITS).map(after).collect();
            } else if mark.is("conv:*") {
                waits.clear();
            }
            all.push(mark);
        }
        all
    }
}

impl Default for Appraisals {
    fn default() -> Self {
        include_str!("../../experience.toml").parse().expect("the built-in table is valid")
    }
}

impl FromStr for Appraisals {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut table: Self = vocabulary::parse_toml(text)?;
        let is_valid = |row: &Feelings| row.values().iter().all(|push| push.abs() <= 1.0);
        if table.half_life_ms == 0 || table.patience_ms == 0 {
            return Err("half_life_ms and patience_ms must be at least 1".into());
        } else if let Some((label, _)) = table.events.iter().find(|(_, row)| !is_valid(row)) {
            return Err(format!("the numbers for {label:?} must be from -1 to 1"));
        }
        let rows = table.events.into_iter().map(|(label, row)| (label.trim().to_lowercase(), row));
        table.events = rows.collect();
        Ok(table)
    }
}
