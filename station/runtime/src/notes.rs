use brain::Kind;
use tokio::sync::mpsc;

/// Notes that can wait for a bot's task. Further ones are dropped.
const BACKLOG: usize = 64;

/// Puts events on a bot's timeline from outside its task. The default belongs to no bot.
#[derive(Clone, Default)]
pub struct Notes(Option<mpsc::Sender<Kind>>);

impl Notes {
    pub fn channel() -> (Self, mpsc::Receiver<Kind>) {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        (Self(Some(sender)), receiver)
    }

    pub fn note(&self, kind: Kind) {
        if let Some(sender) = &self.0 {
            sender.try_send(kind).ok();
        }
    }
}
