//! The text files that people write.

use std::{fs, path::Path, sync::LazyLock};

use bodylink::{
    Body, Holder,
    mock::{Mock, MockProfile, Scenario},
};
use lab::{
    eval::Folder,
    scenario::{Loaded, Millis},
    sweep::Grid,
};
use monitoring::trace::{Appraisals, Pattern, Trace};
use runtime::settings::Settings;
use tempfile::TempDir;
use vocabulary::{BotId, Time};

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

pub fn scenario(text: &str) {
    Loaded::parse(&FOLDER.path().join("scenario.yaml"), text).ok();
}

/// Reads the same bytes as every other kind of file.
pub fn files(bytes: &[u8]) {
    let folder = FOLDER.path();
    for name in ["manifest.tsv", "station.toml", "settings.json"] {
        fs::write(folder.join(name), bytes).unwrap();
        Folder::find(folder, false).ok();
        settings(folder, Vec::new());
        fs::remove_file(folder.join(name)).unwrap();
    }
    let text = String::from_utf8_lossy(bytes);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let pairs = Vec::from_iter(pairs.map(|(key, value)| (key.into(), value.into())));
    Grid::parse(&pairs).ok();
    settings(folder, pairs);
    text.parse::<Millis>().ok();
    text.parse::<Appraisals>().ok();
    pattern(&text);
    body(&text);
}

fn settings(folder: &Path, variables: Vec<(String, String)>) {
    if let Ok(settings) = Settings::load(folder, variables) {
        settings.of_bot(&BotId::default());
        settings.entries(None);
        settings.warnings();
    }
}

/// A pattern, and a trace on the next line.
fn pattern(text: &str) -> Option<()> {
    let (pattern, trace) = text.split_once('\n')?;
    let pattern: Pattern = pattern.parse().ok()?;
    let trace: Trace = serde_json::from_str(trace).unwrap_or_default();
    pattern.check(&Appraisals::default().moments(trace.events));
    Some(())
}

/// Whatever is accepted must also run.
fn body(text: &str) -> Option<()> {
    let scenario = Scenario::parse(text);
    let profile = if scenario.is_ok() { MockProfile::built_in("rover")? } else { text };
    let profile = MockProfile::parse(profile).ok()?;
    let mut body = Body::new(profile.body.clone(), &Default::default());
    body.feedback(Time(0), bodylink::Feedback::Online(Default::default()));
    for gesture in profile.body.gestures.keys() {
        body.gesture(Time(0), Holder::Console, gesture).ok();
    }
    let mut mock = Mock::new(profile, scenario.unwrap_or_default(), Time(0)).ok()?;
    for now in [20, 1000, 5000].map(Time) {
        body.poll(now);
        mock.telemetry(now);
    }
    Some(())
}
