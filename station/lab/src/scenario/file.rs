//! Finds and reads scenarios.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use bodylink::mock::{self, MockProfile};
use runtime::{read_profile, read_text};
use serde_saphyr::{Spanned, UserMessageFormatter};
use vocabulary::Time;

use super::{Scenario, Speech, Step, step};
use crate::read_mock_scenario;

/// A scenario that is fit to run.
pub struct Loaded {
    pub path: PathBuf,
    pub(crate) scenario: Scenario,
    /// By their paths as written.
    pub(crate) recordings: BTreeMap<PathBuf, Vec<f32>>,
}

/// Every scenario in these files and folders. The error lists all that are wrong.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        find(path, &mut files).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(files.len() > before, "{} has no .yaml files", path.display());
    }
    let (mut loaded, mut mistakes) = (Vec::new(), Vec::new());
    for path in files {
        match read(&path) {
            Ok(scenario) => loaded.push(scenario),
            Err(error) => mistakes.push(format!("{error:#}")),
        }
    }
    ensure!(mistakes.is_empty(), "{}", mistakes.join("\n"));
    Ok(loaded)
}

fn find(path: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.metadata()?.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let wanted =
            entry.file_type()?.is_dir() || name.ends_with(".yaml") || name.ends_with(".yml");
        if wanted && !name.starts_with('.') {
            find(&entry.path(), files)?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Loaded> {
    let name = path.display();
    Loaded::parse(path, &read_text(path).with_context(|| format!("cannot read {name}"))?)
}

impl Loaded {
    /// `path` names it in reports, and is where its own paths start from.
    pub fn parse(path: &Path, yaml: &str) -> Result<Self> {
        // Otherwise "hear: yes" would be a switch.
        let options = serde_saphyr::options! { strict_booleans: true };
        // Text copied from a web page has no-break spaces, which YAML takes for letters.
        let yaml = yaml.replace('\u{a0}', " ");
        ensure!(!yaml.trim().is_empty(), "{}: the file is empty", path.display());
        let scenario = serde_saphyr::from_str_with_options(&yaml, options).map_err(|error| {
            let line = error.location().map_or(1, |place| place.line().max(1));
            let why = error.without_snippet().render_with_formatter(&UserMessageFormatter);
            anyhow!("{}:{line}: {}", path.display(), reworded(&why))
        })?;
        let mut loaded = Self { path: path.into(), scenario, recordings: BTreeMap::new() };
        loaded.check()?;
        Ok(loaded)
    }

    pub(crate) fn needs_real_speech(&self) -> bool {
        self.scenario.speech == Speech::Real || !self.recordings.is_empty()
    }

    /// A setting that names an engine outside the process, which cannot keep to virtual time.
    pub(crate) fn outside_engine(&self) -> Option<String> {
        let later = self.steps().into_iter().filter_map(|step| match &step.value {
            Step::Set(changes) => Some(changes),
            _ => None,
        });
        let mut all = later.chain([&self.scenario.settings]).flatten();
        let (key, _) = all.find(|(key, new)| {
            let (key, text) = (key.to_uppercase(), new.value.as_str().unwrap_or_default());
            !["", "none"].contains(&text) && (key.ends_with("_URL") || key == "LLM_MODEL")
        })?;
        Some(key.clone())
    }

    /// The steps in the order that they run.
    pub(crate) fn steps(&self) -> Vec<&Spanned<Step>> {
        fn unroll(steps: &[Spanned<Step>]) -> Vec<&Spanned<Step>> {
            let each = steps.iter().flat_map(|step| match &step.value {
                Step::Repeat(repeat) => unroll(&repeat.steps).repeat(repeat.times),
                _ => vec![step],
            });
            each.collect()
        }
        unroll(&self.scenario.steps)
    }

    /// The device as it is at `now`, when it is switched on.
    pub(crate) fn mock(&self, wanted: &step::Mock, now: Time) -> Result<mock::Mock> {
        let place = |name: &str, built_in: Option<&str>| match built_in {
            Some(_) => name.into(),
            None => self.beside(Path::new(name)).display().to_string(),
        };
        let profile = place(&wanted.profile, MockProfile::built_in(&wanted.profile));
        let profile = read_profile(&profile).map_err(anyhow::Error::msg)?;
        let scenario = wanted.scenario.as_deref();
        let scenario = scenario.map(|name| place(name, mock::Scenario::built_in(name)));
        let scenario = scenario.as_deref().map(read_mock_scenario).transpose()?;
        mock::Mock::new(profile, scenario.unwrap_or_default(), now).map_err(anyhow::Error::msg)
    }

    pub(super) fn beside(&self, path: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(path)
    }
}

/// The parser's message in a scenario's terms, without the place.
fn reworded(why: &str) -> &str {
    match why.rsplit_once(" at line ").map_or(why, |(why, _)| why) {
        why if why.contains("after enum variant value") => {
            "a step has one key: put its options inside it, as in `expect: {event: wake, within: 2s}`"
        }
        why if why.contains("expected newtype variant") => "this step needs a value",
        why => why,
    }
}
