//! A connection's side of a body, face or adapter.

use bodylink::protocol::{FromPeer, Hello, ToPeer, Touch};
use brain::Control;
use serde_json::json;
use tokio::{
    sync::mpsc,
    time::{Duration, Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::{Transport, Wire};
use crate::{
    Bot, Error, MAX_UTTERANCE_CHARS,
    bot::{pace::Pace, task::Task},
};

const BACKLOG: usize = 256;
const PING_MS: u32 = 1000;
const MAX_MESSAGE_CHARS: usize = 500;

/// Give it what the peer sends, and send the peer what it gives. Dropping it leaves.
pub struct PeerLink {
    bot: Bot,
    serial: u64,
    wire: Wire,
    timeout: Duration,
    outgoing: mpsc::Receiver<ToPeer>,
    dismissed: CancellationToken,
    heard_at: Instant,
    next_ping: Instant,
    why_gone: &'static str,
    pace: Pace,
}

impl Bot {
    /// `created` is whether the bot was made for this peer.
    pub async fn greet(&self, hello: Hello, created: bool) -> Result<PeerLink, Error> {
        self.greet_over(Transport::Socket, hello, created).await
    }

    pub async fn greet_xiaozhi(&self, hello: Hello) -> Result<PeerLink, Error> {
        self.greet_over(Transport::Xiaozhi, hello, false).await
    }

    async fn greet_over(
        &self,
        transport: Transport,
        hello: Hello,
        created: bool,
    ) -> Result<PeerLink, Error> {
        let timeout_ms = transport.timeout_ms();
        let (sender, outgoing) = mpsc::channel(BACKLOG);
        let (wire, dismissed) = (Wire::new(sender, timeout_ms), CancellationToken::new());
        let bot = self.id.clone();
        let welcome = ToPeer::Welcome { bot, created, ping_ms: PING_MS, timeout_ms };
        let (its_wire, presence) = (wire.clone(), dismissed.clone().drop_guard());
        let serial = self
            .visit(move |task| task.join_link(transport, hello, its_wire, welcome, presence))
            .await??;
        let (bot, now, timeout) = (self.clone(), Instant::now(), millis(timeout_ms));
        let (heard_at, next_ping, why_gone) = (now, now + millis(PING_MS), "it disconnected");
        Ok(PeerLink {
            bot,
            serial,
            wire,
            timeout,
            outgoing,
            dismissed,
            heard_at,
            next_ping,
            why_gone,
            pace: Pace::new(),
        })
    }
}

impl PeerLink {
    /// `None` once the connection should be closed.
    pub async fn next(&mut self) -> Option<ToPeer> {
        loop {
            tokio::select! {
                biased;
                message = self.outgoing.recv() => return message,
                () = self.dismissed.cancelled() => return None,
                () = sleep_until(self.next_ping) => self.next_ping = Instant::now() + millis(PING_MS),
            }
            if self.heard_at.elapsed() > self.timeout {
                self.why_gone = "it stopped answering";
                return None;
            }
            drop(self.wire.command("ping", json!({})));
        }
    }

    /// Takes a text frame. The peer is told what is wrong with a bad one.
    pub async fn receive(&mut self, text: &str) {
        self.pace.message(text.len()).await;
        self.heard_at = Instant::now();
        match serde_json::from_str(text) {
            Ok(message) => self.receive_message(message).await,
            Err(error) => self.wire.send(ToPeer::Error { error: error.to_string(), fatal: false }),
        }
    }

    pub async fn receive_message(&mut self, message: FromPeer) {
        if !matches!(message, FromPeer::Ack(_) | FromPeer::Telemetry(_)) {
            self.pace.action().await;
        }
        self.heard_at = Instant::now();
        if let Err(error) = self.take(message).await {
            self.wire.send(ToPeer::Error { error, fatal: false });
        }
    }

    /// Takes a binary frame, which is a picture from the peer's camera.
    pub async fn receive_frame(&mut self, jpeg: Vec<u8>) {
        self.pace.message(jpeg.len()).await;
        self.heard_at = Instant::now();
        if !jpeg.starts_with(&[0xFF, 0xD8]) {
            let error = "a binary frame must be a JPEG".into();
            return self.wire.send(ToPeer::Error { error, fatal: false });
        }
        self.tell(|task, index| task.see(index, jpeg)).await;
    }

    async fn take(&mut self, message: FromPeer) -> Result<(), String> {
        let short = |text: String| text.chars().take(MAX_MESSAGE_CHARS).collect::<String>();
        match message {
            FromPeer::Hello(_) => return Err("hello is sent once: reconnect to change it".into()),
            FromPeer::Ack(ack) => self.wire.acknowledge(ack),
            FromPeer::Telemetry(mut telemetry) => {
                self.wire.report(std::mem::take(&mut telemetry.values))?;
                self.tell(|task, index| task.link_reported(index, telemetry)).await;
            }
            FromPeer::Fault { kind, message } => {
                let fault = kind.because(short(message));
                self.tell(|task, index| task.link_failed(index, fault)).await;
            }
            FromPeer::Shown { expression } => {
                let shown = Some(short(expression));
                self.tell(|task, index| task.face_showed(index, shown)).await;
            }
            FromPeer::Event { event } => {
                let control = match event {
                    Touch::Tap => Control::Tap,
                    Touch::Palm => Control::Palm,
                    Touch::FaceArrival => Control::FaceArrived,
                    Touch::FaceLeft => Control::FaceLeft,
                };
                self.tell(|task, _| task.control(control)).await;
            }
            FromPeer::Say { text, .. } if text.chars().count() > MAX_UTTERANCE_CHARS => {
                return Err(format!("text may have {MAX_UTTERANCE_CHARS} characters"));
            }
            FromPeer::Say { text, id } => {
                let say = move |task: &mut Task, index: usize| {
                    id.inspect(|&id| task.links[index].wire.send(ToPeer::Ack { id }));
                    task.say_typed(text);
                };
                self.tell(say).await;
            }
            FromPeer::Microphone { muted } => {
                self.tell(move |task, _| task.set_face_microphone_muted(muted)).await;
            }
        }
        Ok(())
    }

    /// Runs on the bot's task with the index of this peer's link, if it still has one.
    fn tell(
        &self,
        visit: impl FnOnce(&mut Task, usize) + Send + 'static,
    ) -> impl Future<Output = ()> + 'static {
        let (inbox, serial) = (self.bot.inbox.clone(), self.serial);
        let visit = move |task: &mut Task| {
            if let Some(index) = task.links.iter().position(|link| link.serial == serial) {
                visit(task, index);
            }
        };
        async move { drop(inbox.send(Box::new(visit)).await) }
    }
}

impl Drop for PeerLink {
    fn drop(&mut self) {
        let why = self.why_gone;
        tokio::spawn(self.tell(move |task, index| task.lose_link(index, why)));
    }
}

fn millis(ms: u32) -> Duration {
    Duration::from_millis(ms.into())
}
