//! Writes scenarios by exploring the real brain as a state machine.

mod coverage;
mod dot;
mod folder;
mod path;
mod probe;
mod search;
mod state;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use brain::Rules;
use serde::Deserialize;

pub use self::coverage::Coverage;
use self::{
    folder::Folder,
    path::Path,
    search::{Broken, Search},
};
use crate::scenario::Step;

pub struct Generate {
    pub seed: u64,
    /// Write only this many, as unlike each other as can be.
    pub sample: Option<usize>,
    /// The most inputs on a shortest path.
    pub depth: usize,
    pub walks: usize,
}

#[derive(Deserialize)]
struct Alphabet {
    settings: Rules,
    inputs: Vec<(String, Step)>,
}

#[derive(Clone)]
struct Input {
    name: String,
    /// `None` lets time pass until something comes of it.
    step: Option<Step>,
}

impl Input {
    fn is_delicate(&self) -> bool {
        self.step.as_ref().is_some_and(path::is_delicate)
    }
}

impl Generate {
    pub fn write(&self, dir: &std::path::Path) -> Result<Coverage> {
        let Alphabet { settings, inputs } = serde_saphyr::from_str(include_str!("inputs.yaml"))?;
        let inputs = inputs.into_iter().map(|(name, step)| Input { name, step: Some(step) });
        let inputs = Vec::from_iter(inputs.chain([Input { name: "time".into(), step: None }]));
        let out = Folder { dir, rules: settings };
        out.clear().with_context(|| format!("cannot use the folder {}", dir.display()))?;

        let start = Path::new(&out.rules);
        let mut search = Search::new(&inputs, &start, self.depth);
        let tests = match self.explore(&mut search, &start) {
            Ok(tests) => tests,
            Err(broken) => return out.report(*broken),
        };
        let tests = match self.sample {
            Some(size) => sample(tests, size),
            None => tests,
        };
        for (number, test) in (1..).zip(&tests) {
            out.write_test(number, test)?;
        }
        let known = || search.transitions.keys();
        out.write("model.dot", &dot::states(known()))?;
        out.write("modes.dot", &dot::modes(known()))?;
        Ok(Coverage::of(&search, &tests, inputs.len()))
    }

    fn explore(&self, search: &mut Search, start: &Path) -> Result<Vec<Path>, Box<Broken>> {
        search.expand()?;
        let mut random = fastrand::Rng::with_seed(self.seed);
        let walks = (0..self.walks).map(|_| search.walk(start.clone(), &mut random));
        let mut tests = walks.collect::<Result<_, _>>()?;
        search.cover(&mut tests)?;
        Ok(tests)
    }
}

/// Takes, each time, the test with the most that the others lack. All are fit for a live station.
fn sample(mut tests: Vec<Path>, size: usize) -> Vec<Path> {
    let features = |test: &Path| {
        let each = test.transitions().flat_map(|one| {
            [one.to.to_string(), one.input.clone(), one.verdict.clone().unwrap_or_default()]
        });
        BTreeSet::from_iter(each)
    };
    tests.retain(|test| !test.is_delicate());
    let mut left = Vec::from_iter(tests.into_iter().map(|test| (features(&test), test)));
    let (mut seen, mut chosen) = (BTreeSet::new(), Vec::new());
    while chosen.len() < size
        && let Some(best) = (0..left.len()).max_by_key(|&i| left[i].0.difference(&seen).count())
    {
        let (features, test) = left.remove(best);
        if features.is_subset(&seen) {
            seen.clear();
        }
        seen.extend(features);
        chosen.push(test);
    }
    chosen
}
