use std::{collections::BTreeMap, path::Path};

use bodylink::{Profile, mock::MockProfile};
use vocabulary::{setting::Kind, settings};

use crate::read_text;

const MAX_TRIM_DEGREES: f64 = 45.0;

settings! {
    /// A bot's body, when no peer brings one.
    pub struct BodyOptions {
        /// The body's joints and gestures: desk, or the path of a TOML file.
        "BODY_PROFILE" profile: String = "desk".into(), Kind::ANY_TEXT;
        /// The serial port of the profile's servos, such as /dev/ttyUSB0. With none, the body is
        /// simulated. Set for the whole station, it is the bot orbit's.
        "BODY_PORT" port: String = String::new(), Kind::ANY_TEXT;
        /// Degrees added to each joint's targets, such as neck=2, foot=-1.5.
        "BODY_TRIM" trim: String = String::new(), Kind::Text(|text| parse_trims(text).map(drop));
        /// Look about now and then while idle, except in quiet mode.
        "BODY_IDLE_MOTION" idle_motion: bool = false, Kind::Switch;
    }
}

impl BodyOptions {
    pub(crate) fn hardware(&self) -> (String, String) {
        (self.profile.clone(), self.port.clone())
    }

    pub(crate) fn load(&self) -> Result<Profile, String> {
        let profile = read_profile(&self.profile)?.body;
        if !self.port.is_empty() && profile.driver.is_none() {
            let needed = "a driver: sts, scs, dynamixel or firmata";
            return Err(format!("BODY_PORT needs a BODY_PROFILE that names {needed}"));
        }
        Ok(profile)
    }

    pub fn trims(&self) -> BTreeMap<String, f64> {
        parse_trims(&self.trim).unwrap_or_default()
    }
}

/// A built-in profile by its name, or a file.
pub fn read_profile(name: &str) -> Result<MockProfile, String> {
    let file = || read_text(Path::new(name));
    let text = MockProfile::built_in(name).map_or_else(file, |toml| Ok(toml.into()));
    let text = text.map_err(|why| {
        format!("the profile {name:?} is not desk, rover or aircraft, nor a readable file: {why}")
    })?;
    MockProfile::parse(&text).map_err(|why| format!("the profile {name} is wrong: {why}"))
}

fn parse_trims(text: &str) -> Result<BTreeMap<String, f64>, String> {
    let trim = |pair: &str| {
        let (part, degrees) = pair.split_once('=')?;
        let degrees = degrees.trim().parse().ok().filter(|d: &f64| d.abs() <= MAX_TRIM_DEGREES)?;
        Some((part.trim().to_lowercase(), degrees))
    };
    let trims = text.split(',').filter(|pair| !pair.trim().is_empty()).map(trim).collect();
    Option::ok_or(
        trims,
        format!("pairs such as neck=2, foot=-1.5, each within ±{MAX_TRIM_DEGREES}"),
    )
}
