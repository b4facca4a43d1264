//! A peer's own tools, called by the model or straight from the console.

use bodylink::{Holder, Refusal};
use brain::{Event, Kind, Via};
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Link;
use crate::{
    Bot, Error,
    bot::{abilities::check_fit, task::Task},
};

#[derive(Debug, Serialize, ToSchema)]
pub struct Acknowledged {
    /// False if the peer refused.
    pub ok: bool,
    pub peer: String,
    /// The command's id.
    pub id: u64,
    pub result: Value,
    pub error: Option<String>,
    /// The peer's next telemetry, if it came within half a second.
    pub telemetry: Option<Map<String, Value>>,
}

impl Bot {
    /// Sends one command, to the peer with this id or else to the one that has the tool.
    pub async fn command(
        &self,
        peer: Option<String>,
        name: String,
        arguments: Value,
    ) -> Result<Acknowledged, Error> {
        let send = move |task: &mut Task| {
            let (index, _) = task.find_tool(peer.as_deref(), &name)?;
            if let Some(tool) = task.links[index].hello.tools.iter().find(|tool| tool.name == name)
            {
                check_fit(&name, &tool.parameters, &arguments).map_err(Error::Invalid)?;
            }
            task.command_peer(Holder::Console, peer.as_deref(), &name, arguments)
        };
        self.visit(send).await??.await
    }

    /// Takes a picture that a peer sent apart from its link. False if the peer is not connected.
    pub async fn receive_frame(&self, peer: String, jpeg: Vec<u8>) -> Result<bool, Error> {
        let see = move |task: &mut Task| {
            let index = task.links.iter().position(|link| link.hello.id == peer);
            index.map(|index| task.see(index, jpeg)).is_some()
        };
        self.visit(see).await
    }

    /// The latest picture from a peer's camera.
    pub async fn frame(&self, peer: String) -> Result<Option<Vec<u8>>, Error> {
        let frame = move |task: &mut Task| {
            task.links.iter().find(|link| link.hello.id == peer)?.frame.clone()
        };
        Ok(self.visit(frame).await?.map(|jpeg| jpeg.to_vec()))
    }
}

impl Task {
    pub fn command_peer(
        &mut self,
        holder: Holder,
        peer: Option<&str>,
        name: &str,
        arguments: Value,
    ) -> Result<impl Future<Output = Result<Acknowledged, Error>> + use<>, Error> {
        let (index, moves) = self.find_tool(peer, name)?;
        let (now, link) = (self.now(), &mut self.links[index]);
        if moves {
            let blocked = link.guards.blocking(Some(name)).map(Refusal::Blocked);
            if let Err(why) = blocked.map_or_else(|| self.limbs.body.claim(now, holder, 0), Err) {
                self.note(Kind::BodyRefused { holder: holder.name().into(), why: why.to_string() });
                return Err(why.into());
            }
            link.moving = true;
        }
        let (wire, peer) = (link.wire.clone(), link.hello.id.clone());
        let answer = wire.command(name, arguments.clone());
        let via = (holder == Holder::Console).then_some(Via::DebugApi);
        self.note(Event {
            via,
            ..Kind::PeerCommand { peer: peer.clone(), name: name.into(), arguments }.into()
        });
        Ok(async move {
            let answer = answer.await?;
            let ok = answer.ack.error.is_none();
            let telemetry = if ok { wire.values_after(&answer).await } else { None };
            let bodylink::protocol::Ack { id, result, error } = answer.ack;
            Ok(Acknowledged { ok, peer, id, result, error, telemetry })
        })
    }

    /// Only a declared tool can be sent, since anything else might move without the checks.
    fn find_tool(&self, peer: Option<&str>, name: &str) -> Result<(usize, bool), Error> {
        let asked = |link: &Link| peer.is_none_or(|id| id == link.hello.id);
        let moves = |link: &Link| match link.hello.tools.iter().find(|tool| tool.name == name) {
            Some(tool) => Some(tool.moves),
            None => (name == "ping").then_some(false),
        };
        let links = || self.links.iter().enumerate().filter(|(_, link)| asked(link));
        links().find_map(|(index, link)| Some((index, moves(link)?))).ok_or_else(|| {
            let offer =
                |link: &Link| format!("{} has [{}]", link.hello.id, link.info().tools.join(", "));
            let offers = Vec::from_iter(self.links.iter().map(offer));
            let offers =
                if offers.is_empty() { "no peer is connected".into() } else { offers.join("; ") };
            let whom =
                peer.map_or("no peer has".into(), |id| format!("there is no peer {id} with"));
            Error::Missing(format!("{whom} a tool named {name:?}: {offers}"))
        })
    }
}
