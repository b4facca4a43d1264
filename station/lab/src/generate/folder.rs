use std::{fs, io::Write};

use anyhow::{Context, Result, bail};
use brain::Rules;

use super::{dot, path::Path, search::Broken};
use crate::scenario::{Millis, Scenario, Step, changes_between, unplaced};

/// Begins each file, as a comment in both YAML and DOT. Only such files are ever replaced.
const HEADER: &str = "# Written by `station generate`.\n";

/// Where the scenarios and the drawings go.
pub(super) struct Folder<'a> {
    pub dir: &'a std::path::Path,
    pub rules: Rules,
}

impl Folder<'_> {
    /// Removes what an earlier run wrote, and nothing else.
    pub fn clear(&self) -> std::io::Result<()> {
        fs::create_dir_all(self.dir)?;
        for entry in fs::read_dir(self.dir)? {
            let path = entry?.path();
            let ours = path.extension().is_some_and(|end| end == "yaml" || end == "dot")
                && fs::read_to_string(&path).is_ok_and(|text| text.starts_with(HEADER));
            if ours {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    pub fn write_test(&self, number: usize, test: &Path) -> Result<()> {
        let inputs = Vec::from_iter(test.transitions().map(|one| one.input.as_str()));
        let name = format!("{number:04}_{}", inputs[..inputs.len().min(3)].join("_"));
        self.write(&format!("{name}.dot"), &dot::test(test))?;
        self.write_scenario(&name, inputs.join(", "), true, test.steps().cloned())
    }

    pub fn report<T>(&self, Broken { why, before, input }: Broken) -> Result<T> {
        let last = input.and_then(|input| input.step).into_iter();
        let steps = before.steps().cloned().chain(last).chain([Step::Wait(Millis(120_000))]);
        self.write_scenario("broken", why.clone(), false, steps)?;
        let file = self.dir.join("broken.yaml");
        bail!("the brain broke an invariant: {why}. {} has the inputs", file.display())
    }

    fn write_scenario(
        &self,
        name: &str,
        about: String,
        strict: bool,
        steps: impl Iterator<Item = Step>,
    ) -> Result<()> {
        let (settings, steps) =
            (changes_between(&Rules::default(), &self.rules), steps.map(unplaced).collect());
        let scenario =
            Scenario { about: Some(about), settings, strict, steps, ..Scenario::default() };
        self.write(&format!("{name}.yaml"), &scenario.to_yaml()?)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.dir.join(name);
        let written =
            fs::File::create_new(&path).and_then(|mut file| write!(file, "{HEADER}{text}"));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}
