use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Serialize)]
pub struct Finding {
    pub check: String,
    pub status: Status,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    /// A station would run, but not as well as it could.
    Warn,
    Fail,
}

impl Finding {
    pub fn pass(check: &str, detail: impl Display) -> Self {
        Self { check: check.into(), status: Status::Pass, detail: detail.to_string(), remedy: None }
    }

    pub fn warn(check: &str, detail: impl Display, remedy: impl Display) -> Self {
        Self { status: Status::Warn, ..Self::fail(check, detail, remedy) }
    }

    pub fn fail(check: &str, detail: impl Display, remedy: impl Display) -> Self {
        Self { status: Status::Fail, remedy: Some(remedy.to_string()), ..Self::pass(check, detail) }
    }

    /// From an engine's message, which has its remedy after a semicolon if it knows of one.
    pub fn explained(check: &str, message: impl Display, otherwise: &str) -> Self {
        let message = message.to_string();
        let (detail, remedy) = message.rsplit_once("; ").unwrap_or((&message, otherwise));
        Self::fail(check, detail, remedy)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { check, status, detail, remedy } = self;
        // A peer's or a server's words must not steer the terminal.
        let detail = detail.replace(char::is_control, " ");
        write!(f, "{}  {check}: {detail}", format!("{status:?}").to_uppercase())?;
        remedy.iter().try_for_each(|remedy| write!(f, "\n      remedy: {remedy}"))
    }
}
