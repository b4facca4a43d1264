//! `station sweep`: every combination of some settings, tried on the same recordings.

mod grid;
mod plot;
mod recording;
mod score;
mod what_if;

use std::fmt;

use engines::Speech;
use serde::Serialize;
use serde_json::{Map, Value};

use self::score::Score;
pub use self::{
    grid::Grid,
    recording::Recording,
    what_if::{replay, what_if},
};
use crate::{eval::Trials, timeless};

#[derive(Serialize)]
pub struct Sweep {
    detector: &'static str,
    recordings: usize,
    /// The keys that were varied.
    keys: Vec<&'static str>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    settings: Map<String, Value>,
    #[serde(flatten)]
    score: Score,
}

impl Sweep {
    /// Blocks. Call it outside any async runtime. `base` has the settings that are not varied.
    pub fn run(
        speech: &Speech,
        base: &Map<String, Value>,
        grid: &Grid,
        recordings: &[Recording],
        mut progress: impl FnMut(usize),
    ) -> anyhow::Result<Self> {
        let row = |settings| Row { settings, score: Score::default() };
        let mut rows = Vec::from_iter(grid.combinations().into_iter().map(row));
        for (index, recording) in recordings.iter().enumerate() {
            progress(index);
            let (sound, speech) = (recording.sound()?, timeless(speech));
            for Row { settings, score } in &mut rows {
                let tried = base.clone().into_iter().chain(settings.clone()).collect();
                let heard = Trials::new(speech.clone(), tried).open_microphone(&sound)?;
                score.add(recording.truth.as_deref(), &heard);
            }
        }
        let detector = speech.detector.name();
        Ok(Self { detector, recordings: recordings.len(), keys: grid.keys(), rows })
    }

    fn values(&self, row: &Row) -> Vec<String> {
        self.keys.iter().map(|key| row.settings[*key].to_string()).collect()
    }
}

impl fmt::Display for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = ["turns", "delay", "cut off", "missed", "false turns", "word error"];
        let heading = Vec::from_iter(self.keys.iter().chain(&columns).map(|name| name.to_string()));
        let cells = |row: &Row| {
            let Score { turns, delay_ms, cut_off, missed, false_turns, word_error, .. } =
                &row.score;
            let scores = [
                turns.to_string(),
                delay_ms.map_or("-".into(), |ms| format!("{ms} ms")),
                cut_off.to_string(),
                missed.to_string(),
                false_turns.map_or("-".into(), |count| count.to_string()),
                word_error.to_string(),
            ];
            [self.values(row), scores.into()].concat()
        };
        let lines = Vec::from_iter([heading].into_iter().chain(self.rows.iter().map(cells)));
        let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
        writeln!(f, "Recordings: {}. Voice detector: {}.\n", self.recordings, self.detector)?;
        for line in &lines {
            let padded = line.iter().enumerate().map(|(at, cell)| format!("{cell:>0$}", width(at)));
            writeln!(f, "{}", Vec::from_iter(padded).join("   "))?;
        }
        Ok(())
    }
}
