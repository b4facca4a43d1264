//! The `station` command.

mod backup;
mod bench;
mod check;
mod data_dir;
mod doctor;
mod eval;
mod generate;
mod lan;
mod mcp;
mod mock;
mod models;
mod output;
mod replay;
mod report;
mod scenario;
mod serve;
mod signal;
mod smoke;
#[cfg(unix)]
mod soak;
mod stt;
mod sweep;
mod target;
mod test;
mod token;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::{Generator, Shell};
use tracing_subscriber::EnvFilter;
use vocabulary::{BadBotName, BotId};

use crate::signal::stop_signal;

/// These libraries report on every odd file and packet, which is the caller's to hear about.
const LOG_FILTER: &str = "info,symphonia=off,rtc=off,webrtc=off,rmcp=off";

/// A self-hosted server for talking robots.
#[derive(Parser)]
#[command(name = "station", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run the station. This is the default.
    Serve(serve::Args),
    /// Check that everything a station needs is in order.
    Doctor(doctor::Args),
    /// Try a spoken turn, a barge-in and a move against a running station.
    Smoke(smoke::Args),
    /// Report on a running station's health.
    Report(report::Args),
    /// Run incidents again, and show the first decision that differs.
    Replay(replay::Args),
    /// Check a pattern over traces, bundles or the live journal.
    Check(check::Args),
    /// Run scenarios.
    Test(test::Args),
    /// Turn an incident into a scenario, or print the JSON Schema of scenarios.
    Scenario(scenario::Args),
    /// Write scenarios by exploring the conversation rules.
    Generate(generate::Args),
    /// Measure hearing over folders of labelled recordings.
    Eval(eval::Args),
    /// Try ranges of settings on recordings.
    Sweep(sweep::Args),
    /// Time each feature, on a station of its own.
    Bench(bench::Args),
    /// Crash, reconnect to and talk to a station of its own, and check that nothing is lost or leaks.
    #[cfg(unix)]
    Soak(soak::Args),
    /// Simulate a device.
    Mock(Box<mock::Args>),
    /// Serve the debug levers to a coding agent, over MCP on standard input and output.
    Mcp(mcp::Args),
    /// Serve the speech recogniser alone.
    Stt(stt::Args),
    /// Print a token for a remote caller.
    Token(token::Args),
    /// Fetch every model that the settings use, for running with no network.
    Models(models::Args),
    /// Copy the data folder, even while a station runs in it.
    Backup(backup::Args),
    /// Print a script that completes these commands in a shell.
    Completions { shell: Shell },
}

struct Failure {
    error: anyhow::Error,
    code: u8,
}

impl Failure {
    fn bad_input(error: impl Into<anyhow::Error>) -> Self {
        Self { error: error.into(), code: 2 }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { error: error.into(), code: 1 }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(cli.serve));
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| LOG_FILTER.into());
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        // A log on a full disk would be reported with `eprintln!`, which panics.
        .log_internal_errors(false)
        .with_target(false);
    let json_logs = matches!(&command, Command::Serve(args) if args.json_logs);
    if json_logs {
        log.json().init()
    } else {
        log.init()
    }
    let result = match command {
        Command::Serve(args) => serve::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Bench(args) => bench::run(args),
        #[cfg(unix)]
        Command::Soak(args) => soak::run(args),
        Command::Mock(args) => mock::run(*args),
        Command::Check(args) => check::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Report(args) => report::run(args),
        Command::Scenario(args) => scenario::run(args),
        Command::Smoke(args) => smoke::run(args),
        Command::Stt(args) => stt::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Test(args) => test::run(args),
        Command::Token(args) => token::run(args),
        Command::Models(args) => models::run(args),
        Command::Backup(args) => backup::run(args),
        Command::Completions { shell } => {
            let written = shell.try_generate(&built_command(), &mut io::stdout());
            written.map_err(Failure::from)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { error, code }) => {
            match json_logs {
                true => tracing::error!("{error:#}"),
                false => drop(writeln!(io::stderr(), "error: {error:#}")),
            }
            code.into()
        }
    }
}

fn built_command() -> clap::Command {
    let mut command = Cli::command().bin_name("station");
    command.build();
    command
}

/// The environment, without the variables that are not Unicode and so cannot be settings.
fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn bot_name(name: &str) -> Result<BotId, BadBotName> {
    name.to_string().try_into()
}
