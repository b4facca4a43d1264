use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a turn is waiting for. The serialized name is its key in the health report and its label
/// in the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LatencyStage)]
pub enum Stage {
    /// Transcription and endpointing, from the end of the speech to its verdict.
    Verdict,
    /// The turn before.
    Queue,
    /// The model, over all steps and retries, until its first spoken token.
    Model,
    Tool,
    /// The first piece of speech.
    Voice,
    /// A playback hold, or someone who is still talking.
    Hold,
    /// The whole wait. A draft overlaps the other stages, so it can be less than their sum.
    FirstAudio,
}

impl Stage {
    pub(super) const ALL: [Self; 7] = [
        Self::Verdict,
        Self::Queue,
        Self::Model,
        Self::Tool,
        Self::Voice,
        Self::Hold,
        Self::FirstAudio,
    ];

    pub(super) fn get_label(self) -> &'static str {
        match self {
            Self::Verdict => "Transcription (STT)",
            Self::Queue => "Queue",
            Self::Model => "Model (LLM)",
            Self::Tool => "Tools",
            Self::Voice => "Voice (TTS)",
            Self::Hold => "Playback hold",
            Self::FirstAudio => "Speech to first sound",
        }
    }
}
