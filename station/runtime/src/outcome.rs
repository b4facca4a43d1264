//! What came of an injection, read from the same events that the timeline shows.

use brain::{Event, Judgement, Kind, Report, Verdict};
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{Time, TurnId, UtteranceId};

/// Gathers the events about the utterances and turns that it was told to expect.
#[derive(Debug, Default)]
pub struct Outcome {
    pub heard: Vec<Heard>,
    pub planned: Option<PlannedTurn>,
    /// Utterances that have no verdict yet.
    pub(crate) expected: Vec<UtteranceId>,
    /// The latest transcript, whose verdict is the next event.
    transcript: Option<(Time, Time, f32)>,
}

/// An utterance, and what became of it.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Heard {
    pub utterance_id: UtteranceId,
    pub text: String,
    pub confidence: f32,
    pub started_at: Time,
    pub ended_at: Time,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// What became of queued speech, if that was waited for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_verdict: Option<Verdict>,
    pub turn_id: Option<TurnId>,
    /// How its turn went, if that was waited for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<Report>,
}

/// A thought or an announcement.
#[derive(Clone, Debug)]
pub struct PlannedTurn {
    pub id: TurnId,
    pub report: Option<Report>,
}

impl Outcome {
    pub(crate) fn absorb(&mut self, event: &Event) {
        let Event { utterance_id, turn_id, text, kind, .. } = event;
        match (kind, utterance_id) {
            (&Kind::Transcript { started_at, ended_at, confidence, .. }, _) => {
                self.transcript = Some((started_at, ended_at, confidence));
            }
            (Kind::Verdict(judgement), Some(id)) if self.expected.contains(id) => {
                self.expected.retain(|other| other != id);
                let (started_at, ended_at, confidence) = self.transcript.unwrap_or_default();
                self.heard.push(Heard {
                    utterance_id: id.clone(),
                    text: text.clone().unwrap_or_default(),
                    confidence,
                    started_at,
                    ended_at,
                    judgement: judgement.clone(),
                    final_verdict: None,
                    turn_id: turn_id.clone(),
                    turn: None,
                });
            }
            (Kind::Verdict(judgement), Some(id)) => {
                for queued in self.heard.iter_mut().filter(|heard| heard.utterance_id == *id) {
                    queued.final_verdict = Some(judgement.verdict);
                    queued.turn_id = turn_id.clone();
                }
            }
            (Kind::TurnEnd(report), _) => {
                for heard in self.heard.iter_mut().filter(|heard| heard.turn_id == *turn_id) {
                    heard.turn = Some(report.clone());
                }
                if let Some(plan) =
                    self.planned.as_mut().filter(|p| Some(&p.id) == turn_id.as_ref())
                {
                    plan.report = Some(report.clone());
                }
            }
            _ => {}
        }
    }

    pub(crate) fn is_judged(&self) -> bool {
        self.expected.is_empty()
    }

    /// Whether every turn that it led to has ended.
    pub(crate) fn is_settled(&self) -> bool {
        let settled = |heard: &Heard| match heard.turn_id {
            Some(_) => heard.turn.is_some(),
            None => heard.judgement.verdict != Verdict::Queued || heard.final_verdict.is_some(),
        };
        self.is_judged()
            && self.heard.iter().all(settled)
            && self.planned.as_ref().is_none_or(|plan| plan.report.is_some())
    }
}
