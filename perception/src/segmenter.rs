use std::collections::VecDeque;

use vocabulary::{Activity, Time, UtteranceId, samples_in};

use crate::Hearing;
use crate::frame::{FRAME, FRAME_MS, Frame, frames_in};
use crate::voicing::Sound;

/// Audio kept from before the onset. Less loses a soft first syllable.
const PRE_ROLL: usize = frames_in(240);
/// Audio kept after the last voice. Less loses a final consonant.
const POST_ROLL: usize = samples_in(200);
/// How much of the sound just before a voice is taken to be its start. More, and a clatter
/// followed by one doubtful frame is an onset.
const LEAD_IN: usize = frames_in(96);
/// The recogniser takes about 30 s, so an utterance ends at a pause past the first length, or
/// failing that at the second.
const LONG: usize = samples_in(22_000);
const LONGEST: usize = samples_in(28_000);
/// How many utterances that ended by themselves may wait to be closed.
const MOST_ENDED: usize = 16;

pub(crate) type Report = (UtteranceId, Activity);

/// Cuts classified frames into utterances, and keeps their audio.
pub(crate) struct Segmenter {
    pub longest_pause_ms: u32,
    pub name: Box<dyn Fn(Time) -> UtteranceId + Send + Sync>,
    /// The latest frames since the last voice.
    recent: VecDeque<(Frame, Sound)>,
    open: Option<Utterance>,
    ended: VecDeque<Utterance>,
    /// Reports never go back before this, even if arrival times do.
    reported: Time,
    last_onset: Time,
}

struct Utterance {
    id: UtteranceId,
    samples: Vec<f32>,
    voiced_ms: u32,
    voice_end: Time,
    silent_frames: usize,
    paused: bool,
}

impl Segmenter {
    pub fn new() -> Self {
        Self {
            longest_pause_ms: 1_300,
            name: Box::new(|onset| UtteranceId::microphone(onset.0)),
            recent: VecDeque::new(),
            open: None,
            ended: VecDeque::new(),
            reported: Time(i64::MIN),
            last_onset: Time(i64::MIN),
        }
    }

    pub fn push(&mut self, frame: Frame, sound: Sound, hearing: &Hearing) -> Option<Report> {
        let now = frame.start.after(FRAME_MS);
        if let Some(open) = &mut self.open {
            open.samples.extend(frame.samples);
            open.silent_frames += 1;
        }
        let sustain = frames_in(hearing.onset_sustain_ms).max(1);
        let excess = (self.recent.len() + 1).saturating_sub(PRE_ROLL + LEAD_IN + sustain);
        self.recent.drain(..excess);
        self.recent.push_back((frame, sound));

        let report = match &self.open {
            Some(open) if !open.paused && sound >= Sound::FaintVoice => {
                self.count_voice(1);
                None
            }
            Some(open) if !open.paused => {
                if open.silent_frames >= frames_in(hearing.pause_ms) {
                    self.pause(now)
                } else {
                    None
                }
            }
            _ => self.rising_voice(sustain).map(|frames| self.begin(frames)),
        };
        if matches!(report, Some((_, Activity::Onset { .. } | Activity::Resume { .. }))) {
            return report;
        }
        self.end_if_due(now).or(report)
    }

    /// How many of the latest frames make up a voice, once it has lasted long enough.
    fn rising_voice(&self, sustain: usize) -> Option<usize> {
        let run = |least| self.recent.iter().rev().take_while(|(_, sound)| *sound >= least).count();
        let (voice, sound) = (run(Sound::Voice), run(Sound::Other));
        let frames = sound.min(voice + LEAD_IN);
        (voice >= sustain.div_ceil(2) && frames >= sustain).then_some(frames)
    }

    fn begin(&mut self, frames: usize) -> Report {
        let first = self.recent.len() - frames;
        let at = self.reported.max(self.recent[first].0.start);
        let report = if let Some(open) = &mut self.open {
            open.paused = false;
            self.reported = at;
            (open.id.clone(), Activity::Resume { at })
        } else {
            let at = at.max(self.last_onset.after(1));
            (self.reported, self.last_onset) = (at, at);
            let id = (self.name)(at);
            let audio = self.recent.range(first.saturating_sub(PRE_ROLL)..);
            self.open = Some(Utterance {
                id: id.clone(),
                samples: audio.flat_map(|(frame, _)| frame.samples).collect(),
                voiced_ms: 0,
                voice_end: at,
                silent_frames: 0,
                paused: false,
            });
            (id, Activity::Onset { at })
        };
        self.count_voice(frames);
        report
    }

    fn count_voice(&mut self, frames: usize) {
        if let (Some(open), Some((last, _))) = (&mut self.open, self.recent.back()) {
            open.voiced_ms += frames as u32 * FRAME_MS;
            open.voice_end = last.start.after(FRAME_MS);
            open.silent_frames = 0;
        }
        self.recent.clear();
    }

    /// Reports a pause, if a voice is going on.
    pub fn pause(&mut self, now: Time) -> Option<Report> {
        let open = self.open.as_mut().filter(|open| !open.paused)?;
        open.paused = true;
        self.reported = self.reported.max(open.voice_end.min(now));
        Some((open.id.clone(), Activity::Pause { at: self.reported, voiced_ms: open.voiced_ms }))
    }

    fn end_if_due(&mut self, now: Time) -> Option<Report> {
        let open = self.open.as_ref()?;
        let over =
            open.silent_frames >= frames_in(self.longest_pause_ms) || open.samples.len() >= LONG;
        if !(open.paused && over || open.samples.len() >= LONGEST) {
            return None;
        }
        let pause = self.pause(now);
        if self.ended.len() == MOST_ENDED {
            self.ended.pop_front();
        }
        self.ended.extend(self.open.take());
        pause
    }

    pub fn clip(&self, id: &UtteranceId) -> Option<Vec<f32>> {
        let utterance =
            self.open.iter().chain(&self.ended).find(|utterance| utterance.id == *id)?;
        let trailing = (utterance.silent_frames * FRAME).saturating_sub(POST_ROLL);
        Some(utterance.samples[..utterance.samples.len() - trailing].to_vec())
    }

    pub fn forget(&mut self, id: &UtteranceId) {
        self.open.take_if(|open| open.id == *id);
        self.ended.retain(|ended| ended.id != *id);
    }
}
