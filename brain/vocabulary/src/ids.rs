use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

macro_rules! text_id {
    ($(#[$meta:meta])* $name:ident) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        $(#[$meta])*
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// A robot's name: 1 to 64 of `a-z 0-9 _ -`. Capitals are folded to lower case.
    #[serde(try_from = "String")]
    #[schema(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    BotId
}

text_id! {
    /// One stretch of speech: `mic:<start>`, or `debug:<time>` if it was injected.
    UtteranceId
}

text_id! {
    /// One answer, from the speech that caused it to the end of its playback.
    TurnId
}

text_id! {
    /// A run of turns that share one history.
    SessionId
}

/// One request to a model or a tool. Its results echo it, so late ones can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId(pub u64);

/// One speakable piece of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PieceId(pub u64);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a bot name: use 1 to 64 of a-z, 0-9, _ and -")]
pub struct BadBotName(String);

impl TryFrom<String> for BotId {
    type Error = BadBotName;

    fn try_from(name: String) -> Result<Self, BadBotName> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if (1..=64).contains(&name.len()) && name.chars().all(allowed) {
            Ok(Self(name.to_ascii_lowercase()))
        } else {
            Err(BadBotName(name.chars().take(80).collect()))
        }
    }
}

/// The bot that exists from the start.
impl Default for BotId {
    fn default() -> Self {
        Self("orbit".into())
    }
}

const TEST_BOT_PREFIX: &str = "test-";

impl BotId {
    /// The name of a temporary bot that a test run creates.
    pub fn for_test(serial: u32) -> Self {
        Self(format!("{TEST_BOT_PREFIX}{serial:08x}"))
    }

    /// Whether the name has the form that [`Self::for_test`] gives.
    pub fn is_for_test(&self) -> bool {
        let serial = self.0.strip_prefix(TEST_BOT_PREFIX).unwrap_or_default();
        u32::from_str_radix(serial, 16).is_ok_and(|serial| *self == Self::for_test(serial))
    }
}

impl UtteranceId {
    pub fn microphone(serial: i64) -> Self {
        Self(format!("mic:{serial}"))
    }

    pub fn injected(serial: i64) -> Self {
        Self(format!("debug:{serial}"))
    }
}

impl TurnId {
    pub fn new(boot: crate::Time, serial: u64) -> Self {
        Self(format!("turn:{}-{serial}", boot.0))
    }
}

impl SessionId {
    pub fn new(boot: crate::Time, serial: u64) -> Self {
        Self(format!("session:{}-{serial}", boot.0))
    }
}
