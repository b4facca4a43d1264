//! The real runtime and the real xiaozhi driver, with engines that do as they are told.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::extract::ws::Message;
use engines::EngineError;
use futures::{Sink, Stream};
pub use lab::vowel;
use lab::{Rig, Scripted};
use runtime::{Bot, Injection, Station};
use serde_json::Value;
use server::{Guest, converse};
use tokio::sync::mpsc::{Receiver, UnboundedReceiver, UnboundedSender, unbounded_channel};
use vocabulary::{BotId, samples_in};

use super::firmware::{Build, Firmware};

pub const MS_A_LETTER: u32 = 60;
pub const ANSWER: &str = "Once upon a time, a robot lived by the sea.";

pub struct World {
    pub station: Station,
    pub bot: Bot,
    events: Receiver<brain::Event>,
    labels: Vec<String>,
}

/// The model repeats what follows "Say ", and any sound is heard as `heard`.
pub fn run(heard: &'static str, settings: Value, test: impl AsyncFnOnce(World)) {
    let model = Scripted::new(|request| match request.messages.last() {
        Some(vocabulary::Message::User { text }) => {
            text.strip_prefix("Say ").unwrap_or(ANSWER).into()
        }
        _ => "Done.".into(),
    });
    let speech = Rig::fixed_speech(heard, voice);
    let rig = Rig { speech, model, settings: serde_json::from_value(settings).unwrap() };
    rig.run(async |station| {
        let bot = station.bot(&BotId::default())?;
        test(World { events: bot.events().await?, station, bot, labels: Vec::new() }).await;
        Ok(())
    })
    .unwrap();
}

impl World {
    /// Returns once the device has listed its tools.
    pub async fn connect(&self, build: Build) -> Firmware {
        let ((up, from_device), (to_device, down)) = (unbounded_channel(), unbounded_channel());
        let (clock, bot) = (self.station.clock().clone(), self.bot.clone());
        let guest = Guest { id: "aa:bb".into(), vision_url: String::new(), token: String::new() };
        tokio::spawn(async move {
            converse(&mut Socket(to_device, from_device), &clock, &bot, guest).await
        });
        let mut firmware =
            Firmware::connect(Build { version: build.version.max(1), ..build }, (up, down));
        firmware.run(1200).await;
        firmware
    }

    pub async fn say(&self, text: &str) {
        self.bot.inject(Injection::Say(text.into()), false).await.unwrap();
    }

    /// How many events of this type there have been.
    pub fn count(&mut self, label: &str) -> usize {
        while let Ok(event) = self.events.try_recv() {
            self.labels.push(event.kind.label().1);
        }
        self.labels.iter().filter(|other| *other == label).count()
    }
}

fn voice(text: &str) -> Result<Vec<f32>, EngineError> {
    // Never a whole number of packets.
    let samples = samples_in(text.len() as u32 * MS_A_LETTER + 7);
    match text.contains("unspeakable") {
        true => Err(EngineError::Inference("as asked".into())),
        false => Ok((0..samples).map(|at| 0.3 * (at as f32 * 0.17).sin()).collect()),
    }
}

struct Socket(UnboundedSender<Message>, UnboundedReceiver<Message>);

impl Stream for Socket {
    type Item = Result<Message, ()>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        self.1.poll_recv(cx).map(|message| message.map(Ok))
    }
}

impl Sink<Message> for Socket {
    type Error = ();

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context) -> Poll<Result<(), ()>> {
        Poll::Ready(Ok(()))
    }

    fn start_send(self: Pin<&mut Self>, message: Message) -> Result<(), ()> {
        self.0.send(message).map_err(drop)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<(), ()>> {
        self.poll_ready(cx)
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<(), ()>> {
        self.poll_ready(cx)
    }
}
