use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use vocabulary::{PieceId, Time, millis_of, samples_in, setting::Kind, settings};

use super::quiet_hours;

const FRAME_MS: u32 = 20;
/// 20 dB down.
const DUCKED_GAIN: f32 = 0.1;
/// The gain changes by this much a sample, which spreads a duck over 5 ms. Faster clicks.
const RAMP: f32 = 1.0 / samples_in(5) as f32;

settings! {
    /// How and when the voice is played.
    pub struct Playback {
        /// The voice's loudness, in per cent.
        "VOLUME" volume: u32 = 100, Kind::Whole(0, 100);
        /// Quiet mode every day, in local time, such as 22:00-07:00.
        "QUIET_HOURS" quiet_hours: String = String::new(), Kind::Text(quiet_hours::check);
        /// How far ahead of the speaker audio is sent. More rides out a poor network, and delays
        /// the lowering of the voice by as much.
        "PLAYBACK_LEAD_MS" lead_ms: u32 = 40, Kind::Whole(0, 2000);
        /// Keep a woken xiaozhi device connected and listening while the bot is idle, so that it
        /// can be made to speak or move at any time.
        "XIAOZHI_STAY_AWAKE" stay_awake: bool = false, Kind::Switch;
    }
}

/// Holds the pieces' audio, and deals it out in frames on the brain's schedule.
#[derive(Default)]
pub(super) struct Player {
    pieces: HashMap<PieceId, Arc<[f32]>>,
    schedule: VecDeque<Playing>,
    ducked: bool,
    /// The lead that the speaker needs, whatever the setting.
    pub least_lead_ms: u32,
    /// `None` between replies, when there is nothing to ramp from.
    gain: Option<f32>,
}

struct Playing {
    audio: Arc<[f32]>,
    sent: usize,
    /// When the first unsent sample is due.
    at: Time,
}

impl Player {
    /// Keeps a piece's audio, and returns its length in milliseconds.
    pub fn hold(&mut self, piece: PieceId, mut audio: Vec<f32>) -> u32 {
        let ms = millis_of(audio.len());
        audio.truncate(samples_in(ms));
        self.pieces.insert(piece, audio.into());
        ms
    }

    pub fn discard(&mut self, piece: PieceId) {
        self.pieces.remove(&piece);
    }

    pub fn play(&mut self, piece: PieceId, at: Time) {
        let audio = self.pieces.get(&piece).cloned();
        self.schedule.extend(audio.map(|audio| Playing { audio, sent: 0, at }));
    }

    pub fn duck(&mut self, on: bool) {
        self.ducked = on;
    }

    pub fn hush(&mut self) {
        self.schedule.clear();
        self.gain = None;
    }

    pub fn deadline(&self, playback: &Playback) -> Option<Time> {
        Some(self.schedule.front()?.at.before(playback.lead_ms.max(self.least_lead_ms)))
    }

    /// The next frame that it is time to send, and when it is due to be heard.
    pub fn next_frame(&mut self, now: Time, playback: &Playback) -> Option<(Time, Vec<f32>)> {
        self.deadline(playback).filter(|&deadline| deadline <= now)?;
        let playing = self.schedule.front_mut()?;
        let target = playback.volume as f32 / 100.0 * if self.ducked { DUCKED_GAIN } else { 1.0 };
        let gain = self.gain.get_or_insert(target);
        let unsent = playing.audio[playing.sent..].iter().take(samples_in(FRAME_MS));
        let frame = Vec::from_iter(unsent.map(|sample| {
            *gain += (target - *gain).clamp(-RAMP, RAMP);
            sample * *gain
        }));
        let at = playing.at;
        (playing.sent, playing.at) = (playing.sent + frame.len(), at.after(FRAME_MS));
        self.schedule.pop_front_if(|playing| playing.sent == playing.audio.len());
        Some((at, frame))
    }
}
