//! Divides each turn's time into stages. The Studio's chart, the incident report, the health report
//! and the metrics all take their stages from here.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, VecDeque},
};

use brain::{Event, Fault, Kind, Timings, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{Time, TurnId, UtteranceId};

use super::Stage;

/// More than the utterances that can be queued behind a turn.
const MAX_UTTERANCE_COUNT: usize = 64;
/// The model's events do not say when its first sentence was complete.
const OVERLAP_LABEL: &str = "First sentence (LLM and TTS)";

/// Where one turn's time went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnLatency {
    /// In order of their starts. A draft makes the first ones overlap.
    pub spans: Vec<StageSpan>,
    /// What the wait consisted of, longest first.
    pub totals: Vec<StageTotal>,
    /// From the end of the speech to the first sound, or to the end of a turn that made none.
    pub wait_ms: u32,
    pub has_audio: bool,
    /// Whether the turn answers an utterance.
    pub has_speech: bool,
}

/// An interval, in milliseconds after the speech ended or a turn without speech began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageSpan {
    pub stage: Stage,
    /// For a tool, it has the tool's name.
    pub label: String,
    pub from_ms: u32,
    pub to_ms: u32,
}

/// The sum of the spans that have one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StageTotal {
    pub label: String,
    pub duration_ms: u32,
}

/// Computes each turn's [`TurnLatency`] from one bot's events, given in order.
#[derive(Default)]
pub(crate) struct LatencyTracker {
    turns: BTreeMap<TurnId, OpenTurn>,
    /// When each of the latest utterances ended.
    speech_ends: VecDeque<(UtteranceId, Time)>,
    last_queued_at: Option<Time>,
}

#[derive(Default)]
struct OpenTurn {
    has_speech: bool,
    speech_ended_at: Option<Time>,
    queued_at: Option<Time>,
    committed_at: Option<Time>,
    first_audio_at: Option<Time>,
    milestones: Vec<(Time, Milestone)>,
}

enum Milestone {
    Request,
    FirstToken,
    Answer,
    ToolCall(String),
    ToolResult,
    Failure,
}

impl LatencyTracker {
    /// Returns the turn's latency if `event` ends a turn.
    pub fn handle_event(&mut self, at: Time, event: &Event) -> Option<TurnLatency> {
        let milestone = match &event.kind {
            Kind::Request { .. } => Milestone::Request,
            Kind::FirstToken { .. } => Milestone::FirstToken,
            Kind::Answered { .. } => Milestone::Answer,
            Kind::ToolCall { name, .. } => Milestone::ToolCall(name.clone()),
            Kind::ToolResult { .. } => Milestone::ToolResult,
            Kind::Error { source: Fault::Llm | Fault::Watchdog, .. } => Milestone::Failure,
            Kind::TurnEnd(report) => {
                return Some(self.end_turn(event.turn_id.as_ref(), at, &report.timings));
            }
            _ => {
                self.record_context(at, event);
                return None;
            }
        };
        self.get_turn(event)?.milestones.push((at, milestone));
        None
    }

    /// Handles a `turn:end` of which only these fields were read.
    pub fn end_turn(&mut self, id: Option<&TurnId>, at: Time, timings: &Timings) -> TurnLatency {
        id.and_then(|id| self.turns.remove(id)).unwrap_or_default().finish(at, timings)
    }

    /// The turns that have begun and not ended, as they stand at `now`.
    pub fn finish_open_turns(self, now: Time) -> impl Iterator<Item = (TurnId, TurnLatency)> {
        self.turns.into_iter().filter_map(move |(id, turn)| {
            let committed_at = turn.committed_at?;
            let origin = turn.speech_ended_at.unwrap_or(committed_at);
            let timings = Timings {
                commit_ms: committed_at.since(origin),
                first_audio_ms: turn.first_audio_at.map(|at| at.since(origin)),
                total_ms: now.since(origin),
                ..Timings::default()
            };
            Some((id, turn.finish(now, &timings)))
        })
    }

    fn get_turn(&mut self, event: &Event) -> Option<&mut OpenTurn> {
        Some(self.turns.entry(event.turn_id.clone()?).or_default())
    }

    fn record_context(&mut self, at: Time, event: &Event) -> Option<()> {
        match &event.kind {
            Kind::Transcript { ended_at, .. } => {
                self.speech_ends.truncate(MAX_UTTERANCE_COUNT - 1);
                self.speech_ends.push_front((event.utterance_id.clone()?, *ended_at));
            }
            Kind::Verdict(judgement) if judgement.verdict == Verdict::Queued => {
                self.last_queued_at = Some(at);
            }
            Kind::Verdict(judgement) => {
                let mut ends = self.speech_ends.iter();
                let end = ends.find(|(id, _)| event.utterance_id.as_ref() == Some(id));
                let speech_ended_at = end.map(|(_, ended_at)| *ended_at);
                let is_drained = judgement.verdict == Verdict::Drained;
                let queued_at = self.last_queued_at.filter(|_| is_drained);
                let turn = self.get_turn(event)?;
                if judgement.verdict == Verdict::Merge {
                    *turn = OpenTurn { committed_at: Some(at), ..OpenTurn::default() };
                }
                (turn.has_speech, turn.speech_ended_at) = (true, speech_ended_at);
                turn.queued_at = queued_at;
            }
            Kind::TurnOpen { .. } => self.get_turn(event)?.committed_at = Some(at),
            Kind::PlaybackStart => self.get_turn(event)?.first_audio_at = Some(at),
            Kind::DraftDiscard => drop(self.turns.remove(event.turn_id.as_ref()?)),
            _ => {}
        }
        Some(())
    }
}

impl OpenTurn {
    fn finish(mut self, ended_at: Time, timings: &Timings) -> TurnLatency {
        let timings_origin = ended_at.before(timings.total_ms);
        // The timings of an acknowledgement count from its verdict, and not from the wake name.
        let origin = self.speech_ended_at.map_or(timings_origin, |at| at.min(timings_origin));
        let to_time = |ms: Option<u32>| ms.map(|ms| timings_origin.after(ms));
        if self.milestones.is_empty() {
            // Its earlier events are outside the range that was read.
            let request = to_time(timings.request_ms).map(|at| (at, Milestone::Request));
            let token = to_time(timings.first_token_ms).map(|at| (at, Milestone::FirstToken));
            self.milestones.extend(request.into_iter().chain(token));
        }
        let committed_at = timings_origin.after(timings.commit_ms);
        let wait_end = to_time(timings.first_audio_ms).unwrap_or(ended_at);
        let synthesized_at = to_time(timings.first_piece_ms).unwrap_or(wait_end);

        let mut spans = SpanList { origin, spans: Vec::new() };
        spans.push_stage(Stage::Verdict, origin, self.queued_at.unwrap_or(committed_at));
        if let Some(queued_at) = self.queued_at {
            spans.push_stage(Stage::Queue, queued_at, committed_at);
        }
        // What follows the last request, tool call or failure is the wait for the voice.
        let work_count = self.milestones.iter().rposition(|(_, it)| it.is_work());
        let (work, speech) = self.milestones.split_at(work_count.map_or(0, |last| last + 1));
        for (index, (from, milestone)) in work.iter().enumerate() {
            let next = self.milestones.get(index + 1);
            let to = next.map_or(ended_at, |(at, _)| *at);
            match milestone {
                Milestone::ToolCall(name) => {
                    spans.push(Stage::Tool, format!("Tool {name}"), *from, to)
                }
                Milestone::Failure if next.is_none() => {
                    spans.push_voice(None, *from, synthesized_at)
                }
                Milestone::Request | Milestone::FirstToken | Milestone::Failure => {
                    spans.push_stage(Stage::Model, *from, to);
                }
                Milestone::Answer | Milestone::ToolResult => {}
            }
        }
        match speech {
            [(from, Milestone::FirstToken), rest @ ..] => {
                let answered_at = rest.first().map_or(synthesized_at, |(at, _)| *at);
                spans.push_voice(Some(OVERLAP_LABEL), *from, answered_at.min(synthesized_at));
                spans.push_voice(None, answered_at, synthesized_at);
            }
            [] if work.is_empty() => spans.push_voice(None, committed_at, synthesized_at),
            _ => {}
        }
        let ready_at = synthesized_at.max(committed_at);
        if ready_at < wait_end {
            spans.push_stage(Stage::Hold, ready_at, wait_end);
        }

        let (mut spans, wait_ms) = (spans.spans, wait_end.since(origin));
        spans.sort_by_key(|span| span.from_ms);
        TurnLatency {
            totals: sum_spans(&spans, wait_ms),
            spans,
            wait_ms,
            has_audio: timings.first_audio_ms.is_some(),
            has_speech: self.has_speech,
        }
    }
}

impl Milestone {
    fn is_work(&self) -> bool {
        matches!(self, Self::Request | Self::ToolCall(_) | Self::Failure)
    }
}

struct SpanList {
    origin: Time,
    spans: Vec<StageSpan>,
}

impl SpanList {
    /// Extends the last span if it has this label and ends at `from`.
    fn push(&mut self, stage: Stage, label: String, from: Time, to: Time) {
        let (from_ms, to_ms) = (from.since(self.origin), to.max(from).since(self.origin));
        match self.spans.last_mut() {
            Some(last) if last.label == label && last.to_ms == from_ms => last.to_ms = to_ms,
            _ => self.spans.push(StageSpan { stage, label, from_ms, to_ms }),
        }
    }

    fn push_stage(&mut self, stage: Stage, from: Time, to: Time) {
        self.push(stage, stage.get_label().into(), from, to);
    }

    /// Adds nothing for an empty interval, as when an earlier step made the first piece.
    fn push_voice(&mut self, label: Option<&str>, from: Time, to: Time) {
        if from < to {
            self.push(Stage::Voice, label.unwrap_or(Stage::Voice.get_label()).into(), from, to);
        }
    }
}

/// Sums the parts of `spans` before `wait_ms` by label, longest first.
fn sum_spans(spans: &[StageSpan], wait_ms: u32) -> Vec<StageTotal> {
    let mut durations = BTreeMap::<&str, u32>::new();
    for span in spans {
        let total_ms = durations.entry(&span.label).or_default();
        *total_ms = total_ms.saturating_add(span.to_ms.min(wait_ms).saturating_sub(span.from_ms));
    }
    let totals = durations.into_iter().filter(|(_, duration_ms)| *duration_ms > 0);
    let mut totals = Vec::from_iter(
        totals.map(|(label, duration_ms)| StageTotal { label: label.into(), duration_ms }),
    );
    totals.sort_by_key(|total| Reverse(total.duration_ms));
    totals
}

impl TurnLatency {
    /// Returns `None` if the turn never reached `stage`, or asked no model, as an announcement
    /// does not.
    pub(super) fn get_duration_ms(&self, stage: Stage) -> Option<u32> {
        self.spans.iter().find(|span| span.stage == Stage::Model)?;
        if stage == Stage::FirstAudio {
            return self.has_audio.then_some(self.wait_ms);
        }
        let spans = self.spans.iter().filter(|span| span.stage == stage);
        spans.map(|span| span.to_ms - span.from_ms).reduce(u32::saturating_add)
    }
}

#[cfg(test)]
mod tests;
