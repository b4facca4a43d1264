use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Station time, in epoch milliseconds: the wall clock at start-up plus the monotonic time since.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
pub struct Time(pub i64);

impl Time {
    pub fn after(self, ms: u32) -> Self {
        Self(self.0.saturating_add(ms.into()))
    }

    pub fn before(self, ms: u32) -> Self {
        Self(self.0.saturating_sub(ms.into()))
    }

    /// Milliseconds since `earlier`; zero if that is in fact later.
    pub fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0).clamp(0, u32::MAX.into()) as u32
    }
}

/// A stretch of time that includes its start and excludes its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    pub const ALWAYS: Self = Self { start: Time(i64::MIN), end: Time(i64::MAX) };

    pub fn at(time: Time) -> Self {
        Self { start: time, end: time }
    }

    /// Whether it overlaps or meets any of the others.
    pub fn touches(self, others: &[Self]) -> bool {
        others.iter().any(|other| self.start <= other.end && other.start <= self.end)
    }

    pub fn millis(self) -> u32 {
        self.end.since(self.start)
    }

    pub fn contains(self, at: Time) -> bool {
        self.start <= at && at < self.end
    }
}
