use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What became of an utterance, in the order that the gates apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub enum Verdict {
    #[serde(rename = "skip:too-short")]
    TooShort,
    #[serde(rename = "skip:unvoiced")]
    Unvoiced,
    #[serde(rename = "skip:stt-timeout")]
    SttTimeout,
    #[serde(rename = "skip:self-echo")]
    SelfEcho,
    #[serde(rename = "stop:dismiss")]
    Dismiss,
    #[serde(rename = "stop:pause")]
    Pause,
    #[serde(rename = "skip:recording")]
    Recording,
    #[serde(rename = "skip:quiet")]
    Quiet,
    #[serde(rename = "skip:garbage")]
    Garbage,
    #[serde(rename = "skip:low-confidence")]
    LowConfidence,
    #[serde(rename = "skip:no-words")]
    NoWords,
    #[serde(rename = "skip:backchannel")]
    Backchannel,
    #[serde(rename = "skip:not-addressed")]
    NotAddressed,
    #[serde(rename = "merge:supersede")]
    Merge,
    /// Provisional: one of `drain:ran`, `skip:stale` and `skip:dismissed` follows.
    #[serde(rename = "queue:busy")]
    Queued,
    #[serde(rename = "wake")]
    Wake,
    #[serde(rename = "turn:start")]
    Start,
    #[serde(rename = "drain:ran")]
    Drained,
    #[serde(rename = "skip:stale")]
    Stale,
    #[serde(rename = "skip:dismissed")]
    Dismissed,
}

impl Verdict {
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Dismiss | Self::Pause)
    }

    /// Whether the speech got through every gate, and is owed an answer.
    pub fn is_admitted(self) -> bool {
        matches!(self, Self::Merge | Self::Queued | Self::Wake | Self::Start | Self::Drained)
    }

    pub(crate) fn because(self, gate: &str, why: impl Into<String>) -> Judgement {
        let check = Check { gate: gate.into(), value: None, threshold: None };
        Judgement { verdict: self, why: why.into(), check }
    }
}

/// A verdict and its grounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    pub why: String,
    #[serde(flatten)]
    pub check: Check,
}

/// The gate that decided, and what it compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Check {
    /// The key of the setting that decided, or the name of a rule that has none.
    pub gate: String,
    /// Null when the gate is a yes-or-no question.
    pub value: Option<f64>,
    pub threshold: Option<f64>,
}

impl Judgement {
    pub(crate) fn measured(mut self, value: impl Into<f64>, threshold: impl Into<f64>) -> Self {
        self.check.value = Some((value.into() * 1000.0).round() / 1000.0);
        self.check.threshold = Some(threshold.into());
        self
    }
}
