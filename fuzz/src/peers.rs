//! The peer wire and the xiaozhi protocol, into a running bot.

use std::{
    pin::Pin,
    sync::{LazyLock, Mutex, mpsc},
    task::{Context, Poll},
    thread,
    time::Duration,
    vec,
};

use axum::extract::ws::Message;
use bodylink::protocol::FromPeer;
use futures::{Sink, Stream};
use runtime::Bot;
use server::{Guest, converse};
use tokio::time::sleep;

/// The station outlives each input, since starting one takes far longer.
static STATION: LazyLock<Mutex<(mpsc::Sender<Vec<u8>>, mpsc::Receiver<()>)>> =
    LazyLock::new(|| {
        let ((sender, inputs), (done, finished)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        thread::spawn(|| {
            crate::station::run(async move |station, bot| {
                for bytes in inputs {
                    if peer(&bot, &String::from_utf8_lossy(&bytes)).await.is_none() {
                        let (id, vision_url, token) =
                            ("aa:bb".into(), String::new(), String::new());
                        let guest = Guest { id, vision_url, token };
                        converse(&mut Socket::of(&bytes), station.clock(), &bot, guest).await;
                    }
                    sleep(Duration::from_millis(50)).await;
                    done.send(()).unwrap();
                }
            })
        });
        Mutex::new((sender, finished))
    });

/// Each line is a message.
pub fn peers(bytes: &[u8]) {
    let (inputs, finished) = &*STATION.lock().unwrap();
    inputs.send(bytes.into()).unwrap();
    finished.recv().unwrap();
}

async fn peer(bot: &Bot, text: &str) -> Option<()> {
    let mut lines = text.lines();
    let FromPeer::Hello(hello) = serde_json::from_str(lines.next()?).ok()? else { return None };
    hello.check().ok()?;
    let tools = hello.tools.clone();
    let mut link = bot.greet(*hello, false).await.ok()?;
    for line in lines {
        link.receive(line).await;
        if let (Some(tool), Ok(arguments)) = (tools.first(), line.parse()) {
            let command = bot.command(None, tool.name.clone(), arguments);
            tokio::time::timeout(Duration::from_millis(20), command).await.ok();
        }
    }
    Some(())
}

/// A device that says its lines and hangs up. Those that are not JSON objects are audio.
struct Socket(vec::IntoIter<Message>);

impl Socket {
    fn of(bytes: &[u8]) -> Self {
        let message = |line: &[u8]| match line {
            [b'{', ..] => Message::text(String::from_utf8_lossy(line).into_owned()),
            _ => Message::binary(line.to_vec()),
        };
        Self(Vec::from_iter(bytes.split(|&byte| byte == b'\n').map(message)).into_iter())
    }
}

impl Stream for Socket {
    type Item = Result<Message, ()>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Self::Item>> {
        Poll::Ready(self.0.next().map(Ok))
    }
}

impl Sink<Message> for Socket {
    type Error = ();

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context) -> Poll<Result<(), ()>> {
        Poll::Ready(Ok(()))
    }

    fn start_send(self: Pin<&mut Self>, _: Message) -> Result<(), ()> {
        Ok(())
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<(), ()>> {
        self.poll_ready(cx)
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Result<(), ()>> {
        self.poll_ready(cx)
    }
}
