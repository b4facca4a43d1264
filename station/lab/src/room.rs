use std::collections::VecDeque;

use brain::Event;
use fft_convolver::FFTConvolver;
use futures::FutureExt;
use perception::audio::rms;
use runtime::{AudioPeer, Bot, Role, ToSpeaker};
use tokio::{
    sync::mpsc,
    time::{Duration, sleep},
};
use vocabulary::samples_in;

const FRAME_MS: u32 = 20;
pub(crate) const FRAME: usize = samples_in(FRAME_MS);
/// The peak of the hiss that is always on the microphone: -60 dB RMS.
const HISS: f32 = 0.0017;

/// A bot's microphone and speaker, and the air between them. It needs a [`Rig`](crate::Rig)'s time.
pub struct Room {
    peer: AudioPeer,
    incoming: mpsc::Receiver<Event>,
    /// Everything that has happened to the bot since it was connected.
    pub events: Vec<Event>,
    /// Everything that the speaker has played, silence included.
    pub played: Vec<f32>,
    /// Whether a newer peer has taken over.
    pub replaced: bool,
    queued: VecDeque<f32>,
    echo: Option<FFTConvolver<f32>>,
    random: fastrand::Rng,
}

/// The way from the speaker back to the microphone, as an impulse response.
pub struct Echo(Vec<f32>);

impl Room {
    pub async fn connect(bot: &Bot, echo: Option<&Echo>) -> anyhow::Result<Self> {
        Ok(Self {
            incoming: bot.events().await?,
            peer: bot.connect("simulated", Role::Device).await?,
            events: Vec::new(),
            played: Vec::new(),
            replaced: false,
            queued: VecDeque::new(),
            echo: echo.map(Echo::convolver).transpose()?,
            random: fastrand::Rng::with_seed(1),
        })
    }

    /// Makes a sound, and returns as it ends.
    pub async fn say(&mut self, sound: &[f32]) {
        for frame in sound.chunks(FRAME) {
            self.step(frame).await;
        }
    }

    pub async fn pause(&mut self, ms: u32) {
        self.wait_for(ms, |_| false).await;
    }

    /// Stays silent until an event matches, counting past ones, for at most `ms`.
    pub async fn wait_for(&mut self, ms: u32, wanted: impl Fn(&Event) -> bool) -> Option<&Event> {
        for _ in 0..ms / FRAME_MS {
            if self.events.iter().any(&wanted) {
                break;
            }
            self.step(&[]).await;
        }
        self.events.iter().find(|event| wanted(event))
    }

    async fn step(&mut self, sound: &[f32]) {
        while let Some(Some(order)) = self.peer.next().now_or_never() {
            match order {
                ToSpeaker::Audio(samples) => self.queued.extend(samples),
                ToSpeaker::Clear => self.queued.clear(),
                ToSpeaker::Replaced => self.replaced = true,
            }
        }
        let speaker: [f32; FRAME] = std::array::from_fn(|_| self.queued.pop_front().unwrap_or(0.0));
        self.played.extend(speaker);
        let mut microphone = vec![0.0; FRAME];
        if let Some(echo) = &mut self.echo {
            echo.process(&speaker, &mut microphone).expect("the frames have one length");
        }
        for (index, sample) in microphone.iter_mut().enumerate() {
            *sample += sound.get(index).unwrap_or(&0.0) + HISS * (2.0 * self.random.f32() - 1.0);
        }
        sleep(Duration::from_millis(FRAME_MS.into())).await;
        self.peer.hear(microphone).await;
        self.events.extend(std::iter::from_fn(|| self.incoming.try_recv().ok()));
    }
}

impl Echo {
    /// An echo of `voice` that is `gain_db` relative to it, whatever the level of the response.
    pub fn new(
        response: &[f32],
        voice: &[f32],
        delay_ms: u32,
        gain_db: f32,
    ) -> anyhow::Result<Self> {
        let mut heard = vec![0.0; voice.len()];
        Self(response.into()).convolver()?.process(voice, &mut heard)?;
        let gain = 10_f32.powf(gain_db / 20.0) * rms(voice) / rms(&heard);
        anyhow::ensure!(gain.is_finite(), "the impulse response is silent");
        let mut taps = vec![0.0; samples_in(delay_ms)];
        taps.extend(response.iter().map(|tap| tap * gain));
        Ok(Self(taps))
    }

    fn convolver(&self) -> anyhow::Result<FFTConvolver<f32>> {
        let mut convolver = FFTConvolver::default();
        convolver.init(FRAME, &self.0)?;
        Ok(convolver)
    }
}
