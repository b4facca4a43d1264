//! What a reader should look at first.

use std::collections::{BTreeMap, HashMap};

use brain::{Event, Kind, Mode, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::{Span, Time, TurnId, UtteranceId};

use super::{
    About, Diagnosis,
    echo::{EchoDetector, Speech},
    wake_name::explain_missed_name,
};
use crate::{Recorded, describe, describe::inert, health::TurnLatency};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Anomaly {
    pub at: Time,
    /// The same for all anomalies of a kind.
    pub title: String,
    pub detail: String,
    pub utterance_id: Option<UtteranceId>,
    pub turn_id: Option<TurnId>,
}

struct Watch<'a> {
    about: &'a About,
    slow_ms: u32,
    spoken: HashMap<&'a UtteranceId, Speech>,
    echo: EchoDetector<'a>,
    /// By turn id, until the turn's wait has been judged.
    latencies: BTreeMap<String, TurnLatency>,
    /// Whether somebody has opened a window, and no voice has been detected since.
    unheard: bool,
}

pub(super) fn among(events: &[Recorded], about: &About, slow_ms: u32) -> Vec<Anomaly> {
    let (spoken, echo, unheard) = Default::default();
    let latencies = Diagnosis::from_events(events).latencies;
    let mut watch = Watch { about, slow_ms, spoken, echo, latencies, unheard };
    let found = events.iter().filter_map(|Recorded { at, event, .. }| {
        let found = watch.slow(event).or_else(|| watch.echo(event));
        let found =
            found.or_else(|| Some((watch.trouble(event)?, watch.explain_event(*at, event))));
        watch.remember(*at, event);
        let (title, detail) = found?;
        let (utterance_id, turn_id) = (event.utterance_id.clone(), event.turn_id.clone());
        Some(Anomaly {
            at: *at,
            title: title.into(),
            detail: inert(&detail),
            utterance_id,
            turn_id,
        })
    });
    found.collect()
}

impl<'a> Watch<'a> {
    fn remember(&mut self, at: Time, event: &'a Event) {
        self.echo.handle_event(at, event);
        match event.kind {
            Kind::Onset { .. } => self.unheard = false,
            Kind::Transcript {
                started_at: start, ended_at: end, confidence, voiced_ms, ..
            } => {
                self.unheard = false;
                let speech = Speech {
                    span: Span { start, end },
                    confidence,
                    has_audio: voiced_ms.is_some(),
                };
                self.spoken.extend(event.utterance_id.as_ref().map(|id| (id, speech)));
            }
            Kind::Mode { mode, .. } => self.unheard = mode == Mode::Listening,
            _ => {}
        }
    }

    /// The event's line. For unaddressed speech, the verdict names only the window, so the wake
    /// name comes first.
    fn explain_event(&self, at: Time, event: &Event) -> String {
        match &event.kind {
            Kind::Verdict(judgement) if judgement.verdict == Verdict::NotAddressed => {
                let text = event.text.as_deref().unwrap_or_default();
                let missed_name = explain_missed_name(text, &self.about.get_wake_name(at));
                format!("{missed_name}, and no window was open: {}", describe(event))
            }
            _ => describe(event),
        }
    }

    fn trouble(&self, event: &Event) -> Option<&'static str> {
        Some(match &event.kind {
            Kind::Verdict(judgement) => match judgement.verdict {
                Verdict::NotAddressed
                | Verdict::Quiet
                | Verdict::Garbage
                | Verdict::LowConfidence
                | Verdict::Stale => "Speech was ignored",
                Verdict::TooShort | Verdict::Unvoiced => "A sound was dropped untranscribed",
                Verdict::SelfEcho => "The bot heard its own voice, and dropped it",
                _ => return None,
            },
            Kind::Mode { mode: Mode::Idle, reason }
                if self.unheard && reason.ends_with("ran out") =>
            {
                "The bot listened, and detected no voice"
            }
            Kind::BargeResume { .. } if self.echo.silenced_at.is_some() => {
                "A reply fell silent for a false alarm"
            }
            Kind::Error { .. } => "Something failed",
            Kind::Fallback { .. } => "An engine failed, and another took over",
            Kind::MicSilent => "The microphone went silent",
            Kind::PeerLost | Kind::PeerGone { .. } => "A peer was lost",
            Kind::BodyFault { .. } | Kind::BodySensor { failed: Some(_), .. } => {
                "The body had a fault"
            }
            Kind::Erased => "Some of the past was erased",
            Kind::Unreadable { .. } => "A stored event cannot be read",
            Kind::JournalGap => "Events before this were lost",
            _ => return None,
        })
    }

    fn echo(&self, event: &Event) -> Option<(&'static str, String)> {
        self.echo.detect_echo(event, *self.spoken.get(event.utterance_id.as_ref()?)?)
    }

    /// Judges a turn's wait at the event that ends it.
    fn slow(&mut self, event: &Event) -> Option<(&'static str, String)> {
        let ends_wait = matches!(event.kind, Kind::PlaybackStart | Kind::TurnEnd(_));
        let turn_id = event.turn_id.as_ref().filter(|_| ends_wait)?;
        let TurnLatency { totals, wait_ms, has_speech, .. } =
            self.latencies.remove(turn_id.as_str())?;
        (has_speech && wait_ms > self.slow_ms).then(|| {
            let totals = totals.iter().map(|it| format!("{} {} ms", it.label, it.duration_ms));
            let totals = Vec::from_iter(totals).join("; ");
            (
                "A reply was slow",
                format!("no sound for {wait_ms} ms after the speech ended: {totals}"),
            )
        })
    }
}
