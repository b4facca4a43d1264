//! A bot's audio peer: its microphone and its speaker.

use std::future::pending;

use brain::{Control, Kind, Mode, Output};
use perception::audio::rms;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use utoipa::ToSchema;
use vocabulary::{Time, samples_in};

use super::{Bot, PeerInfo, link::Transport, pace::Pace, task::Task};
use crate::Error;

/// Five seconds of frames. A peer that is further behind has stopped reading, and is dropped.
const BACKLOG: usize = 250;
/// A chunk longer than this is heard before the next is read, so that no backlog is large.
const QUEUED_MS: u32 = 200;
/// After a suspend or a jump of the clock, frames this late would only swamp the speaker.
const STALE_MS: u32 = 2000;
/// Even a quiet room is louder than this, which is less than one step of a 16-bit sample.
const DEAD_RMS: f32 = 0.000_02;
const DEAD_MS: u32 = 10_000;
/// Keeps three or four packets in a xiaozhi device's queue. Fewer stutter on Wi-Fi, and more play
/// on after an interruption.
const XIAOZHI_LEAD_MS: u32 = 160;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The robot's microphone and speaker. The newest takes over.
    #[default]
    Device,
    /// A microphone and speaker that stand in while there is no device, and do not count as one.
    Studio,
    /// A speaker that stands in while there is no other, so that an offline bot's replies are played.
    Speaker,
    /// Only hears the voice. There can be any number.
    Listen,
}

/// What a peer's speaker is sent.
#[derive(Clone, Debug, PartialEq)]
pub enum ToSpeaker {
    Audio(Vec<f32>),
    /// Drop whatever audio is queued.
    Clear,
    /// A newer peer has taken over. Nothing follows.
    Replaced,
}

/// A connection's side of a peer. Dropping it leaves.
pub struct AudioPeer {
    bot: Bot,
    serial: u64,
    speaker: mpsc::Receiver<ToSpeaker>,
    pace: Pace,
}

/// The task's side of a peer.
pub(super) struct Peer {
    transport: &'static str,
    role: Role,
    joined_at: Time,
    serial: u64,
    speaker: mpsc::Sender<ToSpeaker>,
    /// When the microphone will have been dead for long enough to report; `None` once it was.
    dead_at: Option<Time>,
    /// Whether the device switches its microphone on and off, so that silence is no fault.
    intermittent: bool,
}

impl Bot {
    pub async fn connect(&self, transport: &'static str, role: Role) -> Result<AudioPeer, Error> {
        let (sender, speaker) = mpsc::channel(BACKLOG);
        let serial = self.visit(move |task| task.join_peer(transport, role, sender)).await??;
        Ok(AudioPeer { bot: self.clone(), serial, speaker, pace: Pace::new() })
    }

    pub async fn connect_xiaozhi(&self) -> Result<AudioPeer, Error> {
        self.connect(Transport::Xiaozhi.name(), Role::Device).await
    }
}

impl AudioPeer {
    pub async fn hear(&self, samples: Vec<f32>) {
        let (serial, now, length) = (self.serial, self.bot.shared.clock.now(), samples.len());
        let hear = move |task: &mut Task| task.hear_peer(serial, now, &samples);
        if length > samples_in(QUEUED_MS) {
            self.bot.visit(hear).await.ok();
        } else {
            self.bot.inbox.send(Box::new(hear)).await.ok();
        }
        self.pace.audio(length).await;
    }

    /// Passes on a wake word or a button. The audio of a reply that it ends is dropped.
    pub async fn control(&mut self, control: Control) {
        self.pace.action().await;
        let releases = control == Control::Talk { held: false };
        let obey = move |task: &mut Task| {
            let now = task.now();
            let ear = task.ears.microphone.as_mut().filter(|_| releases);
            for input in ear.map(|ear| ear.flush(now)).unwrap_or_default() {
                task.handle(input);
            }
            task.control(control);
        };
        self.bot.visit(obey).await.ok();
        while !releases && self.speaker.try_recv().is_ok() {}
    }

    /// Passes on text that was typed on the device.
    pub async fn say(&self, text: String) {
        self.pace.action().await;
        self.bot.visit(|task| task.say_typed(text)).await.ok();
    }

    /// Whether the bot has nothing left to hear, say or do on a device that could sleep.
    pub async fn may_sleep(&self) -> bool {
        let is_done = |task: &mut Task| {
            let (brain, settings) = (task.brain(), &task.settings);
            brain.conversation(task.now()).mode == Mode::Idle
                && !(brain.has_timers() || task.peers_move() || task.limbs.body.is_moving())
                && !(settings.rules.always_addressed || settings.playback.stay_awake)
        };
        self.bot.visit(is_done).await.unwrap_or(true)
    }

    /// `None` once the bot has let go of this peer.
    pub async fn next(&mut self) -> Option<ToSpeaker> {
        self.speaker.recv().await
    }
}

impl Peer {
    pub async fn closed(peer: Option<&Self>) {
        match peer {
            Some(peer) => peer.speaker.closed().await,
            None => pending().await,
        }
    }

    pub fn info(&self) -> PeerInfo {
        let roles = vec![match self.role {
            Role::Studio => "studio",
            Role::Speaker => "speaker",
            _ => "audio",
        }];
        let (transport, joined_at) = (self.transport, self.joined_at);
        PeerInfo {
            id: None,
            transport,
            roles,
            joined_at,
            tools: Vec::new(),
            telemetry: Default::default(),
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.dead_at
    }
}

impl Task {
    fn join_peer(
        &mut self,
        transport: &'static str,
        role: Role,
        speaker: mpsc::Sender<ToSpeaker>,
    ) -> Result<u64, Error> {
        self.peers_joined += 1;
        if role == Role::Listen {
            self.audience.retain(|listener| !listener.is_closed());
            self.audience.push(speaker);
            return Ok(self.peers_joined);
        } else if role == Role::Studio
            && self.peer.as_ref().is_some_and(|peer| peer.role == Role::Device)
        {
            return Err(Error::Refused(format!("{} has a device: speak to that", self.id)));
        } else if role == Role::Speaker && self.peer.as_ref().is_some_and(|peer| peer.role != role)
        {
            return Err(Error::Refused(format!("{} already has a speaker", self.id)));
        }
        if let Some(old) = self.peer.take() {
            old.speaker.try_send(ToSpeaker::Clear).ok();
            old.speaker.try_send(ToSpeaker::Replaced).ok();
        }
        let output = if role == Role::Device { Output::Device } else { Output::Virtual };
        self.control(Control::Joined { output });
        let (now, is_xiaozhi) = (self.now(), transport == Transport::Xiaozhi.name());
        let intermittent = is_xiaozhi || role == Role::Speaker;
        self.player.least_lead_ms = if is_xiaozhi { XIAOZHI_LEAD_MS } else { 0 };
        self.peer = Some(Peer {
            transport,
            role,
            joined_at: now,
            serial: self.peers_joined,
            speaker,
            dead_at: (!intermittent).then(|| now.after(DEAD_MS)),
            intermittent,
        });
        Ok(self.peers_joined)
    }

    /// Starts the wait for a `mic:silent` event again.
    pub fn restart_silence_timer(&mut self) {
        let deadline = self.now().after(DEAD_MS);
        if let Some(peer) = self.peer.as_mut().filter(|peer| !peer.intermittent) {
            peer.dead_at = Some(deadline);
        }
    }

    pub fn lose_peer(&mut self) {
        (self.peer, self.player.least_lead_ms) = (None, 0);
        self.control(Control::Lost);
    }

    fn hear_peer(&mut self, serial: u64, now: Time, samples: &[f32]) {
        let Some(peer) = self.peer.as_mut().filter(|peer| peer.serial == serial) else { return };
        if !peer.intermittent && rms(samples) > DEAD_RMS {
            peer.dead_at = Some(now.after(DEAD_MS));
        }
        self.hear_microphone(now, samples);
    }

    /// Sends the frames that are due, and notices a dead microphone.
    pub fn serve_peer(&mut self) {
        let now = self.now();
        while let Some((at, frame)) = self.player.next_frame(now, &self.settings.playback) {
            if now.since(at) > STALE_MS {
                continue;
            }
            if let (Some(ear), Some(_)) = (&mut self.ears.microphone, &self.peer) {
                ear.listener.played(at, &frame);
            }
            if !self.send(ToSpeaker::Audio(frame)) {
                self.lose_peer();
            }
        }
        if self.peer.as_mut().and_then(|peer| peer.dead_at.take_if(|at| *at <= now)).is_some()
            && !self.is_face_microphone_muted()
        {
            self.note(Kind::MicSilent);
        }
    }

    pub fn hush(&mut self) {
        let now = self.now();
        self.player.hush();
        if let Some(ear) = &mut self.ears.microphone {
            ear.listener.unplayed(now);
        }
        self.send(ToSpeaker::Clear);
    }

    /// Returns false if the peer could not take it.
    fn send(&mut self, order: ToSpeaker) -> bool {
        self.audience.retain(|listener| listener.try_send(order.clone()).is_ok());
        self.peer.as_ref().is_none_or(|peer| peer.speaker.try_send(order).is_ok())
    }
}
