//! A fake phone: a microphone and a speaker on `/ws/audio`.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use perception::audio::{PcmReader, to_pcm};
use tokio::{
    task::JoinSet,
    time::{Instant, interval, sleep},
};
use tokio_tungstenite::{connect_async_with_config, tungstenite::Message};
use vocabulary::{BotId, millis_of, samples_in};

use crate::{Client, mock::socket_request, socket_url};

const FRAME_MS: u32 = 20;
const FRAME: Duration = Duration::from_millis(FRAME_MS as u64);
/// A microphone that gave pure silence would be reported as dead.
const HISS: f32 = 0.002;
/// A peak of -40 dB.
const AUDIBLE: f32 = 0.01;

/// Dropping it hangs up.
pub(crate) struct Phone {
    line: Arc<Mutex<Line>>,
    _call: JoinSet<()>,
}

#[derive(Default)]
struct Line {
    to_say: VecDeque<f32>,
    /// When the first and the latest of those samples were sent.
    said: Option<(Instant, Instant)>,
    played: Vec<Played>,
    playing_until: Option<Instant>,
    lost: bool,
}

/// A frame of sound, which plays when it arrives or when the one before it ends.
pub(crate) struct Played {
    pub start: Instant,
    pub end: Instant,
    pub peak: f32,
    pub samples: Vec<f32>,
}

impl Phone {
    pub async fn call(station: &Client, bot: &BotId) -> Result<Self> {
        let url = socket_url(&station.url, &format!("/ws/audio/{bot}"))?;
        let request = socket_request(url.as_str(), station.token.as_deref())?;
        let connected = connect_async_with_config(request, None, true).await;
        let (mut to_station, mut from_station) =
            connected.with_context(|| format!("cannot connect to {url}"))?.0.split();
        let (line, mut call) = (Arc::<Mutex<Line>>::default(), JoinSet::new());
        let (microphone, speaker) = (line.clone(), line.clone());
        call.spawn(async move {
            let mut pace = interval(FRAME);
            loop {
                pace.tick().await;
                let frame = Message::binary(to_pcm(&microphone.lock().next_frame()));
                if to_station.send(frame).await.is_err() {
                    return microphone.lock().lost = true;
                }
            }
        });
        call.spawn(async move {
            let mut pcm = PcmReader::default();
            while let Some(Ok(message)) = from_station.next().await {
                match message {
                    Message::Binary(bytes) => speaker.lock().play(pcm.read(&bytes)),
                    Message::Text(text) if text.contains("clear") => {
                        speaker.lock().playing_until = None
                    }
                    _ => {}
                }
            }
        });
        Ok(Self { line, _call: call })
    }

    /// Returns as the sound ends, with when its first and last samples were sent.
    pub async fn say(&self, sound: Vec<f32>) -> Result<(Instant, Instant)> {
        self.line.lock().to_say.extend(sound);
        while !self.line.lock().to_say.is_empty() {
            ensure!(!self.line.lock().lost, "the station hung up on the phone");
            sleep(FRAME).await;
        }
        Ok(self.line.lock().said.take().unwrap_or((Instant::now(), Instant::now())))
    }

    /// When the first audible frame that has not been taken plays. Waits a while for one.
    pub async fn first_sound(&self, patience: Duration) -> Option<Instant> {
        let deadline = Instant::now() + patience;
        loop {
            let first =
                self.line.lock().played.iter().find(|it| it.peak > AUDIBLE).map(|it| it.start);
            if first.is_some() || Instant::now() > deadline {
                return first;
            }
            sleep(FRAME).await;
        }
    }

    pub fn take_played(&self) -> Vec<Played> {
        std::mem::take(&mut self.line.lock().played)
    }

    /// How much sound the speaker has been sent since this was last asked.
    pub fn heard_ms(&self) -> u32 {
        let audible = self.take_played().into_iter().filter(|it| it.peak > AUDIBLE);
        audible.map(|it| (it.end - it.start).as_millis() as u32).sum()
    }
}

impl Line {
    fn play(&mut self, samples: Vec<f32>) {
        let start = self.playing_until.map_or(Instant::now(), |until| until.max(Instant::now()));
        let end = start + Duration::from_millis(millis_of(samples.len()).into());
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        self.played.push(Played { start, end, peak, samples });
        self.playing_until = Some(end);
    }

    fn next_frame(&mut self) -> Vec<f32> {
        if !self.to_say.is_empty() {
            let now = Instant::now();
            self.said = Some((self.said.map_or(now, |(first, _)| first), now));
        }
        let sample = |_| self.to_say.pop_front().unwrap_or(0.0) + HISS * (fastrand::f32() - 0.5);
        (0..samples_in(FRAME_MS)).map(sample).collect()
    }
}
