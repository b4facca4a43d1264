//! Finds the transitions, and then tests that take all of them.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    panic::{AssertUnwindSafe, catch_unwind},
};

use super::{
    Input,
    path::{Path, Transition},
    state::State,
};

/// How many ways into a state are kept. An input that is a race after one may not be after another.
const WAYS_IN: usize = 8;
const WALK_INPUTS: usize = 25;
/// At each step, a walk tries this many inputs and takes the one that leads furthest from the usual.
const WALK_CHOICES: usize = 3;
/// How far a test goes on after the transition that it is for. Longer ones are hard to read.
const TOUR_INPUTS: usize = 10;

/// The brain panicked, or something that must always hold did not.
pub(super) struct Broken {
    pub why: String,
    pub before: Path,
    /// `None` if time was passing.
    pub input: Option<Input>,
}

type Found<T> = Result<T, Box<Broken>>;

pub(super) struct Search<'a> {
    inputs: &'a [Input],
    depth: usize,
    /// Each with the first path found that ends in it.
    pub transitions: BTreeMap<Transition, Path>,
    /// With how often each has been reached.
    pub states: BTreeMap<State, usize>,
    /// Whether an input has had a clear outcome in a state, where it has been tried.
    pub tried: BTreeMap<(State, String), bool>,
    /// The states in which every input has been tried.
    pub expanded: BTreeSet<State>,
    /// Each with the inputs that it has been given since the start, or since a walk.
    frontier: VecDeque<(Path, usize)>,
}

impl<'a> Search<'a> {
    pub fn new(inputs: &'a [Input], start: &Path, depth: usize) -> Self {
        let (transitions, tried, expanded) = Default::default();
        let states = BTreeMap::from([(start.state.clone(), 1)]);
        Self {
            inputs,
            depth,
            transitions,
            states,
            tried,
            expanded,
            frontier: [(start.clone(), 0)].into(),
        }
    }

    /// Breadth first, so each transition gets a shortest path. Delicate inputs come after all others,
    /// so that as many paths as can be are fit for a live station.
    pub fn expand(&mut self) -> Found<()> {
        for delicate in [false, true] {
            let mut again = VecDeque::new();
            while let Some((path, depth)) = self.frontier.pop_front() {
                for input in self.inputs.iter().filter(|input| delicate || !input.is_delicate()) {
                    if self.tried.get(&(path.state.clone(), input.name.clone())) != Some(&true) {
                        self.take(&path, input, depth + 1)?;
                    }
                }
                self.expanded.insert(path.state.clone());
                again.extend((!delicate).then_some((path, depth)));
            }
            self.frontier = again;
        }
        Ok(())
    }

    /// A long random path. It meets states with pasts that no shortest path gives them.
    pub fn walk(&mut self, mut path: Path, random: &mut fastrand::Rng) -> Found<Path> {
        let mut visited = BTreeMap::<State, usize>::new();
        for _ in 0..WALK_INPUTS {
            let possible = self.inputs.iter().filter(|input| path.can_take(input));
            let mut choices = Vec::new();
            for input in random.choose_multiple(possible, WALK_CHOICES) {
                choices.extend(self.take(&path, input, 0)?);
            }
            let usual = |next: &Path| (visited.get(&next.state).copied(), self.states[&next.state]);
            path = choices.into_iter().min_by_key(usual).unwrap_or(path);
            *visited.entry(path.state.clone()).or_default() += 1;
        }
        Ok(path)
    }

    /// Adds tests until every transition is in one. Each is the path to a transition, and then
    /// others that are still missing.
    pub fn cover(&mut self, tests: &mut Vec<Path>) -> Found<()> {
        let mut covered = BTreeSet::from_iter(tests.iter().flat_map(Path::transitions).cloned());
        loop {
            self.expand()?;
            let missing = self.transitions.iter().filter(|(known, _)| !covered.contains(*known));
            let paths = missing.map(|(_, path)| path);
            let Some(path) = paths.min_by_key(|path| (path.is_delicate(), path.legs.len())) else {
                match self.resolve_a_race()? {
                    true => continue,
                    false => return Ok(()),
                }
            };
            let test = self.tour(path.clone(), &mut covered)?;
            guard(&test, None, || test.come_to_rest())?;
            tests.push(test);
        }
    }

    /// Tries the inputs that have only been races after every other known path to their state.
    fn resolve_a_race(&mut self) -> Found<bool> {
        let races = self.tried.iter().filter(|(_, clear)| !**clear).map(|(pair, _)| pair.clone());
        for (state, name) in Vec::from_iter(races) {
            let paths = self.transitions.values().filter(|path| path.state == state).cloned();
            let input = self.inputs.iter().find(|input| input.name == name).expect("it was tried");
            for path in Vec::from_iter(paths) {
                if self.take(&path, input, 0)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn tour(&mut self, mut path: Path, covered: &mut BTreeSet<Transition>) -> Found<Path> {
        let delicate = path.is_delicate();
        covered.extend(path.transitions().cloned());
        for _ in 0..TOUR_INPUTS {
            let missing = self.transitions.keys().filter(|known| known.from == path.state);
            let mut missing = Vec::from_iter(missing.filter(|known| !covered.contains(*known)));
            missing.sort_by_key(|known| known.to != known.from);
            let named = |known: &Transition| self.inputs.iter().find(|i| i.name == known.input);
            let inputs = Vec::from_iter(missing.into_iter().filter_map(named));
            let mut inputs = inputs.into_iter().filter(|input| delicate || !input.is_delicate());
            let next = loop {
                let Some(input) = inputs.next() else { break None };
                let is_new = |next: &Path| next.transitions().any(|one| !covered.contains(one));
                if let Some(next) = self.take(&path, input, 0)?.filter(is_new) {
                    break Some(next);
                }
            };
            let Some(next) = next else { break };
            covered.extend(next.transitions().cloned());
            path = next;
        }
        // What time then does shows more of where the inputs have left the brain.
        let time = self.inputs.iter().find(|input| input.step.is_none());
        let ended = time.map(|time| self.take(&path, time, 0)).transpose()?.flatten();
        covered.extend(ended.iter().flat_map(Path::transitions).cloned());
        Ok(ended.unwrap_or(path))
    }

    /// Tries one input, and records what it finds.
    fn take(&mut self, path: &Path, input: &Input, depth: usize) -> Found<Option<Path>> {
        if !path.can_take(input) {
            return Ok(None);
        }
        let next = guard(path, Some(input), || path.then(input))?;
        *self.tried.entry((path.state.clone(), input.name.clone())).or_default() |= next.is_some();
        let Some(next) = next else { return Ok(None) };
        let transition = next.transitions().last().expect("it has just taken one");
        let is_new = !self.transitions.contains_key(transition);
        if is_new {
            self.transitions.insert(transition.clone(), next.clone());
        }
        let reached = self.states.entry(next.state.clone()).or_default();
        *reached += usize::from(next.state != path.state);
        if is_new && next.state != path.state && *reached <= WAYS_IN && depth < self.depth {
            guard(&next, None, || next.come_to_rest())?;
            self.frontier.push_back((next.clone(), depth));
        }
        Ok(Some(next))
    }
}

fn guard<T>(path: &Path, input: Option<&Input>, work: impl FnOnce() -> T) -> Found<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let why = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").into();
        Box::new(Broken { why, before: path.clone(), input: input.cloned() })
    })
}
