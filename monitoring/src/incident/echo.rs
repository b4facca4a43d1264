//! Detects speech that the bot acted on, and that was probably its own voice.

use std::collections::{HashSet, VecDeque};

use brain::{Event, Kind, Verdict};
use vocabulary::{Span, Time};

use crate::{describe, describe::quoted};

/// The most recent pieces of speech that an utterance is compared with.
const PIECES: usize = 16;
/// How long after a piece its echo may begin or end.
const ECHO_DELAY_MS: u32 = 500;
/// The transcript of a distorted echo is a guess. A person close to the microphone scores more.
const MAX_GARBLED_CONFIDENCE: f32 = 0.85;

/// What a transcript measured.
#[derive(Clone, Copy)]
pub(super) struct Speech {
    pub span: Span,
    pub confidence: f32,
    pub has_audio: bool,
}

#[derive(Default)]
pub(super) struct EchoDetector<'a> {
    played: VecDeque<(Span, &'a str)>,
    /// When a barge-in silenced the reply, while it stays silent.
    pub silenced_at: Option<Time>,
    /// The utterances that were dropped as echo in this turn.
    dropped_echo_count: usize,
}

impl<'a> EchoDetector<'a> {
    pub fn handle_event(&mut self, at: Time, event: &'a Event) {
        match &event.kind {
            &Kind::Piece { started_at: start, ended_at: end } => {
                self.played.truncate(PIECES - 1);
                self.played.push_front((Span { start, end }, event.text.as_deref().unwrap_or("")));
            }
            Kind::Verdict(judgement) if judgement.verdict == Verdict::SelfEcho => {
                self.dropped_echo_count += 1;
            }
            Kind::BargeSilence { .. } => self.silenced_at = Some(at),
            Kind::BargeResume { .. } => self.silenced_at = None,
            Kind::TurnEnd(_) => (self.silenced_at, self.dropped_echo_count) = (None, 0),
            _ => {}
        }
    }

    /// Returns an anomaly's title and detail if `event` is a verdict that acted on likely echo.
    pub fn detect_echo(&self, event: &Event, speech: Speech) -> Option<(&'static str, String)> {
        let Kind::Verdict(judgement) = &event.kind else { return None };
        if !judgement.verdict.is_admitted() && !judgement.verdict.is_stop() {
            return None;
        }
        let said = split_words(event.text.as_deref().unwrap_or_default());
        // One word just after a question is its answer.
        let delay_ms = if said.len() > 1 { ECHO_DELAY_MS } else { 0 };
        let overlaps = |span: &Span| {
            span.start < speech.span.end && speech.span.start < span.end.after(delay_ms)
        };
        let playing = self.played.iter().rev().filter(|(span, _)| overlaps(span));
        let playing = Vec::from_iter(playing.map(|(_, text)| *text)).join(" ");
        let played: HashSet<String> = split_words(&playing).into_iter().collect();
        let shared_count = said.iter().filter(|word| played.contains(*word)).count();
        let (word_count, playing, verdict) = (said.len(), quoted(&playing), describe(event));
        if 2 * shared_count > word_count {
            return Some((
                "The bot seems to have interrupted itself, taking its echo for a person",
                format!(
                    "{shared_count} of the {word_count} words heard were in {playing}, which it was playing: {verdict}"
                ),
            ));
        }

        // Clipping defeats the echo canceller and garbles the words, so only the timing is left.
        let is_garbled = speech.has_audio && speech.confidence < MAX_GARBLED_CONFIDENCE;
        let is_stop_word = judgement.check.gate == "STT_STOP_CONFIDENCE";
        let silenced_at =
            self.silenced_at.filter(|_| is_garbled && !is_stop_word && !played.is_empty())?;
        let tail_ms = speech.span.end.since(silenced_at);
        let evidence = match self.dropped_echo_count {
            _ if speech.span.end >= silenced_at && tail_ms <= ECHO_DELAY_MS => {
                format!(
                    "the sound ended {tail_ms} ms after the reply was silenced, as an echo does"
                )
            }
            0 => return None,
            count => format!("this reply's echo had already been transcribed {count} time(s)"),
        };
        Some((
            "The bot may have interrupted itself, taking its distorted echo for a person",
            format!(
                "{evidence}; if the speaker or the microphone clips, lower VOLUME or the gain. It was playing {playing}: {verdict}"
            ),
        ))
    }
}

fn split_words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
