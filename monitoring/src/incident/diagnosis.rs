use std::collections::BTreeMap;

use brain::Kind;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Recorded,
    describe::{GateDescription, describe_gate},
    health::{LatencyTracker, TurnLatency},
};

/// What is derived from a run of events, for a client that displays them.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Diagnosis {
    /// By `turnId`. A turn that has not ended is measured to the last event.
    pub latencies: BTreeMap<String, TurnLatency>,
    /// By the `seq` of each verdict.
    pub gates: BTreeMap<String, GateDescription>,
}

impl Diagnosis {
    pub fn from_events(events: &[Recorded]) -> Self {
        let (mut diagnosis, mut tracker) = (Self::default(), LatencyTracker::default());
        for Recorded { seq, at, event, .. } in events {
            if let Kind::Verdict(judgement) = &event.kind {
                diagnosis.gates.insert(seq.to_string(), describe_gate(judgement));
            }
            let turn_id = event.turn_id.as_ref().map(ToString::to_string);
            diagnosis.latencies.extend(turn_id.zip(tracker.handle_event(*at, event)));
        }
        let now = events.last().map(|last| last.at).unwrap_or_default();
        let open_turns = tracker.finish_open_turns(now);
        diagnosis.latencies.extend(open_turns.map(|(id, latency)| (id.to_string(), latency)));
        diagnosis
    }
}
