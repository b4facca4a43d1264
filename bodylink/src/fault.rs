use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a body has stopped and holds until it is told to recover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = BodyFault)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Stall,
    Overheat,
    Link,
    /// A latching guard tripped.
    Guard,
    /// Anything else that the hardware reports.
    #[default]
    Device,
}

impl FaultKind {
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { kind: self, message: message.into() }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stall => "stall",
            Self::Overheat => "overheat",
            Self::Link => "link",
            Self::Guard => "guard",
            Self::Device => "device",
        }
    }
}
