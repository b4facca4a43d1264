//! Pictures from a peer's camera, and the `look` tool.

use std::sync::Arc;

use bodylink::protocol::PeerRole;
use brain::{Event, Kind};
use serde_json::json;
use vocabulary::{Attachment, Quote, QuoteKind, Span, Time, TurnId};

use crate::{Bot, Error, bot::task::Task};

/// A camera sends a picture a second. The ring takes one this often.
const RING_APART_MS: u32 = 60_000;
/// An older picture is from a camera that has been turned off.
const FRESH_MS: u32 = 30_000;

#[derive(Clone)]
pub struct Picture {
    pub peer: String,
    pub taken_at: Time,
    pub jpeg: Arc<[u8]>,
}

#[derive(Default)]
pub(in crate::bot) struct Sight {
    latest: Option<Picture>,
    in_ring_at: Time,
    /// The picture that a turn has looked at, for the rest of that turn.
    shown: Option<(TurnId, Arc<[u8]>)>,
}

impl Sight {
    pub fn shown_to(&self, turn: &TurnId) -> Option<Attachment> {
        let (_, jpeg) = self.shown.as_ref().filter(|(looker, _)| looker == turn)?;
        Some(Attachment::Jpeg(jpeg.clone()))
    }
}

impl Task {
    /// Takes a picture from a peer's camera.
    pub fn see(&mut self, link: usize, jpeg: Vec<u8>) {
        if self.settings.noticing.mute {
            return;
        }
        let (taken_at, link) = (self.now(), &mut self.links[link]);
        let picture = Picture { peer: link.hello.id.clone(), taken_at, jpeg: jpeg.into() };
        link.frame = Some(picture.jpeg.clone());
        self.tapes.see(&picture);
        if taken_at.since(self.mind.sight.in_ring_at) >= RING_APART_MS {
            self.mind.sight.in_ring_at = taken_at;
            let quote = Quote::new(QuoteKind::Frame, "", Span::at(taken_at));
            self.keep_snapshot(Quote { who: Some(picture.peer.clone()), ..quote }.into());
            self.keep_picture(picture.clone());
        }
        self.mind.sight.latest = Some(picture);
    }

    pub fn forget_pictures(&mut self) {
        self.mind.sight = Sight::default();
        self.links.iter_mut().for_each(|link| link.frame = None);
    }

    fn keep_picture(&mut self, Picture { taken_at, jpeg, .. }: Picture) {
        if self.shared.settings.retention().audio_days > 0 {
            self.chore(|bot| async move {
                Ok(bot.shared.memory.store.add_picture(bot.id.clone(), taken_at, jpeg).await?)
            });
        }
    }

    fn show_latest(&mut self, turn: TurnId) -> Result<String, Error> {
        let now = self.now();
        let fresh = self.mind.sight.latest.clone().filter(|it| now.since(it.taken_at) < FRESH_MS);
        let picture =
            fresh.ok_or_else(|| Error::Refused("no camera is sending pictures".into()))?;
        let shown = Kind::Picture { peer: picture.peer.clone(), taken_at: picture.taken_at };
        self.note(Event { turn_id: Some(turn.clone()), ..shown.into() });
        self.mind.sight.shown = Some((turn, picture.jpeg.clone()));
        self.keep_picture(picture);
        Ok("You took a picture, which you are shown for this reply only.".into())
    }
}

impl Bot {
    /// Attaches a picture to the turn's next request. A camera that must be asked for one is.
    pub(super) async fn look(&self, turn: TurnId) -> Result<String, Error> {
        let ask = |task: &mut Task| {
            if task.settings.noticing.mute {
                return Err(Error::Refused("the camera is muted".into()));
            }
            let camera = task.links.iter().rfind(|link| link.hello.has(PeerRole::Camera));
            Ok(camera.map(|link| link.wire.command("snapshot", json!({"camera": true}))))
        };
        if let Some(asked) = self.visit(ask).await??
            && let Some(error) = asked.await?.ack.error
        {
            return Err(Error::Remote(format!("the camera refused: {error}")));
        }
        self.visit(|task| task.show_latest(turn)).await?
    }
}
