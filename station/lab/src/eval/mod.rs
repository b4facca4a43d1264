//! `station eval`: how well the station hears a folder of labelled recordings.

mod manifest;
mod report;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::Context;
use brain::Rules;
use engines::{Priority, Speech};
use futures::executor::block_on;
use perception::Hearing;
use serde_json::{Map, Value};

use self::report::{ClipResult, EchoResult, FolderResult};
pub use self::{
    manifest::{Folder, Label},
    report::Report,
};
pub(crate) use self::{
    report::Share,
    trial::{Timed, Trials},
};
use crate::{Echo, timeless};

const ECHO_REPLIES: usize = 20;
const ECHO_DELAYS_MS: [u32; 5] = [40, 250, 120, 180, 80];
const ECHO_GAINS_DB: [f32; 3] = [-6.0, -12.0, -20.0];

/// The recordings to play, checked before any model is loaded.
pub struct Eval {
    folders: Vec<Folder>,
    /// Impulse responses.
    rooms: Vec<Vec<f32>>,
}

impl Eval {
    pub fn read(dirs: &[PathBuf], noise: bool, rooms: &[PathBuf]) -> anyhow::Result<Self> {
        let folders = dirs.iter().map(|dir| Folder::find(dir, noise));
        Ok(Self {
            folders: folders.collect::<anyhow::Result<Vec<_>>>()?.into_iter().flatten().collect(),
            rooms: rooms.iter().map(|path| read_audio(path)).collect::<Result<_, _>>()?,
        })
    }

    /// Blocks. Call it outside any async runtime.
    pub fn run(&self, speech: &Speech, settings: Map<String, Value>) -> anyhow::Result<Report> {
        let trials = Trials::new(timeless(speech), settings);
        let (mut folders, mut stops) = (Vec::new(), Vec::new());
        for folder in &self.folders {
            let mut clips = Vec::new();
            for row in &folder.rows {
                let sound = read_audio(&row.path)?;
                let interrupts = row.label.is_stop() || row.label == Label::Noise;
                let over_reply = interrupts.then(|| trials.over_reply(&sound, None, clips.len()));
                clips.push(ClipResult::new(
                    row,
                    trials
                        .open_microphone(&sound)?
                        .into_iter()
                        .map(|timed| timed.utterance)
                        .collect(),
                    over_reply.transpose()?,
                ));
                stops.extend(row.label.is_stop().then_some(sound));
            }
            folders.push(FolderResult::new(&folder.path, clips));
        }
        let voice = block_on(speech.voice.speak(trial::REPLIES[0].into(), Priority::Speech))?;
        let echo =
            (!self.rooms.is_empty()).then(|| self.echo(&trials, &voice, &stops)).transpose()?;
        Ok(Report::new(speech.detector.name(), folders, echo))
    }

    /// `voice` is a sample of the bot's, by which the echo's level is set.
    fn echo(
        &self,
        trials: &Trials,
        voice: &[f32],
        stops: &[Vec<f32>],
    ) -> anyhow::Result<EchoResult> {
        let trial = |index: usize, sound: &[f32]| {
            let room = &self.rooms[index % self.rooms.len()];
            let delay_ms = ECHO_DELAYS_MS[index % ECHO_DELAYS_MS.len()];
            let echo =
                Echo::new(room, voice, delay_ms, ECHO_GAINS_DB[index % ECHO_GAINS_DB.len()])?;
            trials.over_reply(sound, Some(&echo), index)
        };
        let alone = (0..ECHO_REPLIES).map(|index| trial(index, &[]));
        let stopped = stops.iter().enumerate().map(|(index, stop)| trial(index, stop));
        Ok(EchoResult::new(alone.collect::<Result<_, _>>()?, stopped.collect::<Result<_, _>>()?))
    }
}

/// Whether the setting bears on how speech is heard, whichever engine transcribes it.
pub fn is_of_hearing(key: &str) -> bool {
    let mut read = Rules::described().into_iter().chain(Hearing::described());
    ["STT_", "BARGE_"].iter().any(|start| key.starts_with(start))
        && read.any(|setting| setting.key == key)
}

pub(crate) fn read_audio(path: &Path) -> anyhow::Result<Vec<f32>> {
    let read = || anyhow::Ok(perception::audio::decode(runtime::read_file(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}
