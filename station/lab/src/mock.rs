//! Runs a mock device: on the real peer protocol, or by itself.

use std::{path::Path, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use bodylink::{
    mock::{Mock, Scenario},
    protocol::{FromPeer, Hello, ToPeer},
};
use futures::{Sink, SinkExt, Stream, StreamExt, channel::mpsc, future::ready};
use runtime::{Bot, Clock, read_text};
use tokio::time::{Interval, MissedTickBehavior, interval, sleep};
use tokio_tungstenite::{
    connect_async_with_config,
    tungstenite::{Message, client::IntoClientRequest, handshake::client::Request},
};
use url::Url;
use vocabulary::BotId;

const RECONNECT: Duration = Duration::from_secs(1);

pub struct MockPeer<Log> {
    pub mock: Mock,
    pub hello: Hello,
    pub clock: Clock,
    /// The time between reports.
    pub period: Duration,
    pub log: Log,
}

impl MockPeer<fn(String)> {
    /// One that logs nothing, and reports ten times a second.
    pub fn quiet(mock: Mock, bot: &BotId, clock: Clock) -> Self {
        let hello = mock.profile().hello(bot.clone(), "mock".into());
        Self { mock, hello, clock, period: Duration::from_millis(100), log: drop }
    }
}

impl<Log: FnMut(String)> MockPeer<Log> {
    /// Joins a bot in this process, by the protocol's text with no socket between.
    pub async fn join(mut self, bot: Bot) -> anyhow::Result<()> {
        let (to_station, mut from_peer) = mpsc::unbounded::<String>();
        let (to_peer, from_station) = mpsc::unbounded();
        let relay = async move {
            let first = from_peer.next().await.unwrap_or_default();
            let FromPeer::Hello(hello) = serde_json::from_str(&first)? else { bail!("no hello") };
            let mut link = bot.greet(*hello, false).await?;
            loop {
                tokio::select! {
                    biased;
                    Some(text) = from_peer.next() => link.receive(&text).await,
                    message = link.next() => match message {
                        Some(message) => to_peer.unbounded_send(serde_json::to_string(&message)?)?,
                        None => return Ok(()),
                    },
                }
            }
        };
        futures::future::try_join(self.serve(to_station, from_station), relay).await.map(drop)
    }

    /// Connects again whenever the link is lost. Ends only if the station refuses it for good.
    pub async fn connect(mut self, url: &str, token: Option<&str>) -> anyhow::Result<()> {
        let request = socket_request(url, token)?;
        let mut failure = None;
        loop {
            let why = match connect_async_with_config(request.clone(), None, true).await {
                Ok((socket, _)) => {
                    failure = None;
                    let (sink, stream) = socket.split();
                    let sink = sink.with(|text: String| ready(anyhow::Ok(Message::text(text))));
                    let texts =
                        stream.take_while(|message| ready(message.is_ok())).filter_map(|message| {
                            ready(
                                message.ok().filter(Message::is_text).map(|text| text.to_string()),
                            )
                        });
                    self.serve(sink, texts).await?;
                    "the link was lost".into()
                }
                Err(error) => format!("cannot connect: {error}"),
            };
            if failure.replace(why.clone()).as_ref() != Some(&why) {
                (self.log)(format!("{why}; stopped, and trying again every second"));
            }
            sleep(RECONNECT).await;
        }
    }

    /// Talks to a station until the link is lost, and then stops moving.
    pub async fn serve(
        &mut self,
        mut to_station: impl Sink<String> + Unpin,
        mut from_station: impl Stream<Item = String> + Unpin,
    ) -> anyhow::Result<()> {
        let mut pace = self.pace();
        let mut outgoing = vec![FromPeer::Hello(Box::new(self.hello.clone()))];
        loop {
            for message in outgoing {
                // If the link has gone, what is still to be read may say why.
                to_station.send(serde_json::to_string(&message)?).await.ok();
            }
            outgoing = tokio::select! {
                biased;
                text = from_station.next() => match text.map(|text| serde_json::from_str(&text)) {
                    None => break,
                    Some(Ok(ToPeer::Error { error, fatal: true })) => bail!("the station hung up: {error}"),
                    Some(Ok(message)) => self.mock.receive(self.clock.now(), message),
                    Some(Err(_unknown)) => Vec::new(),
                },
                _ = pace.tick() => vec![FromPeer::Telemetry(self.mock.telemetry(self.clock.now()))],
            };
            self.mock.take_log().into_iter().for_each(&mut self.log);
        }
        self.mock.stop(self.clock.now());
        Ok(())
    }

    /// Logs its telemetry for ever, with no station.
    pub async fn standalone(mut self) -> anyhow::Result<()> {
        let mut pace = self.pace();
        loop {
            pace.tick().await;
            let telemetry = FromPeer::Telemetry(self.mock.telemetry(self.clock.now()));
            (self.log)(serde_json::to_string(&telemetry)?);
        }
    }

    fn pace(&self) -> Interval {
        let mut pace = interval(self.period);
        pace.set_missed_tick_behavior(MissedTickBehavior::Skip);
        pace
    }
}

/// A built-in scenario by its name, or a file.
pub fn read_mock_scenario(name: &str) -> anyhow::Result<Scenario> {
    let text =
        Scenario::built_in(name).map_or_else(|| read_text(Path::new(name)), |toml| Ok(toml.into()));
    let known = "clear, obstacle_50, stall or sensor_fail";
    let text =
        text.with_context(|| format!("the scenario {name:?} is not {known}, nor a readable file"))?;
    Scenario::parse(&text).map_err(|why| anyhow!("the scenario {name} is wrong: {why}"))
}

pub fn socket_url(station: &Url, path: &str) -> anyhow::Result<Url> {
    ensure!(matches!(station.scheme(), "http" | "ws"), "--url must start with http:// or ws://");
    let mut url = station.join(path)?;
    url.set_scheme("ws").map_err(|()| anyhow!("--url is not a station's address"))?;
    Ok(url)
}

pub(crate) fn socket_request(url: &str, token: Option<&str>) -> anyhow::Result<Request> {
    let mut request = url.into_client_request()?;
    if let Some(token) = token {
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
    }
    Ok(request)
}
