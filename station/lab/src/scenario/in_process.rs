//! A bot in this process, on a [`Rig`](crate::Rig)'s time.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bodylink::{Aim, mock::Mock};
use runtime::{Bot, Feed, Injection, Motion, Station};
use serde_json::{Map, Value, json};
use tokio::{sync::mpsc, task::JoinSet, time::timeout};
use vocabulary::{BotId, Time};

use super::{
    Short, Step, Voice,
    expect::State,
    run::{Seen, Stage},
};
use crate::{MockPeer, stand_in::StandIn};

pub(super) struct InProcess {
    station: Station,
    bot: Bot,
    stand_in: StandIn,
    seen: mpsc::UnboundedReceiver<Seen>,
    device: JoinSet<()>,
}

impl InProcess {
    pub async fn new(station: Station, stand_in: StandIn) -> Result<Self> {
        let bot = station.bot(&BotId::default())?;
        let (mut events, clock) = (bot.events().await?, station.clock().clone());
        let (sender, seen) = mpsc::unbounded_channel();
        // The clock cannot move while this has work to do, so the times are exact.
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                sender.send(Seen { at: clock.now(), event }).ok();
            }
        });
        Ok(Self { station, bot, stand_in, seen, device: JoinSet::new() })
    }

    async fn inject(&self, injection: Injection) -> Result<()> {
        Ok(self.bot.inject(injection, false).await.map(drop)?)
    }
}

impl Stage for InProcess {
    const BEAT: Duration = Duration::from_millis(10);

    fn now(&self) -> Time {
        self.station.clock().now()
    }

    async fn set(&mut self, changes: Map<String, Value>) -> Result<()> {
        if !changes.is_empty() {
            self.station.configure(Some(self.bot.id()), changes).await?;
        }
        Ok(())
    }

    async fn act(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Say(text) => self.inject(Injection::Say(text.clone())).await?,
            Step::Hear(Short(heard)) => {
                let [started_at, ended_at] = heard.times(self.now());
                let (text, confidence) = (heard.text.clone(), heard.confidence());
                self.inject(Injection::Hear { text, confidence, started_at, ended_at }).await?;
            }
            Step::Move(parts) => {
                let aim = |degrees: &f64| Aim { degrees: Some(*degrees), ..Aim::default() };
                let parts = parts.iter().map(|(name, degrees)| (name.clone(), aim(degrees)));
                self.bot.move_body(Motion::Parts(parts.collect())).await?;
            }
            Step::Gesture(name) => {
                self.bot.move_body(Motion::Gesture(name.to_lowercase())).await?;
            }
            Step::Command(Short(call)) => {
                let answer = self.bot.command(None, call.name.clone(), json!(call.with)).await?;
                if let Some(why) = answer.error {
                    bail!("the device refused: {why}");
                }
            }
            Step::Estop(on) => drop(self.bot.set_estop(*on).await?),
            Step::Recover => drop(self.bot.recover().await?),
            other => {
                let control = other.control().expect("the run takes the other steps itself");
                self.inject(Injection::Control(control)).await?;
            }
        }
        Ok(())
    }

    async fn play(&mut self, sound: Vec<f32>, voice: Option<&Voice>) -> Result<()> {
        if let Some(voice) = voice {
            self.stand_in.will_hear(voice.recognition(), voice.millis());
        }
        let tap = voice.is_some_and(|voice| voice.tap);
        Ok(self.bot.feed(sound, Feed { realtime: true, tap, ..Feed::default() }).await.map(drop)?)
    }

    fn attach(&mut self, mock: Option<Mock>) -> Result<()> {
        self.device.abort_all();
        if let Some(mock) = mock {
            let peer = MockPeer::quiet(mock, self.bot.id(), self.station.clock().clone());
            let joined = peer.join(self.bot.clone());
            self.device.spawn(async { drop(joined.await) });
        }
        Ok(())
    }

    async fn events(&mut self, patience: Duration) -> Result<Vec<Seen>> {
        let mut events = Vec::new();
        // Any wait at all lets everything that is due now happen first.
        let patience = patience.max(Duration::from_millis(1));
        let received = timeout(patience, self.seen.recv_many(&mut events, usize::MAX)).await;
        ensure!(received != Ok(0), "the bot panicked");
        Ok(events)
    }

    async fn state(&self) -> Result<State> {
        let (bot, body) = (json!(self.bot.info().await?), json!(self.bot.body().await?));
        Ok(State { bot, body, face: json!(self.bot.face().await?) })
    }
}
