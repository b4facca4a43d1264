//! Joins a session to its socket and its bot.

use std::future::pending;

use axum::extract::ws::Message;
use bodylink::protocol::{Hello, PeerRole, ToPeer};
use futures::{Sink, Stream, StreamExt};
use perception::audio::{OpusReader, OpusWriter};
use runtime::{AudioPeer, Bot, Clock, PeerLink, ToSpeaker};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    effect::Effect,
    framing::Framing,
    session::{Input, Session},
};
use crate::routes::socket::{PATIENCE, send};

/// An approved xiaozhi device.
pub struct Guest {
    pub id: String,
    /// Where it is to send its photos, with its token.
    pub vision_url: String,
    pub token: String,
}

struct Driver<'a, S> {
    socket: &'a mut S,
    bot: &'a Bot,
    session: Session,
    framing: Framing,
    writer: OpusWriter,
    peer: AudioPeer,
    link: Option<PeerLink>,
}

/// Serves a xiaozhi device on a WebSocket, until either side has gone.
pub async fn converse<S, E>(socket: &mut S, clock: &Clock, bot: &Bot, guest: Guest) -> Option<()>
where
    S: Stream<Item = Result<Message, E>> + Sink<Message> + Unpin,
{
    let first = timeout(PATIENCE, socket.next()).await.ok()??.ok()?;
    let hello: Value = first.to_text().unwrap_or_default().parse().unwrap_or_default();
    let is_opus = hello["audio_params"]["format"].as_str().is_none_or(|format| format == "opus");
    let framing = Framing::of_version(hello["version"].as_u64().unwrap_or(1));
    let Some(framing) = framing.filter(|_| hello["type"] == "hello" && is_opus) else {
        return alert(socket, "the first message must be hello, with version 1 to 3 and Opus")
            .await;
    };
    let (mut events, peer) = (bot.events().await.ok()?, bot.connect_xiaozhi().await.ok()?);
    let (session, mut effects) = Session::open(clock.now(), guest, &hello);
    let (mut reader, writer) = (OpusReader::default(), OpusWriter::default());
    let mut driver = Driver { socket, bot, session, framing, writer, peer, link: None };
    loop {
        for effect in effects {
            driver.perform(effect).await?;
        }
        let input = tokio::select! {
            // The end of a reply must not overtake its last audio.
            biased;
            order = driver.peer.next() => match order? {
                ToSpeaker::Audio(samples) => Input::Voice(samples),
                ToSpeaker::Clear => Input::Clear,
                ToSpeaker::Replaced => return None,
            },
            event = events.recv() => Input::Event(Box::new(event?)),
            message = next_on(&mut driver.link) => Input::Link(message?),
            message = driver.socket.next() => read(message?.ok()?, framing, &mut reader).unwrap_or(Input::Tick),
            () = clock.sleep_until(driver.session.deadline()) => Input::Tick,
        };
        effects = driver.session.handle(clock.now(), input);
    }
}

impl<S: Sink<Message> + Unpin> Driver<'_, S> {
    /// `None` means hang up.
    async fn perform(&mut self, effect: Effect) -> Option<()> {
        match effect {
            Effect::Send(message) => send(self.socket, Message::text(message.to_string())).await?,
            Effect::Play(samples) => {
                let packet = self.framing.wrap(&self.writer.write(&samples));
                send(self.socket, Message::binary(packet)).await?;
            }
            Effect::Ping(id) => send(self.socket, Message::Ping(id.to_string().into())).await?,
            Effect::Hear(samples) => self.peer.hear(samples).await,
            Effect::Control(control) => self.peer.control(control).await,
            Effect::Say(text) => self.peer.say(text).await,
            Effect::Greet(hello) => self.greet(*hello).await?,
            Effect::Report(message) => {
                if let Some(link) = &mut self.link {
                    link.receive_message(message).await;
                }
            }
            Effect::Doze => (!self.peer.may_sleep().await).then_some(())?,
        }
        Some(())
    }

    /// A device whose link is refused can still hear and speak.
    async fn greet(&mut self, mut hello: Hello) -> Option<()> {
        // A device that is only assumed to move must not displace the bot's real body. It then
        // goes without those tools, since no emergency stop would reach them.
        if !self.session.is_known_robot() && self.bot.has_other_body(hello.id.clone()).await.ok()? {
            hello.roles.retain(|role| *role != PeerRole::Body);
            hello.tools.retain(|tool| !tool.moves);
        }
        match self.bot.greet_xiaozhi(hello).await {
            Ok(link) => self.link = Some(link),
            Err(error) => return alert(self.socket, &error.to_string()).await,
        }
        let parts = self.bot.body().await.ok()?.state.parts.into_iter();
        self.session
            .resume_from(parts.map(|(name, part)| (name, part.degrees + part.trim)).collect());
        Some(())
    }
}

fn read(message: Message, framing: Framing, reader: &mut OpusReader) -> Option<Input> {
    Some(match message {
        Message::Text(text) => Input::Message(text.parse().ok()?),
        Message::Binary(bytes) => Input::Heard(reader.read_next(framing.unwrap(&bytes)?)),
        Message::Pong(id) => Input::Pong(str::from_utf8(&id).ok()?.parse().ok()?),
        Message::Ping(_) | Message::Close(_) => return None,
    })
}

async fn next_on(link: &mut Option<PeerLink>) -> Option<ToPeer> {
    match link {
        Some(link) => link.next().await,
        None => pending().await,
    }
}

/// Shows a problem on the device's screen.
async fn alert(socket: &mut (impl Sink<Message> + Unpin), message: &str) -> Option<()> {
    tracing::warn!("a xiaozhi device was refused: {message}");
    let alert = json!({"type": "alert", "status": "Error", "message": message, "emotion": "sad"});
    send(socket, Message::text(alert.to_string())).await
}
