use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::Time;

/// Who may move the body, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Holder {
    Idle,
    Brain,
    Console,
    Estop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lease {
    pub holder: Holder,
    /// `None` for the emergency stop, which lasts until it is released.
    pub until: Option<Time>,
}

impl Holder {
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Brain => "brain",
            Self::Console => "console",
            Self::Estop => "estop",
        }
    }

    /// How long it keeps the body after its last move, so that a weaker holder does not undo a
    /// pose at once, or cut in between two nudges of a slider.
    pub(crate) fn linger_ms(self) -> u32 {
        if self == Self::Idle { 0 } else { 2000 }
    }
}
