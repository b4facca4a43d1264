//! What enters the ring: speech and sounds from real audio, the body's motion, and injections.

use brain::{Act, Event, Kind, Verdict, Via};
use memory::Snapshot;
use vocabulary::{Quote, QuoteKind, Span};

use super::memory_event;
use crate::{Bot, Error, bot::task::Task};

/// A slider sends many moves a second, which would push all else out of the ring.
const MOTION_APART_MS: u32 = 10_000;
const INJECTED: &str = "debug-api";

impl Bot {
    /// Puts speech into the ring, as the recogniser does. The brain never hears of it.
    pub async fn overhear(
        &self,
        text: String,
        who: Option<String>,
        addressed: bool,
    ) -> Result<Snapshot, Error> {
        let quote = Quote::new(QuoteKind::Speech, text, Span::at(self.shared.clock.now()));
        let quote = Quote { who, overheard: !addressed, ..quote };
        let (via, utterance_id) = (Some(INJECTED.into()), Some(self.shared.injection_id()));
        let snapshot = Snapshot { quote, via, utterance_id };
        self.add_to_ring(snapshot.clone(), Some(Via::DebugApi)).await?;
        Ok(snapshot)
    }

    /// For a snapshot that the timeline would not otherwise show.
    pub(super) async fn add_to_ring(
        &self,
        snapshot: Snapshot,
        via: Option<Via>,
    ) -> Result<(), Error> {
        let event = memory_event(Act::Snapshot, vec![snapshot.quote.clone()]);
        let event = Event { via, utterance_id: snapshot.utterance_id.clone(), ..event };
        self.shared.memory.store.add_snapshot(self.id.clone(), snapshot).await?;
        self.visit(|task| {
            task.note(event);
            task.plan_summary();
        })
        .await
    }
}

impl Task {
    /// Takes each of the bot's events.
    pub fn notice(&mut self, event: &Event) {
        match &event.kind {
            Kind::Transcript { voiced_ms: Some(_), .. } => {
                self.mind.transcript = Some(event.clone())
            }
            Kind::Verdict(judged) => {
                if let Some(transcript) = self.mind.transcript.take() {
                    self.notice_audio(transcript, judged.verdict);
                }
            }
            Kind::BodyMove { targets, duration_ms, .. }
                if self.now().since(self.mind.moved_at) >= MOTION_APART_MS =>
            {
                let parts =
                    targets.iter().map(|(part, degrees)| format!("{part} to {degrees:.0}°"));
                let text = event.text.clone().unwrap_or_else(|| Vec::from_iter(parts).join(", "));
                let start = self.now();
                self.mind.moved_at = start;
                let quote = Quote::new(
                    QuoteKind::Motion,
                    text,
                    Span { start, end: start.after(*duration_ms) },
                );
                self.keep_snapshot(Snapshot {
                    via: event.via.map(|_| INJECTED.into()),
                    ..quote.into()
                });
            }
            _ => {}
        }
    }

    fn notice_audio(&mut self, transcript: Event, verdict: Verdict) {
        let Event { via, utterance_id, text, kind, .. } = transcript;
        let Kind::Transcript { started_at: start, ended_at: end, confidence, .. } = kind else {
            return;
        };
        let clip = self.mind.clip.take();
        if matches!(verdict, Verdict::TooShort | Verdict::SelfEcho) {
            return;
        }
        // Quiet mode and a capture give their verdicts before confidence is looked at.
        let sure = confidence >= self.settings.rules.min_confidence as f32;
        let words = text.filter(|text| sure && verdict != Verdict::NoWords && !text.is_empty());
        let kind = if words.is_some() { QuoteKind::Speech } else { QuoteKind::Sound };
        let quote = Quote::new(kind, words.unwrap_or_default(), Span { start, end });
        let quote = Quote { overheard: !verdict.is_admitted() && !verdict.is_stop(), ..quote };
        let snapshot = Snapshot { quote, via: via.map(|_| INJECTED.into()), utterance_id };
        if let Some(wav) = clip {
            self.enrich(snapshot.clone(), wav);
        }
        if kind == QuoteKind::Speech {
            self.plan_summary();
        }
        self.keep_snapshot(snapshot);
    }

    pub(super) fn keep_snapshot(&mut self, snapshot: Snapshot) {
        self.chore(|bot| async move {
            Ok(bot.shared.memory.store.add_snapshot(bot.id.clone(), snapshot).await?)
        });
    }
}
