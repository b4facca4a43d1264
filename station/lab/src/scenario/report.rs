//! How scenarios went: as text, JSON and JUnit.

use std::fmt;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;
use vocabulary::Time;

use super::run::Seen;

/// The text shows this much of the end of a trace.
const TRACE_LINES: usize = 40;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub scenarios: Vec<Outcome>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub name: String,
    pub file: String,
    pub runs: u32,
    pub failed_runs: u32,
    pub took_ms: u64,
    /// The first.
    pub failure: Option<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    /// Counted from 1.
    pub run: u32,
    pub line: u64,
    pub expected: String,
    pub actual: String,
    pub hint: Option<&'static str>,
    pub trace: Vec<String>,
}

pub(super) fn timeline(trace: &[Seen], began: Time) -> Vec<String> {
    let line = |Seen { at, event }: &Seen| {
        format!("{:8.3}  {}", f64::from(at.since(began)) / 1000.0, monitoring::describe(event))
    };
    trace.iter().map(line).collect()
}

impl Summary {
    pub(crate) fn add(&mut self, outcome: Outcome) {
        *if outcome.failure.is_some() { &mut self.failed } else { &mut self.passed } += 1;
        self.scenarios.push(outcome);
    }

    pub fn junit(&self) -> anyhow::Result<String> {
        let mut suite = TestSuite::new("scenarios");
        for outcome in &self.scenarios {
            let mut status = TestCaseStatus::success();
            if let Some(Failure { expected, actual, .. }) = &outcome.failure {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_message(format!("expected {expected}; actual: {actual}"));
                status.set_description(outcome.to_string());
            }
            let mut case = TestCase::new(&outcome.name, status);
            case.set_classname(&outcome.file);
            case.set_time(std::time::Duration::from_millis(outcome.took_ms));
            suite.add_test_case(case);
        }
        Ok(Report::new("station test").add_test_suite(suite).to_string()?)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, file, runs, failed_runs, took_ms, failure } = self;
        let Some(failure) = failure else {
            let runs = if *runs > 1 { format!("{runs} runs, ") } else { String::new() };
            return write!(f, "PASS {name} ({runs}{took_ms} ms)");
        };
        write!(f, "FAIL {name}, at {file}:{}", failure.line)?;
        if *runs > 1 {
            write!(f, ", in {failed_runs} of {runs} runs, first in run {}", failure.run)?;
        }
        write!(f, "\n{failure}")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "  expected: {}\n  actual:   {}", self.expected, self.actual)?;
        if let Some(hint) = self.hint {
            write!(f, "\n  note:     {hint}")?;
        }
        let hidden = self.trace.len().saturating_sub(TRACE_LINES);
        match hidden {
            _ if self.trace.is_empty() => {}
            0 => write!(f, "\n  trace, in seconds:")?,
            _ => write!(f, "\n  trace, in seconds, after {hidden} earlier events:")?,
        }
        self.trace[hidden..].iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
