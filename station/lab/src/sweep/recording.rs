use std::path::{Path, PathBuf};

use anyhow::ensure;
use brain::Kind;
use monitoring::{EventQuery, Journal};
use runtime::takes::{Phrase, TakeName, Takes};
use vocabulary::{BotId, Span, Time};

use crate::eval::{Folder, Label, read_audio};

/// Audio to sweep over, which is decoded only when its turn comes.
pub struct Recording {
    audio: Audio,
    /// All that was said in it, if that is known.
    pub(super) truth: Option<Vec<Said>>,
}

enum Audio {
    File(PathBuf),
    Take(Takes, TakeName),
    Wav(Vec<u8>),
}

/// What should be one turn.
pub(super) struct Said {
    pub text: Option<String>,
    /// In milliseconds from the start of the recording.
    pub span: Span,
}

impl Recording {
    /// Each clip of speech in a labelled folder is one turn.
    pub fn in_folder(dir: &Path, noise: bool) -> anyhow::Result<Vec<Self>> {
        let whole =
            |text| vec![Said { text, span: Span { start: Time(i64::MIN), end: Time(i64::MAX) } }];
        let rows = Folder::find(dir, noise)?.into_iter().flat_map(|folder| folder.rows);
        let recordings = rows.map(|row| {
            let truth = match row.label {
                Label::Transcript(text) => whole(Some(text)),
                Label::Speech => whole(None),
                Label::Noise => Vec::new(),
            };
            Self { audio: Audio::File(row.path), truth: Some(truth) }
        });
        Ok(recordings.collect())
    }

    /// The data folder's takes with these names, or with no names all of them.
    pub fn takes(data: &Path, names: &[TakeName]) -> anyhow::Result<Vec<Self>> {
        let takes = Takes::in_data_folder(data);
        let names = if names.is_empty() { takes.names()? } else { names.to_vec() };
        ensure!(!names.is_empty(), "{} has no takes: save one, or try --data-dir", data.display());
        let said = |Phrase { text, start_ms, end_ms }| Said {
            text: Some(text),
            span: Span { start: Time(start_ms.into()), end: Time(end_ms.into()) },
        };
        let read = |name| {
            let truth = takes.load(&name)?.truth.map(|truth| truth.into_iter().map(said).collect());
            Ok(Self { audio: Audio::Take(takes.clone(), name), truth })
        };
        names.into_iter().map(read).collect()
    }

    /// The clips that are still kept of a bot's latest utterances.
    pub async fn kept(database: &Path, bot: &BotId, count: u32) -> anyhow::Result<Vec<Self>> {
        ensure!(
            database.is_file(),
            "there is no journal at {}: try --data-dir",
            database.display()
        );
        let (journal, types) = (Journal::open(database).await?, vec!["stt:final".into()]);
        let query = EventQuery {
            bot: bot.clone(),
            types,
            limit: count,
            newest: true,
            ..EventQuery::default()
        };
        let mut recordings = Vec::new();
        for recorded in journal.events(&query).await? {
            if let Kind::Transcript { started_at, voiced_ms: Some(_), .. } = recorded.event.kind {
                let clip = journal.clip(bot, started_at).await?;
                recordings.extend(clip.map(|wav| Self { audio: Audio::Wav(wav), truth: None }));
            }
        }
        ensure!(!recordings.is_empty(), "none of {bot}'s last {count} utterances has a clip");
        Ok(recordings)
    }

    pub(super) fn sound(&self) -> anyhow::Result<Vec<f32>> {
        match &self.audio {
            Audio::File(path) => read_audio(path),
            Audio::Take(takes, name) => Ok(takes.audio(name)?),
            Audio::Wav(bytes) => Ok(perception::audio::decode(bytes.clone())?),
        }
    }
}
