use bodylink::protocol::{Ack, FromPeer, Hello};
use brain::Control;
use serde_json::Value;

/// What a session wants done.
#[derive(Debug)]
pub(super) enum Effect {
    /// A text message to the device.
    Send(Value),
    /// 60 ms of the voice, to the device.
    Play(Vec<f32>),
    /// A WebSocket ping, which is the only kind that a device answers.
    Ping(u64),
    Hear(Vec<f32>),
    Control(Control),
    Say(String),
    /// Open the link, now that the device has said what it can do.
    Greet(Box<Hello>),
    /// A message on the link.
    Report(FromPeer),
    /// Hang up if the bot is done, since a device cannot sleep while its channel is open.
    Doze,
}

impl Effect {
    pub fn ack(id: u64, outcome: Result<Value, String>) -> Self {
        let (result, error) = (outcome.clone().unwrap_or_default(), outcome.err());
        Self::Report(FromPeer::Ack(Ack { id, result, error }))
    }
}
