use anyhow::{anyhow, bail, ensure};
use brain::Rules;
use monitoring::incident::{Incident, Replayed};
use runtime::settings::Settings;
use serde_json::{Map, Value};

/// Checks keys and values as the changes for [`replay`].
pub fn what_if(set: Vec<(String, String)>) -> anyhow::Result<Map<String, Value>> {
    let check = |(key, value): (String, String)| {
        let (key, value) = Settings::normalize(&key, value.into()).map_err(|why| anyhow!(why))?;
        if !Rules::described().iter().any(|setting| setting.key == key) {
            bail!(
                "the brain does not read {key}, so a replay cannot show its effect: to try a \
                 setting of hearing, replay a take's audio (POST /api/perception/takes/replay), \
                 or use station sweep"
            );
        }
        Ok((key.to_string(), value))
    };
    set.into_iter().map(check).collect()
}

/// Fails if the export had to leave out all there was to replay, which is not to pass as identical.
pub fn replay(incident: &Incident, changes: &Map<String, Value>) -> anyhow::Result<Replayed> {
    let replayed = incident.replay(changes);
    let is_whole = replayed.steps_left_out == 0 && !replayed.erased;
    ensure!(
        replayed.steps > 0 || is_whole,
        "none of its steps is left to replay: all were redacted, erased or recorded by another version"
    );
    Ok(replayed)
}
