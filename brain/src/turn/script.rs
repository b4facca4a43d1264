use serde::{Deserialize, Serialize};
use vocabulary::{PieceId, Span, Time};

use crate::{
    Effect,
    context::Context,
    language::{Played, spoken_by},
    reply::{Cut, Cutter},
};

/// About ten minutes of speech. A model that writes more is not going to stop.
const MAX_CHARS: usize = 10_000;
/// How much audio is made ahead of playback. More is wasted on an interruption.
const LOOKAHEAD_MS: u32 = 3000;
/// A draft makes only enough for a prompt start.
const DRAFT_LOOKAHEAD_MS: u32 = 500;
/// When the voice would run dry within this long, words are spoken without waiting for the end
/// of their clause.
const HURRY_MS: u32 = 300;

/// A reply's pieces, and the schedule on which they are played. This is the playback clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Script {
    cutter: Cutter,
    pieces: Vec<Piece>,
    /// The first piece that is not scheduled.
    next: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Piece {
    id: PieceId,
    step: usize,
    cut: Cut,
    audio: Audio,
    /// Bytes of the text that were heard before playback went back over it.
    heard_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Audio {
    Missing,
    Coming,
    Ready { ms: u32 },
    Scheduled(Span),
}

impl Piece {
    fn heard(&self, now: Time) -> &str {
        let playing = match self.audio {
            Audio::Scheduled(span) => spoken_by(&self.cut.text, span, now).len(),
            _ => 0,
        };
        &self.cut.text[..playing.max(self.heard_before)]
    }
}

impl Script {
    /// Adds text as it streams from a step of the model.
    pub fn write(&mut self, cx: &mut Context, step: usize, text: &str) {
        self.cutter.push(text);
        self.cut(cx, step);
    }

    /// Adds the last of a step's text.
    pub fn write_all(&mut self, cx: &mut Context, step: usize, text: &str) {
        self.cutter.push(text);
        self.cutter.finish();
        self.cut(cx, step);
        self.drop_unfinished();
    }

    fn cut(&mut self, cx: &mut Context, step: usize) {
        while let Some(cut) = match self.pieces.last() {
            Some(last) if last.step == step => self.cutter.clause(),
            _ => self.cutter.opening(),
        } {
            self.add(cx, step, cut);
        }
    }

    fn add(&mut self, cx: &mut Context, step: usize, cut: Cut) {
        let id = PieceId(cx.serial());
        let audio = if cut.text.is_empty() { Audio::Ready { ms: 0 } } else { Audio::Missing };
        self.pieces.push(Piece { id, step, cut, audio, heard_before: 0 });
    }

    /// Forgets words that have not been cut into a piece.
    pub fn drop_unfinished(&mut self) {
        self.cutter = Cutter::default();
    }

    /// Forgets a step, none of which has been played, so that it can be asked for again.
    pub fn erase(&mut self, cx: &mut Context, step: usize) {
        self.drop_unfinished();
        let erased = self.pieces.extract_if(self.next.., |piece| piece.step == step);
        release(cx, &erased.collect::<Vec<_>>());
    }

    /// Asks for the next piece's audio, one at a time and not too far ahead.
    pub fn prepare(&mut self, cx: &mut Context, step: usize, drafting: bool) {
        let playing_until = self.plays_until().unwrap_or_default();
        if self.next == self.pieces.len()
            && self.next > 0
            && self.cutter.has_words()
            && cx.reached(playing_until.before(HURRY_MS))
            && let Some(cut) = self.cutter.fragment()
        {
            self.add(cx, step, cut);
        }
        let mut ready_ms = 0;
        for piece in &mut self.pieces[self.next..] {
            match piece.audio {
                Audio::Ready { ms } => ready_ms += ms,
                Audio::Missing => {
                    let lookahead_ms = if drafting { DRAFT_LOOKAHEAD_MS } else { LOOKAHEAD_MS };
                    if ready_ms < lookahead_ms && cx.reached(playing_until.before(LOOKAHEAD_MS)) {
                        piece.audio = Audio::Coming;
                        let urgent = ready_ms + playing_until.since(cx.now()) < 2 * HURRY_MS;
                        let text = piece.cut.text.clone();
                        cx.perform(Effect::Synthesize { piece: piece.id, text, urgent });
                    }
                    return;
                }
                Audio::Coming | Audio::Scheduled(_) => return,
            }
        }
    }

    /// Whether this script was waiting for the piece.
    pub fn synthesized(&mut self, id: PieceId, ms: u32) -> bool {
        let awaited = |piece: &&mut Piece| piece.id == id && piece.audio == Audio::Coming;
        let piece = self.pieces[self.next..].iter_mut().find(awaited);
        piece.map(|piece| piece.audio = Audio::Ready { ms }).is_some()
    }

    /// Schedules the next piece that has audio, straight after the one before.
    pub fn play_next(&mut self, cx: &mut Context) -> Option<(String, Span)> {
        loop {
            let start = self.plays_until().unwrap_or_default().max(cx.now());
            let piece = self.pieces.get_mut(self.next)?;
            let Audio::Ready { ms } = piece.audio else { return None };
            self.next += 1;
            let span = Span { start, end: start.after(ms) };
            if ms > 0 || !piece.cut.cues.is_empty() {
                piece.audio = Audio::Scheduled(span);
            }
            if ms > 0 {
                cx.perform(Effect::Play { piece: piece.id, at: start });
                return Some((piece.cut.text.clone(), span));
            }
        }
    }

    /// Fires the cues whose pieces have begun. Each fires once, even if its clause is played again.
    pub fn cue(&mut self, cx: &mut Context) {
        for piece in self.pieces[..self.next].iter_mut().filter(|piece| !piece.cut.cues.is_empty())
        {
            if matches!(piece.audio, Audio::Scheduled(span) if cx.reached(span.start)) {
                piece.cut.cues.drain(..).for_each(|name| cx.perform(Effect::Cue { name }));
            }
        }
    }

    /// Stops playback, to take it up later from the start of the clause.
    pub fn rewind(&mut self, cx: &mut Context, played: &mut Played) {
        let now = cx.now();
        let unfinished = |piece: &Piece| matches!(piece.audio, Audio::Scheduled(s) if s.end > now);
        let Some(playing) = self.pieces[..self.next].iter().position(unfinished) else { return };
        let ended = self.pieces[..playing].iter().rposition(|piece| piece.cut.ends_clause);
        self.next = ended.map_or(0, |index| index + 1);
        for piece in &mut self.pieces[self.next..] {
            if let Audio::Scheduled(span) = piece.audio {
                piece.heard_before = piece.heard(now).len();
                piece.audio = Audio::Ready { ms: span.millis() };
            }
        }
        played.cut(now);
        cx.perform(Effect::Hush);
    }

    pub fn discard(&mut self, cx: &mut Context, played: &mut Played) {
        self.rewind(cx, played);
        release(cx, &self.pieces);
    }

    pub fn plays_until(&self) -> Option<Time> {
        self.pieces[..self.next].iter().rev().find_map(|piece| match piece.audio {
            Audio::Scheduled(span) => Some(span.end),
            _ => None,
        })
    }

    pub fn is_played(&self, cx: &mut Context) -> bool {
        self.next == self.pieces.len() && self.plays_until().is_none_or(|end| cx.reached(end))
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let cut: usize = self.pieces.iter().map(|piece| piece.cut.text.len()).sum();
        cut + self.cutter.len() > MAX_CHARS
    }

    /// The words of one step, or of all.
    pub fn text(&self, step: Option<usize>) -> String {
        self.join(step, |piece| &piece.cut.text)
    }

    /// Those of them that have been played.
    pub fn heard(&self, now: Time, step: Option<usize>) -> String {
        self.join(step, |piece| piece.heard(now))
    }

    fn join<'a>(&'a self, step: Option<usize>, part: impl Fn(&'a Piece) -> &'a str) -> String {
        let pieces = self.pieces.iter().filter(|piece| step.is_none_or(|step| piece.step == step));
        pieces.map(part).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

fn release(cx: &mut Context, pieces: &[Piece]) {
    let made = pieces.iter().filter(|piece| piece.audio != Audio::Missing);
    let pieces: Vec<PieceId> = made.map(|piece| piece.id).collect();
    if !pieces.is_empty() {
        cx.perform(Effect::Discard { pieces });
    }
}
