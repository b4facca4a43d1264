use anyhow::{Context, anyhow, ensure};
use runtime::settings::Settings;
use serde_json::{Map, Value};

use crate::eval::is_of_hearing;

const MAX_COMBINATIONS: usize = 200;

/// Settings, each with the values to try.
#[derive(Debug)]
pub struct Grid(Vec<(&'static str, Vec<Value>)>);

impl Grid {
    /// Takes keys with lists such as `200,400` or `0.3..0.9:0.2`.
    pub fn parse(assignments: &[(String, String)]) -> anyhow::Result<Self> {
        let (mut grid, mut combinations) = (Self(Vec::new()), 1);
        for (name, list) in assignments {
            let (mut key, mut values) = ("", Vec::new());
            for item in list.split(',') {
                for text in expand(item.trim()).with_context(|| format!("bad range for {name}"))? {
                    let checked =
                        Settings::normalize(name, text.into()).map_err(|why| anyhow!(why))?;
                    key = checked.0;
                    values.push(checked.1);
                }
            }
            ensure!(
                key.starts_with("STT_") && is_of_hearing(key),
                "{key} does not change how a recording is heard: sweep the STT_ thresholds and \
                 times, and try the brain's other settings with station replay --set"
            );
            ensure!(
                !grid.keys().contains(&key),
                "{key} is given twice: list its values with commas"
            );
            combinations *= values.len();
            ensure!(
                combinations <= MAX_COMBINATIONS,
                "a sweep tries at most {MAX_COMBINATIONS} combinations"
            );
            grid.0.push((key, values));
        }
        Ok(grid)
    }

    pub(super) fn keys(&self) -> Vec<&'static str> {
        self.0.iter().map(|(key, _)| *key).collect()
    }

    /// The last key varies fastest.
    pub(super) fn combinations(&self) -> Vec<Map<String, Value>> {
        self.0.iter().fold(vec![Map::new()], |so_far, (key, values)| {
            let with = |settings: &Map<_, _>, value: &Value| {
                settings.clone().into_iter().chain([(key.to_string(), value.clone())]).collect()
            };
            so_far
                .iter()
                .flat_map(|settings| values.iter().map(|value| with(settings, value)))
                .collect()
        })
    }
}

/// One value, or those of `FIRST..LAST:STEP`.
fn expand(item: &str) -> anyhow::Result<Vec<String>> {
    let Some((first, rest)) = item.split_once("..") else { return Ok(vec![item.into()]) };
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let numbers = rest
        .split_once(':')
        .and_then(|(last, step)| Some((number(first)?, number(last)?, number(step)?)));
    let numbers = numbers.filter(|(first, last, step)| first <= last && *step > 0.0);
    let (first, last, step) =
        numbers.context("write it as FIRST..LAST:STEP, such as 200..800:200")?;
    // Binary fractions fall just short of the last value, and just beside the others.
    let steps = ((last - first) / step + 1e-9).floor();
    ensure!(steps < MAX_COMBINATIONS as f64, "it has more than {MAX_COMBINATIONS} values");
    Ok((0..=steps as u32).map(|count| format!("{:.9}", first + step * f64::from(count))).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn grid(key: &str, list: &str) -> Result<Value, String> {
        let grid =
            Grid::parse(&[(key.into(), list.into())]).map_err(|error| format!("{error:#}"))?;
        Ok(json!(grid.0[0].1))
    }

    #[test]
    fn a_list_has_values_and_ranges() {
        assert_eq!(grid("stt_hold_ms", "0, 200..700:200"), Ok(json!([0, 200, 400, 600])));
        assert_eq!(grid("STT_MIN_CONFIDENCE", "0.1..0.7:0.2"), Ok(json!([0.1, 0.3, 0.5, 0.7])));
        for (key, list, why) in [
            ("STT_HOLD_MS", "200..800", "FIRST..LAST:STEP"),
            ("STT_HOLD_MS", "800..200:100", "FIRST..LAST:STEP"),
            ("STT_HOLD_MS", "0..1:0", "FIRST..LAST:STEP"),
            ("STT_HOLD_MS", "0..1e300:1e-300", "more than 200"),
            ("STT_HOLD_MS", "", "whole number"),
            ("VOLUME", "5", "does not change"),
        ] {
            assert!(grid(key, list).unwrap_err().contains(why), "{key}={list}");
        }
    }
}
