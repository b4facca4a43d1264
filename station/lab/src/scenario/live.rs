//! A bot on a running station, reached through the public API alone.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bodylink::mock::Mock;
use perception::audio::to_wav;
use reqwest::Method;
use runtime::Clock;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::{task::JoinSet, time::sleep};
use vocabulary::{BotId, Time};

use super::{
    Short, Step, Voice,
    expect::State,
    run::{Seen, Stage},
};
use crate::{Client, MockPeer, phone::Phone, socket_url};

const POLL: Duration = Duration::from_millis(25);
const PAGE: usize = 1000;

pub(crate) struct Live {
    client: Client,
    pub bot: BotId,
    /// When there is one, sounds go through it.
    pub phone: Option<Phone>,
    /// The bot's overrides as they were, for the settings that have been changed.
    before: Map<String, Value>,
    clock: Clock,
    /// The least that the station's clock is known to be ahead of this one.
    ahead_ms: i64,
    seq: i64,
    device: JoinSet<()>,
}

#[derive(Deserialize)]
struct Page {
    events: Vec<Seen>,
    next: Option<i64>,
}

impl Live {
    pub fn new(client: Client, bot: BotId) -> Self {
        let (before, clock, device) = (Map::new(), Clock::starting_at(Time(0)), JoinSet::new());
        Self { client, bot, phone: None, before, clock, ahead_ms: 0, seq: 0, device }
    }

    /// Changing nothing creates the bot, and leaves an event that tells the station's time.
    pub async fn begin(&mut self) -> Result<()> {
        self.configure(&Map::new()).await?;
        self.page("newest=true&limit=1").await.map(drop)
    }

    pub async fn end(mut self, remove: bool) -> Result<()> {
        self.device.shutdown().await;
        self.phone = None;
        if remove {
            self.brain("session/end", json!({})).await?;
        }
        self.configure(&self.before).await?;
        if remove {
            let removal =
                self.client.request(Method::DELETE, &format!("/api/bots/{}?quick=true", self.bot));
            self.client.send(removal).await?;
        }
        Ok(())
    }

    async fn configure(&self, changes: &Map<String, Value>) -> Result<()> {
        let request = self.client.request(Method::PATCH, &self.of_bot("/api/config"));
        self.client.send(request.json(changes)).await.map(drop)
    }

    async fn page(&mut self, query: &str) -> Result<Vec<Seen>> {
        let path = format!("{}&{query}", self.of_bot("/api/observability/events"));
        let Page { events, next } = self.client.get(&path).await?;
        self.seq = next.unwrap_or(self.seq);
        let ahead_ms = events.last().map(|last| last.at.0 - self.clock.now().0);
        self.ahead_ms = self.ahead_ms.max(ahead_ms.unwrap_or_default());
        Ok(events)
    }

    fn of_bot(&self, path: &str) -> String {
        format!("{path}?bot={}", self.bot)
    }

    async fn brain(&self, route: &str, body: Value) -> Result<Value> {
        self.client.post(&format!("/api/brain/{}/{route}", self.bot), &body).await
    }

    async fn body(&self, route: &str, body: Value) -> Result<Value> {
        self.client.post(&self.of_bot(&format!("/api/bodylink/{route}")), &body).await
    }
}

impl Stage for Live {
    const BEAT: Duration = Duration::from_millis(100);

    fn now(&self) -> Time {
        Time(self.clock.now().0 + self.ahead_ms)
    }

    async fn set(&mut self, changes: Map<String, Value>) -> Result<()> {
        let config: Value = self.client.get(&self.of_bot("/api/config")).await?;
        for entry in config["entries"].as_array().into_iter().flatten() {
            let key = entry["key"].as_str().unwrap_or_default();
            if changes.keys().any(|name| name.eq_ignore_ascii_case(key))
                && !self.before.contains_key(key)
            {
                let own = entry["source"] == "bot";
                ensure!(!own || entry["type"] != "secret", "the bot's {key} could not be put back");
                self.before.insert(key.into(), json!(own.then_some(&entry["value"])));
            }
        }
        if changes.is_empty() { Ok(()) } else { self.configure(&changes).await }
    }

    async fn act(&mut self, step: &Step) -> Result<()> {
        let answer = match step {
            Step::Say(text) => self.brain("debug/say", json!({"text": text})).await,
            Step::Hear(Short(heard)) => {
                let ([start, end], text) = (heard.times(self.now()), &heard.text);
                let mut body = json!({"text": text, "startedAt": start, "endedAt": end});
                body["confidence"] = json!(heard.confidence);
                self.brain("debug/hear", body).await
            }
            Step::Hold(on) => self.brain("debug/tts-hold", json!({"hold": on})).await,
            Step::Quiet(quiet) => {
                let (on, minutes) = quiet.on_and_minutes();
                self.brain("quiet", json!({"on": on, "minutes": minutes})).await
            }
            Step::Think(text) => self.brain("think", json!({"text": text})).await,
            Step::Speak(text) => self.brain("speak", json!({"text": text})).await,
            Step::EndSession => self.brain("session/end", json!({})).await,
            Step::Move(parts) => {
                let aims = parts.iter().map(|(name, degrees)| (name, json!({"degrees": degrees})));
                self.body("command", json!({"parts": Value::from_iter(aims)})).await
            }
            Step::Gesture(name) => self.body("play", json!({"gesture": name})).await,
            Step::Command(Short(call)) => {
                self.body("peer-command", json!({"name": call.name, "arguments": call.with})).await
            }
            Step::Estop(on) => self.body("estop", json!({"on": on})).await,
            Step::Recover => self.body("recover", json!({})).await,
            // The rest have the names of raw events.
            event => self.brain("debug/event", json!({"event": event})).await,
        };
        match answer?["error"].as_str() {
            Some(why) => bail!("the device refused: {why}"),
            None => Ok(()),
        }
    }

    async fn play(&mut self, sound: Vec<f32>, voice: Option<&Voice>) -> Result<()> {
        // A phone cannot address its speech, so tapped speech goes through the debug route.
        let tap = voice.is_some_and(|voice| voice.tap);
        if let Some(phone) = self.phone.as_ref().filter(|_| !tap) {
            return phone.say(sound).await.map(drop);
        }
        let path =
            format!("{}&realtime=true&tap={tap}", self.of_bot("/api/perception/debug/audio"));
        let request = self.client.request(Method::POST, &path).body(to_wav(&sound));
        self.client.send(request).await.map(drop)
    }

    fn attach(&mut self, mock: Option<Mock>) -> Result<()> {
        self.device.abort_all();
        if let Some(mock) = mock {
            let url = socket_url(&self.client.url, "/ws/peer")?;
            let peer = MockPeer::quiet(mock, &self.bot, Clock::starting_at(self.now()));
            let token = self.client.token.clone();
            self.device
                .spawn(async move { drop(peer.connect(url.as_str(), token.as_deref()).await) });
        }
        Ok(())
    }

    async fn events(&mut self, patience: Duration) -> Result<Vec<Seen>> {
        let mut events = Vec::new();
        loop {
            let page = self.page(&format!("after={}&limit={PAGE}", self.seq)).await?;
            let full = page.len() == PAGE;
            events.extend(page);
            if !full {
                break;
            }
        }
        if events.is_empty() {
            sleep(patience.min(POLL)).await;
        }
        Ok(events)
    }

    async fn state(&self) -> Result<State> {
        let all: Value = self.client.get("/api/bots").await?;
        let mut bots = all["bots"].as_array().into_iter().flatten();
        Ok(State {
            bot: bots.find(|bot| bot["name"] == self.bot.as_str()).cloned().unwrap_or_default(),
            body: self.client.get(&self.of_bot("/api/bodylink/state")).await?,
            face: self.client.get(&format!("/api/brain/{}/debug/face", self.bot)).await?,
        })
    }
}
