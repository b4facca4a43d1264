//! What a verdict's gate measures, and the setting that changes it.

use brain::Judgement;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct GateDescription {
    /// The key of the setting that moves the threshold. Null for a fixed rule.
    pub setting: Option<String>,
    /// What the verdict's `value` is.
    pub quantity: &'static str,
    /// Of `value` and `threshold`. Empty for a score from 0 to 1, or a count.
    pub unit: &'static str,
}

/// The recorded `gate` cannot change, because a replay compares it, so this adds what it omits.
pub fn describe_gate(Judgement { why, check, .. }: &Judgement) -> GateDescription {
    let gate = check.gate.as_str();
    let setting = match gate {
        // The reason ends with what opened the window.
        "window" if check.value.is_none() => Some("WAKE_NAME"),
        "window" if why.ends_with("(follow-up)") || why.ends_with("(turn)") => {
            Some("CONV_FOLLOWUP_MS")
        }
        "window" if why.ends_with("(face)") => Some("CONV_FACE_ARRIVAL"),
        "window" => Some("CONV_LISTEN_MS"),
        "merges" => Some("brainThinkingMerge"),
        _ => gate.contains(char::is_uppercase).then_some(gate),
    };
    let (quantity, unit) = match gate {
        "window" => ("Time since the window opened", "ms"),
        "words" => ("Words", ""),
        "merges" => ("Earlier merges", ""),
        "queue" => ("Queued utterances", ""),
        "CONV_MAX_CHAIN" => ("Follow-up turns in a row", ""),
        "CONV_STALE_MS" => ("Time in the queue", "ms"),
        "STT_MIN_UTTERANCE_MS" => ("Voiced time", "ms"),
        "STT_MIN_VOICED_PCT" | "STT_MIN_VOICED_PCT_IDLE" => ("Voiced share", "%"),
        "STT_ECHO_MATCH_PCT" => ("Words that match the reply", "%"),
        _ if gate.ends_with("_CONFIDENCE") => ("Confidence", ""),
        _ if gate.ends_with("_SCORE") => ("Score", ""),
        _ => ("Value", ""),
    };
    GateDescription { setting: setting.map(String::from), quantity, unit }
}
