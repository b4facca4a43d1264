//! What commands write to standard output.

use std::{
    fmt::Display,
    io::{Write, stdout},
};

use serde::Serialize;

/// Unlike `println!`, it does not panic on a full disk, or when the reader has gone after `| head`.
pub fn print(line: impl Display) {
    writeln!(stdout(), "{line}").ok();
}

pub fn print_unless(silent: bool, line: impl Display) {
    if !silent {
        print(line);
    }
}

/// A report for people, or with `--json` for programs.
pub fn rendered(report: &(impl Display + Serialize), json: bool) -> serde_json::Result<String> {
    if json {
        serde_json::to_string_pretty(report)
    } else {
        Ok(report.to_string().trim_end().into())
    }
}
