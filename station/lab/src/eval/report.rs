use std::{fmt, ops::AddAssign, path::Path};

use brain::Verdict;
use runtime::word_error::errors;
use serde::Serialize;

use super::{
    Label,
    manifest::Row,
    trial::{OverReply, Utterance},
};

const THRESHOLDS: [f32; 7] = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    detector: &'static str,
    folders: Vec<FolderResult>,
    confidence: Vec<TradeOff>,
    echo: Option<EchoResult>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Share {
    pub count: usize,
    pub of: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FolderResult {
    folder: String,
    word_error: Share,
    /// Speech clips that start a turn, with the microphone open.
    speech_turns: Share,
    /// "Stop" clips that end a reply.
    stop_recall: Share,
    /// Noise clips that start a turn, with the microphone open.
    false_turns: Share,
    /// Noise clips that end a reply.
    false_interruptions: Share,
    clips: Vec<ClipResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClipResult {
    file: String,
    #[serde(skip)]
    label: Label,
    word_error: Share,
    starts_turn: bool,
    utterances: Vec<Utterance>,
    over_reply: Option<OverReply>,
}

/// The clips that would start a turn at one `STT_MIN_CONFIDENCE`.
#[derive(Serialize)]
struct TradeOff {
    threshold: f32,
    /// Transcribed with at most one word in five wrong.
    right: Share,
    wrong: Share,
    noise: Share,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EchoResult {
    /// Replies that played to their end, and whose echo started no turn.
    survived: Share,
    /// Replies that were never even lowered.
    undisturbed: Share,
    stop_recall: Share,
    replies: Vec<OverReply>,
    stops: Vec<OverReply>,
}

impl Share {
    pub fn one(counts: bool) -> Self {
        Self { count: counts.into(), of: 1 }
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        *self = [*self, other].into_iter().collect();
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(items: I) -> Self {
        items.into_iter().map(Self::one).collect()
    }
}

impl FromIterator<Self> for Share {
    fn from_iter<I: IntoIterator<Item = Self>>(shares: I) -> Self {
        let add = |a: Self, b: Self| Self { count: a.count + b.count, of: a.of + b.of };
        shares.into_iter().fold(Self::default(), add)
    }
}

impl ClipResult {
    pub fn new(row: &Row, utterances: Vec<Utterance>, over_reply: Option<OverReply>) -> Self {
        let heard = Vec::from_iter(utterances.iter().map(|heard| heard.text.as_str())).join(" ");
        let (count, of) = match &row.label {
            Label::Transcript(truth) => errors(truth, &heard),
            _ => (0, 0),
        };
        let (file, label, starts_turn) =
            (row.file.clone(), row.label.clone(), any_turn(&utterances));
        Self { file, label, word_error: Share { count, of }, starts_turn, utterances, over_reply }
    }

    fn would_start(&self, threshold: f32) -> bool {
        self.utterances.iter().any(|Utterance { verdict, confidence, .. }| {
            (verdict.is_admitted() || *verdict == Verdict::LowConfidence)
                && *confidence >= threshold
        })
    }
}

fn any_turn(utterances: &[Utterance]) -> bool {
    utterances.iter().any(|heard| heard.verdict.is_admitted())
}

impl FolderResult {
    pub fn new(folder: &Path, clips: Vec<ClipResult>) -> Self {
        let of_kind =
            |noise| clips.iter().filter(move |clip| (clip.label == Label::Noise) == noise);
        let ended = |clip: &ClipResult| Some(clip.over_reply.as_ref()?.ended);
        Self {
            folder: folder.display().to_string(),
            word_error: clips.iter().map(|clip| clip.word_error).collect(),
            speech_turns: of_kind(false).map(|clip| clip.starts_turn).collect(),
            stop_recall: of_kind(false).filter_map(ended).collect(),
            false_turns: of_kind(true).map(|clip| clip.starts_turn).collect(),
            false_interruptions: of_kind(true).filter_map(ended).collect(),
            clips,
        }
    }
}

impl EchoResult {
    pub fn new(replies: Vec<OverReply>, stops: Vec<OverReply>) -> Self {
        Self {
            survived: replies.iter().map(|r| !r.ended && !any_turn(&r.utterances)).collect(),
            undisturbed: replies.iter().map(|reply| !reply.disturbed).collect(),
            stop_recall: stops.iter().map(|stop| stop.ended).collect(),
            replies,
            stops,
        }
    }
}

impl Report {
    pub(super) fn new(
        detector: &'static str,
        folders: Vec<FolderResult>,
        echo: Option<EchoResult>,
    ) -> Self {
        let trade_off = |threshold| {
            let share = |chosen: fn(&ClipResult) -> bool| {
                let clips = folders.iter().flat_map(|folder| &folder.clips);
                clips.filter(|clip| chosen(clip)).map(|clip| clip.would_start(threshold)).collect()
            };
            TradeOff {
                threshold,
                right: share(|c| c.word_error.of > 0 && 5 * c.word_error.count <= c.word_error.of),
                wrong: share(|c| 5 * c.word_error.count > c.word_error.of),
                noise: share(|c| c.label == Label::Noise),
            }
        };
        Self { detector, confidence: THRESHOLDS.map(trade_off).into(), folders, echo }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.count as f32 / self.of as f32;
        match self.of {
            0 => f.pad("-"),
            of => f.pad(&format!("{} of {of} ({percent:.1} %)", self.count)),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |f: &mut fmt::Formatter<'_>, name: &str, share: Share| match share.of {
            0 => Ok(()),
            _ => writeln!(f, "  {name:<32}{share}"),
        };
        writeln!(f, "Voice detector: {}", self.detector)?;
        for folder in &self.folders {
            writeln!(f, "\n{}", folder.folder)?;
            line(f, "word error", folder.word_error)?;
            line(f, "speech that starts a turn", folder.speech_turns)?;
            line(f, "\"stop\" that ends a reply", folder.stop_recall)?;
            line(f, "noise that starts a turn", folder.false_turns)?;
            line(f, "noise that ends a reply", folder.false_interruptions)?;
        }
        if let Some(echo) = &self.echo {
            writeln!(f, "\nWith the reply echoing")?;
            line(f, "replies that survive", echo.survived)?;
            line(f, "replies never lowered", echo.undisturbed)?;
            line(f, "\"stop\" that ends a reply", echo.stop_recall)?;
        }
        writeln!(f, "\nClips that would start a turn, by STT_MIN_CONFIDENCE")?;
        writeln!(f, "       {:<24}{:<24}noise", "heard right", "misheard")?;
        for TradeOff { threshold, right, wrong, noise } in &self.confidence {
            writeln!(f, "  {threshold}  {right:<24}{wrong:<24}{noise}")?;
        }
        Ok(())
    }
}
