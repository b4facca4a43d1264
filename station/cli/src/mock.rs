use std::{
    io::{Write, stdout},
    path::Path,
    time::Duration,
};

use anyhow::{anyhow, ensure};
use bodylink::mock::Mock;
use lab::{MockPeer, read_mock_scenario, socket_url};
use runtime::{Clock, read_profile};
use serde_json::Value;
use vocabulary::BotId;

use crate::{Failure, assignment, bot_name, stop_signal, target::Target};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[arg(long, default_value = "orbit", value_parser = bot_name)]
    bot: BotId,
    /// The peer's id. By default, mock- and the profile's name.
    #[arg(long)]
    id: Option<String>,
    /// desk, rover, aircraft, or a TOML file. By default desk, or rover if there is a scenario.
    #[arg(long)]
    profile: Option<String>,
    /// clear, obstacle_50, stall, sensor_fail, or a TOML file.
    #[arg(long)]
    scenario: Option<String>,
    /// Telemetry reports a second.
    #[arg(long, default_value_t = 10.0)]
    hz: f64,
    /// Override a starting value or angle. Can be repeated.
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Connect to nothing, and print the telemetry as lines of JSON.
    #[arg(long)]
    standalone: bool,
    /// Simulate the profile's serial servos on a pseudo-terminal instead, and print its path.
    #[arg(long, conflicts_with_all = ["standalone", "scenario"])]
    serial: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let peer = args.peer().map_err(Failure::bad_input)?;
    let socket = socket_url(&args.target.url, "/ws/peer").map_err(Failure::bad_input)?;
    let _bus = args
        .serial
        .then(|| serial_bus(peer.mock.profile()))
        .transpose()
        .map_err(Failure::bad_input)?;
    Ok(runtime.block_on(async {
        tokio::select! {
            result = peer.connect(socket.as_str(), args.target.token.as_deref()), if !args.standalone && !args.serial => result,
            result = async { args.peer()?.standalone().await }, if args.standalone => result,
            () = stop_signal()? => Ok(()),
        }
    })?)
}

/// The mock that `station --mock` attaches to itself.
pub fn attached(profile: &str) -> anyhow::Result<MockPeer<impl FnMut(String) + use<>>> {
    <Args as clap::Parser>::parse_from(["mock", &format!("--profile={profile}")]).peer()
}

impl Args {
    fn peer(&self) -> anyhow::Result<MockPeer<impl FnMut(String) + use<>>> {
        ensure!((0.01..=1000.0).contains(&self.hz), "--hz must be from 0.01 to 1000");
        let name = self.profile.as_deref().unwrap_or(if self.scenario.is_some() {
            "rover"
        } else {
            "desk"
        });
        let profile = read_profile(name).map_err(|why| anyhow!(why))?;
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let hello =
            profile.hello(self.bot.clone(), self.id.clone().unwrap_or(format!("mock-{stem}")));
        hello.check().map_err(|why| anyhow!(why))?;

        let scenario =
            self.scenario.as_deref().map(read_mock_scenario).transpose()?.unwrap_or_default();
        let clock = Clock::system();
        let mut mock = Mock::new(profile, scenario, clock.now()).map_err(|why| anyhow!(why))?;
        for (key, text) in &self.set {
            let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()));
            mock.set(key, value).map_err(|why| anyhow!(why))?;
        }
        let (stamp, bare, id) = (clock.clone(), self.standalone, hello.id.clone());
        let log = move |line: String| {
            let time = stamp.local().strftime("%H:%M:%S%.3f");
            let line = if bare { line } else { format!("{time} {id} {line}") };
            // Nobody is reading any more, as after `| head`.
            if writeln!(stdout(), "{line}").is_err() && bare {
                std::process::exit(0);
            }
        };
        Ok(MockPeer { mock, hello, clock, period: Duration::from_secs_f64(self.hz.recip()), log })
    }
}

#[cfg(unix)]
fn serial_bus(
    profile: &bodylink::mock::MockProfile,
) -> anyhow::Result<bodylink::sim::SimulatedBus> {
    use anyhow::Context;
    let kind = profile.body.driver.context("--serial needs a profile that names a driver")?;
    let channels = profile.body.joints.values().filter_map(|joint| joint.channel);
    let bus = bodylink::sim::SimulatedBus::start(kind, channels)?;
    println!("{}", bus.path());
    Ok(bus)
}

#[cfg(not(unix))]
fn serial_bus(_: &bodylink::mock::MockProfile) -> anyhow::Result<()> {
    anyhow::bail!("--serial needs a pseudo-terminal, which this system lacks")
}
