use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use vocabulary::{Activity, Recognition, Span, Time, UtteranceId};

use crate::{
    Clock, Origin, Rules, Utterance,
    gates::audio_gate,
    language::{Completeness, completeness},
    transcript::{Extent, Transcript},
};

/// The silence waited for after a sound with no words. Shorter splits a clipped first syllable
/// from its word.
const WORDLESS_HOLD_MS: u32 = 300;
/// The least and most time between transcripts of unbroken voice. The least applies over a reply,
/// where the words decide whether it goes on.
const INTERIM_MS: (u32, u32) = (400, 3000);
/// Voice that adds no words for this long is music or machinery.
const BARREN_MS: u32 = 2500;
/// The quiet end of a last word is in the clip this long after the voice.
const TAIL_MS: u32 = 220;
pub(crate) const TRANSCRIPT_TIMEOUT_MS: u32 = 15_000;
/// Perception ends utterances well before this, unless it has stopped reporting.
const LONGEST_MS: u32 = 40_000;

/// Decides when to transcribe speech, and when it has ended.
///
/// Give it voice activity and transcripts, and call [`Endpointer::poll`] until it returns `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Endpointer(VecDeque<Live>);

#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    Transcribe {
        utterance: UtteranceId,
        revision: u32,
    },
    Ended(Utterance),
    /// The utterance ended with its last transcript outstanding. It has any earlier one's words.
    TimedOut(Utterance),
}

/// An utterance that may yet go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Live {
    pub id: UtteranceId,
    pub origin: Origin,
    pub started_at: Time,
    over_reply: bool,
    /// When the latest stretch of voice began, and ended if it has.
    pub voiced_since: Time,
    paused_at: Option<Time>,
    /// Voiced time up to the latest pause.
    voiced_ms: u32,
    revision: u32,
    /// What the latest request covers, and when it was made if it is still unanswered.
    asked: Option<(Extent, Option<Time>)>,
    pub transcript: Option<Transcript>,
}

impl Endpointer {
    pub fn observe(&mut self, id: UtteranceId, activity: Activity, origin: Origin, over: bool) {
        match (activity, self.0.iter_mut().find(|live| live.id == id)) {
            (Activity::Onset { at }, None) => {
                if let Some(last) = self.0.back_mut().filter(|last| last.paused_at.is_none()) {
                    (last.voiced_ms, last.paused_at) = (last.voiced_by(at), Some(at));
                }
                self.0.push_back(Live::new(id, origin, at, over));
            }
            (Activity::Pause { at, voiced_ms }, Some(live)) => {
                (live.voiced_ms, live.paused_at) = (voiced_ms, Some(at));
            }
            (Activity::Resume { at }, Some(live)) => {
                (live.voiced_since, live.paused_at) = (at, None);
            }
            _ => {}
        }
    }

    pub fn transcribed(&mut self, now: Time, id: &UtteranceId, revision: u32, heard: Recognition) {
        let asked = |live: &&mut Live| live.id == *id && live.revision == revision;
        if let Some(live) = self.0.iter_mut().find(asked) {
            live.take(now, heard);
        }
    }

    /// The next thing to do. `contested` says that a reply is waiting on this speech, and
    /// `talk_until` is when a talk button is let go, which ends the speech that began under it.
    pub fn poll(
        &mut self,
        clock: &mut Clock,
        rules: &Rules,
        contested: bool,
        talk_until: Option<Time>,
    ) -> Option<Endpoint> {
        for live in &mut self.0 {
            if live.wants_transcript(clock, rules, contested) {
                live.revision += 1;
                live.asked = Some((live.extent(clock.now), Some(clock.now)));
                return Some(Endpoint::Transcribe {
                    utterance: live.id.clone(),
                    revision: live.revision,
                });
            }
        }
        let followed = self.0.len() > 1;
        let live =
            self.0.pop_front_if(|live| live.has_ended(clock, rules, followed, talk_until))?;
        let extent = live.extent(clock.now);
        let heard = live.transcript.as_ref().map(|transcript| transcript.heard.clone());
        let utterance = live.utterance(extent, heard.unwrap_or_default());
        Some(match live.asked {
            Some((_, Some(_unanswered))) => Endpoint::TimedOut(utterance),
            _ => Endpoint::Ended(utterance),
        })
    }

    /// Lets the latest transcripts stand, with no second one of the same pause.
    pub(crate) fn accept(&mut self) {
        let transcripts = self.0.iter_mut().filter_map(|live| live.transcript.as_mut());
        transcripts.for_each(|transcript| transcript.hasty_ms = None);
    }

    /// The words of an utterance's latest transcript.
    pub fn heard(&self, id: &UtteranceId) -> &str {
        let live = self.0.iter().find(|live| live.id == *id);
        live.and_then(|live| live.transcript.as_ref()).map_or("", |latest| &latest.heard.text)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn open(&self) -> impl DoubleEndedIterator<Item = &Live> {
        self.0.iter()
    }
}

impl Live {
    fn new(id: UtteranceId, origin: Origin, at: Time, over_reply: bool) -> Self {
        Self {
            id,
            origin,
            started_at: at,
            over_reply,
            voiced_since: at,
            paused_at: None,
            voiced_ms: 0,
            revision: 0,
            asked: None,
            transcript: None,
        }
    }

    pub fn voiced_by(&self, now: Time) -> u32 {
        let running = if self.paused_at.is_none() { now.since(self.voiced_since) } else { 0 };
        self.voiced_ms.saturating_add(running)
    }

    pub fn is_sounding(&self) -> bool {
        self.paused_at.is_none()
    }

    /// The utterance as its latest transcript has it.
    pub fn so_far(&self) -> Option<Utterance> {
        let transcript = self.transcript.as_ref()?;
        Some(self.utterance(transcript.extent, transcript.heard.clone()))
    }

    /// When the utterance will end if the silence lasts. Known once the pause is transcribed.
    pub fn ends_at(&self, rules: &Rules) -> Option<Time> {
        let transcript = self.transcript.as_ref()?;
        if !transcript.extent.whole || Some(transcript.extent.end) != self.paused_at {
            return None;
        }
        let hold_ms = match completeness(&transcript.heard, &rules.wake_name) {
            Completeness::Wordless => WORDLESS_HOLD_MS,
            Completeness::Whole { doubt } => {
                let most = rules.endpoint_ms.saturating_sub(rules.hold_ms) / 2;
                rules.hold_ms + (doubt * most as f32) as u32
            }
            Completeness::Unfinished => rules.endpoint_ms,
        };
        Some(transcript.words_end.after(hold_ms.min(rules.endpoint_ms)))
    }

    fn extent(&self, now: Time) -> Extent {
        let end = self.paused_at.unwrap_or(now);
        Extent { end, voiced_ms: self.voiced_by(now), whole: self.paused_at.is_some() }
    }

    fn utterance(&self, extent: Extent, heard: Recognition) -> Utterance {
        let span = Span { start: self.started_at, end: extent.end };
        let voiced_ms = Some(extent.voiced_ms);
        Utterance { id: self.id.clone(), origin: self.origin, span, voiced_ms, heard }
    }

    fn is_too_slight(&self, end: Time, rules: &Rules) -> bool {
        let span = Span { start: self.started_at, end };
        audio_gate(span, self.voiced_ms, self.over_reply, rules).is_some()
    }

    fn wants_transcript(&self, clock: &mut Clock, rules: &Rules, contested: bool) -> bool {
        match (self.paused_at, self.asked) {
            (Some(end), Some((asked, waiting))) if asked == self.extent(clock.now) => {
                // The first transcript starts the draft, and this one checks it meanwhile.
                let hasty_ms = self.transcript.as_ref().and_then(|first| first.hasty_ms);
                waiting.is_none()
                    && hasty_ms.is_some_and(|ms| ms < rules.recheck_ms)
                    && clock.reached(end.after(TAIL_MS))
            }
            (Some(end), _) => !self.is_too_slight(end, rules),
            (None, Some((_, Some(_unanswered)))) => false,
            (None, asked) => {
                let last = asked.map_or(self.started_at, |(extent, _)| extent.end);
                let (least, most) = INTERIM_MS;
                // Each transcript covers the whole utterance, so space them out as it grows.
                let spaced = (last.since(self.started_at) / 2).clamp(least, most);
                clock.reached(last.after(if contested { spaced } else { most }))
            }
        }
    }

    fn take(&mut self, now: Time, heard: Recognition) {
        let Some((extent, waiting)) = &mut self.asked else { return };
        let Some(asked_at) = waiting.take() else { return };
        let hasty = extent.whole && asked_at < extent.end.after(TAIL_MS);
        // A second try at a noise would be a second chance to invent words for it.
        let hasty_ms = (hasty && !heard.text.is_empty()).then(|| now.since(asked_at));
        let latest = Transcript { heard, extent: *extent, words_end: extent.end, hasty_ms };
        self.transcript = Some(match self.transcript.take() {
            Some(before) => latest.following(before),
            None => latest,
        });
    }

    fn has_ended(
        &self,
        clock: &mut Clock,
        rules: &Rules,
        followed: bool,
        talk_until: Option<Time>,
    ) -> bool {
        if let Some((_, Some(asked_at))) = self.asked {
            return clock.reached(asked_at.after(TRANSCRIPT_TIMEOUT_MS));
        }
        let Some(paused_at) = self.paused_at else {
            let barren = |t: &Transcript| t.extent.end.since(t.words_end) >= BARREN_MS;
            return self.transcript.as_ref().is_some_and(barren)
                || clock.reached(self.started_at.after(LONGEST_MS));
        };
        let released = talk_until.filter(|&until| self.started_at <= until);
        let end = released.or(self.ends_at(rules)).unwrap_or(paused_at.after(WORDLESS_HOLD_MS));
        followed || clock.reached(end)
    }
}
