use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

fn build_event(name: &str) -> Value {
    let verdict = |verdict| json!({"kind": "verdict", "verdict": verdict, "why": "", "gate": ""});
    match name {
        "request" => json!({"kind": "request", "step": 1, "attempt": 1}),
        "token" => json!({"kind": "firstToken", "step": 1}),
        "answer" => json!({"kind": "answered", "step": 1}),
        "call" => json!({"kind": "toolCall", "name": "weather", "arguments": {}}),
        "result" => json!({"kind": "toolResult", "name": "weather"}),
        "error" => json!({"kind": "error", "source": "llm", "message": ""}),
        other => verdict(other),
    }
}

/// The speech ends at time 0, and the turn at `timings.total_ms`.
fn track_turn(events: &[(i64, &str)], timings: &Timings) -> TurnLatency {
    let end = json!({"kind": "turnEnd", "state": "done", "why": "", "reply": "", "heard": "",
        "tools": [], "timings": timings});
    let events = events.iter().map(|(at, name)| (*at, build_event(name)));
    let mut tracker = LatencyTracker::default();
    let mut events = events.chain([(timings.total_ms.into(), end)]);
    let latency = events.find_map(|(at, mut event)| {
        event["turnId"] = json!("turn:1");
        tracker.handle_event(Time(at), &serde_json::from_value(event).unwrap())
    });
    latency.unwrap()
}

#[test]
fn the_slowest_stage_is_the_one_that_was_slow() {
    let tool = [(400, "request"), (500, "token"), (600, "answer"), (600, "call")];
    let after_tool = [(7600, "result"), (7600, "request"), (7700, "token"), (7750, "answer")];
    for (events, [commit_ms, first_piece_ms, first_audio_ms], expected) in [
        (&[tool, after_tool].concat()[..], [400, 7800, 7800], ("Tool weather", 7000)),
        (&[(0, "request"), (20_000, "error")], [0, 20_100, 20_100], ("Model (LLM)", 20_000)),
        (
            &[(0, "request"), (50, "token"), (20_000, "error")],
            [0, 20_100, 20_100],
            ("Model (LLM)", 20_000),
        ),
        (
            &[(0, "request"), (10, "error"), (3000, "request"), (3100, "token")],
            [0, 3200, 3200],
            ("Model (LLM)", 3100),
        ),
        (&[(5000, "request"), (5100, "token")], [5000, 5200, 5200], ("Transcription (STT)", 5000)),
        (&[(0, "request"), (50, "token"), (100, "answer")], [0, 4100, 4100], ("Voice (TTS)", 4000)),
        (
            &[(0, "request"), (50, "token"), (9000, "answer")],
            [0, 3050, 3050],
            (OVERLAP_LABEL, 3000),
        ),
        (&[(0, "request"), (50, "token")], [400, 100, 6400], ("Playback hold", 6000)),
        (
            &[(400, "queue:busy"), (8400, "drain:ran"), (8400, "request"), (8500, "token")],
            [8400, 8600, 8600],
            ("Queue", 8000),
        ),
        (&[], [0, 900, 900], ("Voice (TTS)", 900)),
    ] {
        let (first_piece_ms, first_audio_ms) = (Some(first_piece_ms), Some(first_audio_ms));
        let timings = Timings {
            commit_ms,
            first_piece_ms,
            first_audio_ms,
            total_ms: 30_000,
            ..Default::default()
        };
        let slowest = track_turn(events, &timings).totals.remove(0);
        assert_eq!((&slowest.label[..], slowest.duration_ms), expected, "{events:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn spans_are_ordered_and_within_the_turn(
        mut events in vec((0..1000_i64, select(&[
            "request", "token", "answer", "call", "result", "error", "queue:busy", "drain:ran",
            "merge:supersede",
        ][..])), 0..12),
        commit_ms in 0..1000_u32,
        first_piece_ms in option::of(0..1000_u32),
        first_audio_ms in option::of(0..1000_u32),
    ) {
        events.sort();
        let timings =
            Timings { commit_ms, first_piece_ms, first_audio_ms, total_ms: 1000, ..Default::default() };
        let TurnLatency { spans, totals, wait_ms, .. } = track_turn(&events, &timings);
        prop_assert!(spans.is_sorted_by_key(|span| span.from_ms));
        prop_assert!(spans.iter().all(|span| span.from_ms <= span.to_ms && span.to_ms <= 1000));
        prop_assert!(totals.iter().all(|total| total.duration_ms <= wait_ms));
    }
}
