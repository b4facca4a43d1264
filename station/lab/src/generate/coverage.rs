use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use super::{path::Path, search::Search};
use crate::scenario::{Step, verdicts};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub scenarios: usize,
    pub inputs: usize,
    pub states: Share,
    pub transitions: Share,
    /// States that lie past the depth, and were not tried.
    pub unexplored_states: usize,
    /// Inputs whose outcome in a state always hung on the machine's speed, so no test has them.
    pub races: Vec<String>,
    /// Those that no scenario expects.
    pub missing_verdicts: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Share {
    pub found: usize,
    pub covered: usize,
}

impl Coverage {
    pub(super) fn of(search: &Search, tests: &[Path], inputs: usize) -> Self {
        let taken = BTreeSet::from_iter(tests.iter().flat_map(Path::transitions));
        let visited = BTreeSet::from_iter(taken.iter().flat_map(|one| [&one.from, &one.to]));
        let races = search.tried.iter().filter(|(_, clear)| !**clear);
        let expected = tests.iter().flat_map(Path::steps).filter_map(|step| match step {
            Step::Expect(all) => Some(all.iter().flat_map(|expect| &expect.event)),
            _ => None,
        });
        let expected = Vec::from_iter(expected.flatten());
        Self {
            scenarios: tests.len(),
            inputs,
            states: Share { found: search.states.len(), covered: visited.len() },
            transitions: Share { found: search.transitions.len(), covered: taken.len() },
            unexplored_states: search.states.len() - search.expanded.len(),
            races: races.map(|((state, input), _)| format!("{input} in {state}")).collect(),
            missing_verdicts: verdicts()
                .filter(|verdict| !expected.iter().any(|event| event.covers(verdict)))
                .collect(),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { scenarios, inputs, states, transitions, .. } = self;
        writeln!(f, "Wrote {scenarios} scenarios, from {inputs} inputs.")?;
        writeln!(f, "States:      {} of {} covered", states.covered, states.found)?;
        write!(f, "Transitions: {} of {} covered", transitions.covered, transitions.found)?;
        if self.unexplored_states > 0 {
            write!(f, "\n{} states lie past --depth, and were not tried.", self.unexplored_states)?;
        }
        if !self.races.is_empty() {
            let count = self.races.len();
            write!(f, "\n{count} pairs of state and input are races, and have no test.")?;
        }
        if !self.missing_verdicts.is_empty() {
            write!(f, "\nVerdicts not reached: {}", self.missing_verdicts.join(", "))?;
        }
        Ok(())
    }
}
