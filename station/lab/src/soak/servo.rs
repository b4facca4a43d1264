//! A simulated PWM servo. It cannot say where it is, so a station has to remember.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use bodylink::{BusKind, sim::SimulatedBus};
use serde_json::{Value, json};

use super::site::{configure, eventually};
use crate::Client;

const PIN: u8 = 9;
const DEGREES_A_SECOND: f64 = 20.0;
const REACH: f64 = 80.0;
/// What a moving servo may go unsaved, and the steps that are on their way to it.
const LEEWAY: f64 = 7.0;

pub(super) struct Servo {
    bus: SimulatedBus,
    port: PathBuf,
    profile: PathBuf,
    /// The largest jump that the kills so far excuse.
    excused: f64,
}

impl Servo {
    pub fn new(folder: &Path) -> Result<Self> {
        let (port, profile) = (folder.join("port"), folder.join("arm.toml"));
        let joint = format!("min = -90\nmax = 90\nspeed = {DEGREES_A_SECOND}\nchannel = {PIN}");
        fs::write(&profile, format!("driver = 'firmata'\n[joints.arm]\n{joint}"))?;
        let bus = SimulatedBus::start(BusKind::Firmata, [PIN])?;
        Ok(Self { bus, port, profile, excused: LEEWAY })
    }

    /// Moves it to a new pseudo-terminal. Unlike a real port, one stays locked by a killed process.
    pub fn plug_in(&mut self) -> Result<()> {
        let bus = SimulatedBus::start(BusKind::Firmata, [PIN])?;
        bus.lock().servos = self.bus.lock().servos.clone();
        fs::remove_file(&self.port).ok();
        symlink(bus.path(), &self.port)?;
        self.bus = bus;
        Ok(())
    }

    /// The station was killed with up to this much of the servo's travel not yet on disk.
    pub fn lose(&mut self, unsaved: Duration) {
        self.excused = self.excused.max(LEEWAY + DEGREES_A_SECOND * unsaved.as_secs_f64());
    }

    /// Makes a small move, which starts from where the station believes the servo to be.
    pub async fn check(&self, station: &Client) -> Result<()> {
        let body = json!({"BODY_PORT": self.port, "BODY_PROFILE": self.profile});
        configure(station, "?bot=arm", body).await?;
        let before = self.goal();
        eventually(async || self.play(station, json!({"degrees": 0.5, "relative": true})).await)
            .await?;
        eventually(async || {
            let state: Value = station.get("/api/bodylink/state?bot=arm").await?;
            let believed = state["parts"]["arm"]["degrees"].as_f64().unwrap_or(f64::NAN);
            let arrived = state["moving"] == false && (self.goal() - believed).abs() < 0.2;
            ensure!(arrived, "the servo did not go from {before}° to {believed}°");
            Ok(())
        })
        .await?;
        let leap = self.largest_leap();
        ensure!(leap <= self.excused, "the servo jumped by {leap:.1}°");
        Ok(())
    }

    /// Starts a move that outlasts the station.
    pub async fn swing(&self, station: &Client) -> Result<()> {
        self.play(station, json!({"degrees": -REACH.copysign(self.goal())})).await
    }

    pub fn largest_leap(&self) -> f64 {
        self.bus.lock().servos[&PIN].largest_leap
    }

    fn goal(&self) -> f64 {
        self.bus.lock().servos[&PIN].goal
    }

    async fn play(&self, station: &Client, mut step: Value) -> Result<()> {
        step["part"] = "arm".into();
        let play = json!({"steps": [step]});
        station.post::<Value>("/api/bodylink/play?bot=arm", &play).await.map(drop)
    }
}
