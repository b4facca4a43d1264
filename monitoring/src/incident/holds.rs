use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What an export has in it, for whoever is about to share it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = IncidentHolds)]
pub struct Holds {
    /// Speech that the bot did not act on, as text or audio.
    pub overheard_speech: bool,
    pub redacted: bool,
    pub clips: usize,
    /// Clips that did not fit.
    pub clips_left_out: usize,
    /// Calls of the brain, for replay.
    pub steps: usize,
    /// Those that were redacted, or that another version recorded and this one cannot start from.
    pub steps_left_out: usize,
    /// Turns from before the range, which replay needs because the model was shown them.
    pub earlier_turns: usize,
    /// Whether part of the range cannot be replayed, because something in it was erased.
    #[serde(default)]
    pub erased: bool,
    /// All of this, in words.
    pub summary: String,
}

impl Holds {
    pub(super) fn summarized(self) -> Self {
        let overheard = match (self.redacted, self.overheard_speech) {
            (true, _) => "It is redacted: overheard speech and all audio are left out.",
            (_, true) => "It contains overheard speech, which redact=true leaves out.",
            (_, false) => "It contains no overheard speech.",
        };
        let counts = [
            ("Audio clips", self.clips),
            ("Clips left out for their size", self.clips_left_out),
            ("Steps to replay", self.steps),
            ("Steps left out (redacted, or recorded by another version)", self.steps_left_out),
            ("Turns from before the range, in the model's prompts", self.earlier_turns),
        ];
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        let counts = String::from_iter(counts.map(|(what, count)| format!(" {what}: {count}.")));
        let erased = if self.erased {
            " Something was erased, so part of the range cannot be replayed."
        } else {
            ""
        };
        let summary = format!(
            "This export holds what was said to and by the bot. {overheard}{counts}{erased}"
        );
        Self { summary, ..self }
    }
}
