//! What a bot's face is meant to show, and what it says that it shows.

use bodylink::protocol::{PeerRole, ToPeer};
use brain::{Event, Kind, Mode, Output, Via};
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::{
    Bot,
    link::{Link, Transport},
    task::Task,
};
use crate::Error;

pub(super) const EXPRESSIONS: [&str; 10] = [
    "neutral",
    "happy",
    "sad",
    "angry",
    "surprised",
    "curious",
    "sleepy",
    "confused",
    "excited",
    "love",
];

#[derive(Default)]
pub(super) struct Face {
    /// An index into [`EXPRESSIONS`].
    intended: usize,
    /// What the faces were last sent: the expression, the mode, quiet mode and the mute.
    sent: Option<(usize, Mode, bool, bool)>,
    /// Whether the face page reports that its user has muted the microphone.
    is_microphone_muted: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FaceReport {
    pub intended: &'static str,
    /// What the face itself reports. Null if it is offline, or has not said.
    pub shown: Option<String>,
    pub output: Output,
}

impl Bot {
    pub async fn face(&self) -> Result<FaceReport, Error> {
        self.visit(|task| task.face_report()).await
    }

    /// Forces an expression, and gives a face the time of one round trip to report it.
    pub async fn set_face(&self, expression: String) -> Result<FaceReport, Error> {
        self.visit(move |task| task.set_face(&expression, Some(Via::DebugApi))).await??;
        self.command_face("ping", Value::Object(Default::default())).await.ok();
        self.face().await
    }

    /// For when a WebRTC call has been displaced. Its face page would call again, and displace the
    /// newcomer in turn. A newer page has already replaced it, if that is who took over.
    pub async fn dismiss_call(&self) {
        let dismiss = |task: &mut Task| {
            if task.peer.as_ref().is_some_and(|peer| peer.info().transport != "webrtc") {
                let error = "a newer peer has taken over the microphone".to_string();
                let pages = task.pages().filter(|face| !face.hello.has(PeerRole::Body));
                pages.for_each(|page| {
                    page.wire.send(ToPeer::Error { error: error.clone(), fatal: true })
                });
            }
        };
        self.visit(dismiss).await.ok();
    }

    /// Returns a token that is cancelled when the peer with this `id` disconnects.
    pub async fn watch_peer(&self, id: String) -> Result<CancellationToken, Error> {
        self.visit(move |task| {
            let link = task.links.iter().find(|link| link.hello.id == id);
            let token = link.map(|link| link.presence.token().child_token());
            token.ok_or_else(|| {
                Error::Missing(format!("{} has no peer with the id {id:?}", task.id))
            })
        })
        .await?
    }

    /// Sends the newest face a command, and returns its result.
    pub async fn command_face(&self, name: &'static str, arguments: Value) -> Result<Value, Error> {
        let send = move |task: &mut Task| {
            task.pages().last().map(|face| face.wire.command(name, arguments))
        };
        let none =
            || Error::Refused(format!("no face is attached: open the face page of {}", self.id));
        let ack = self.visit(send).await?.ok_or_else(none)?.await?.ack;
        ack.error.map_or(Ok(ack.result), |error| {
            Err(Error::Remote(format!("the face refused {name}: {error}")))
        })
    }
}

impl Task {
    pub fn set_face(&mut self, expression: &str, via: Option<Via>) -> Result<Output, Error> {
        let known =
            EXPRESSIONS.iter().position(|known| known.eq_ignore_ascii_case(expression.trim()));
        self.face.intended = known.ok_or_else(|| {
            Error::Invalid(format!(
                "{expression:?} is not an expression: use {}",
                EXPRESSIONS.join(", ")
            ))
        })?;
        self.update_face();
        let expression = EXPRESSIONS[self.face.intended].into();
        let turn_id = self.brain().conversation(self.now()).turn_id.filter(|_| via.is_none());
        self.note(Event { via, turn_id, ..Kind::Face { expression }.into() });
        Ok(self.face_report().output)
    }

    /// Sends the faces any change. An expression lasts until the bot next falls idle.
    pub fn update_face(&mut self) {
        let brain::Conversation { mode, quiet, .. } = self.brain().conversation(self.now());
        let falls_idle =
            mode == Mode::Idle && self.face.sent.is_some_and(|(_, before, ..)| before != mode);
        if falls_idle && std::mem::take(&mut self.face.intended) != 0 {
            self.note(Kind::Face { expression: EXPRESSIONS[0].into() });
        }
        let muted = self.settings.noticing.mute;
        let state = (self.face.intended, mode, quiet, muted);
        if self.face.sent.replace(state) != Some(state) {
            let (expression, mode) =
                (EXPRESSIONS[state.0].into(), vocabulary::get_serialized_name(mode));
            let message = ToPeer::Face { expression, mode, quiet, muted };
            self.faces().for_each(|face| face.wire.send(message.clone()));
        }
    }

    pub fn adopt_face(&mut self) {
        (self.face.sent, self.face.is_microphone_muted) = (None, false);
        self.limbs.memory.had_face = true;
        self.remember_body();
    }

    pub fn face_showed(&mut self, index: usize, shown: Option<String>) {
        if let Some(expression) = shown.clone().filter(|_| self.links[index].shown != shown) {
            self.note(Kind::FaceShown { expression });
        }
        self.links[index].shown = shown;
    }

    pub fn set_face_microphone_muted(&mut self, on: bool) {
        if std::mem::replace(&mut self.face.is_microphone_muted, on) != on {
            self.note(Kind::MicMuted { on });
            self.restart_silence_timer();
        }
    }

    pub fn is_face_microphone_muted(&self) -> bool {
        self.face.is_microphone_muted && self.pages().next().is_some()
    }

    fn faces(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.hello.has(PeerRole::Face))
    }

    /// The faces that take commands.
    fn pages(&self) -> impl Iterator<Item = &Link> {
        self.faces().filter(|face| face.transport == Transport::Socket)
    }

    fn face_report(&self) -> FaceReport {
        let intended = EXPRESSIONS[self.face.intended];
        let (shown, output) = match self.faces().last() {
            Some(face) => (face.shown.clone(), Output::Device),
            None if self.limbs.memory.had_face => (None, Output::Offline),
            None => (Some(intended.into()), Output::Virtual),
        };
        FaceReport { intended, shown, output }
    }
}
