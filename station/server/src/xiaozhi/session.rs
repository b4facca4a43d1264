use bodylink::{
    FaultKind, Pose,
    protocol::{FromPeer, Hello, PeerRole, ToPeer},
};
use brain::{Control, Event, Kind};
use serde_json::{Value, json};
use vocabulary::Time;

use super::{
    body::Body,
    driver::Guest,
    effect::Effect,
    mcp::{Mcp, Outcome, Purpose},
    microphone::Microphone,
    speaker::{PACKET_MS, START_PING, Speaker},
    tools::Tools,
};

/// A device gives up on a channel that has been silent for two minutes.
const KEEP_ALIVE_MS: u32 = 60_000;
const DOZE_MS: u32 = 1000;

/// One connection to a device, from its hello on.
///
/// Call [`Session::handle`] with each input, perform the effects in order, and send
/// [`Input::Tick`] at [`Session::deadline`].
pub(super) struct Session {
    guest: Guest,
    microphone: Microphone,
    speaker: Speaker,
    mcp: Mcp,
    tools: Tools,
    body: Body,
    keep_alive_at: Time,
    doze_at: Time,
}

pub(super) enum Input {
    Tick,
    /// A text message from the device.
    Message(Value),
    Heard(Vec<f32>),
    Pong(u64),
    Voice(Vec<f32>),
    /// Drop the voice that has not been sent.
    Clear,
    Event(Box<Event>),
    Link(ToPeer),
}

impl Session {
    /// Answers the device's hello.
    pub fn open(now: Time, guest: Guest, hello: &Value) -> (Self, Vec<Effect>) {
        let (microphone, speaker, mcp, tools) = Default::default();
        let (body, keep_alive_at) = (Body::new(&tools), now.after(KEEP_ALIVE_MS));
        let mut session =
            Self { guest, microphone, speaker, mcp, tools, body, keep_alive_at, doze_at: now };
        // Opus decodes to any rate, and this is the one at which most boards play.
        let audio = json!({"format": "opus", "sample_rate": 24_000, "channels": 1, "frame_duration": PACKET_MS});
        let answer = json!({"type": "hello", "transport": "websocket", "session_id": format!("s{}", now.0), "audio_params": audio});
        let next = if hello["features"]["mcp"] == true {
            let params = json!({
                "protocolVersion": "2024-11-05",
                "clientInfo": {"name": "station", "version": env!("CARGO_PKG_VERSION")},
                "capabilities": {"vision": {"url": session.guest.vision_url, "token": session.guest.token}},
            });
            session.mcp.request(now, Purpose::Initialize, params)
        } else {
            session.greet()
        };
        (session, vec![Effect::Send(answer), next])
    }

    pub fn handle(&mut self, now: Time, input: Input) -> Vec<Effect> {
        let mut effects = Vec::new();
        let out = &mut effects;
        match input {
            Input::Tick => {}
            Input::Message(message) => self.read(now, &message, out),
            Input::Heard(samples) => self.microphone.hear(now, samples, out),
            Input::Pong(START_PING) => self.speaker.pong(),
            Input::Pong(id) => out.push(Effect::ack(id, Ok(Value::Null))),
            Input::Voice(samples) => self.speaker.queue(samples),
            Input::Clear => self.speaker.clear(),
            Input::Event(event) => self.follow(now, *event, out),
            Input::Link(ToPeer::Command { id, name, arguments }) => {
                match self.obey(now, id, &name, arguments) {
                    Ok(effects) => out.extend(effects),
                    Err(why) => out.extend([Effect::ack(id, Err(why)), self.body.report()]),
                }
            }
            Input::Link(ToPeer::Face { expression, .. }) => {
                self.speaker.show(self.tools.board().emotion(&expression), out);
            }
            Input::Link(_) => {}
        }
        self.poll(now, out);
        effects
    }

    /// Says where the bot last left the joints.
    pub fn resume_from(&mut self, pose: Pose) {
        self.body.pose = pose;
    }

    pub fn is_known_robot(&self) -> bool {
        self.tools.is_known_robot()
    }

    pub fn deadline(&self) -> Time {
        let parts = [
            self.microphone.deadline(),
            self.speaker.deadline(),
            self.mcp.deadline(),
            self.body.deadline(&self.mcp),
            self.may_doze().then_some(self.doze_at),
        ];
        parts.into_iter().flatten().fold(self.keep_alive_at, Time::min)
    }

    fn may_doze(&self) -> bool {
        self.microphone.allows_sleep() && self.speaker.is_quiet()
    }

    fn poll(&mut self, now: Time, out: &mut Vec<Effect>) {
        while let Some((purpose, outcome)) = self.mcp.expire(now) {
            self.answered(now, purpose, outcome, out);
        }
        self.microphone.poll(now, out);
        self.speaker.poll(now, self.mcp.busy_since(), out);
        self.body.poll(now, &mut self.mcp, out);
        if self.keep_alive_at <= now {
            self.keep_alive_at = now.after(KEEP_ALIVE_MS);
            out.push(Mcp::initialized());
        }
        if self.may_doze() && self.doze_at <= now {
            self.doze_at = now.after(DOZE_MS);
            out.push(Effect::Doze);
        }
    }

    fn read(&mut self, now: Time, message: &Value, out: &mut Vec<Effect>) {
        let text = |key: &str| message[key].as_str().unwrap_or_default();
        match (text("type"), text("state")) {
            ("listen", "start") => self.microphone.start(now, text("mode") == "manual", out),
            ("listen", "stop") => self.microphone.stop(out),
            ("listen", "detect") => self.microphone.detect(now, text("text")),
            ("abort", _) => {
                self.speaker.abort(out);
                out.push(Effect::Control(Control::Summon));
            }
            ("mcp", _) => {
                if let Some((purpose, outcome)) = self.mcp.answer(&message["payload"]) {
                    self.answered(now, purpose, outcome, out);
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, now: Time, Event { kind, text, .. }: Event, out: &mut Vec<Effect>) {
        match (kind, text) {
            (Kind::Verdict(judged), Some(text)) if judged.verdict.is_admitted() => {
                out.push(Effect::Send(json!({"type": "stt", "text": text})));
            }
            (Kind::Piece { started_at, .. }, Some(text)) => self.speaker.subtitle(started_at, text),
            (Kind::PlaybackEnd, _) => self.speaker.end_reply(now),
            _ => {}
        }
    }

    /// Carries out one of the link's commands.
    fn obey(
        &mut self,
        now: Time,
        id: u64,
        name: &str,
        arguments: Value,
    ) -> Result<Vec<Effect>, String> {
        let call = match name {
            "ping" => return Ok(vec![Effect::Ping(id)]),
            "recover" => None,
            "move" => {
                let goals = serde_json::from_value(arguments["parts"].clone());
                self.body.aim(goals.map_err(|error| error.to_string())?);
                None
            }
            "stop" => return self.stop_body(now, id),
            "snapshot" => {
                let camera = self.tools.camera().ok_or("it has no camera")?;
                Some(json!({"name": camera, "arguments": {"question": "What do you see?"}}))
            }
            _ => {
                let (own_name, moves) = self.tools.resolve(name, &arguments)?;
                if moves {
                    self.body.act(now)?;
                }
                Some(json!({"name": own_name, "arguments": arguments}))
            }
        };
        Ok(vec![match call {
            Some(call) => self.mcp.request(now, Purpose::Command(id), call),
            None => Effect::ack(id, Ok(Value::Null)),
        }])
    }

    /// The command `id` is acknowledged only by an answer from the device: a tool's, or a pong.
    fn stop_body(&mut self, now: Time, id: u64) -> Result<Vec<Effect>, String> {
        let mut calls = self.body.stop()?;
        let Some(last_call) = calls.pop() else { return Ok(vec![Effect::Ping(id)]) };
        let calls = calls.into_iter().map(|call| (Purpose::Stop, call));
        let calls = calls.chain([(Purpose::Command(id), last_call)]);
        Ok(calls.map(|(purpose, call)| self.mcp.request(now, purpose, call)).collect())
    }

    fn answered(&mut self, now: Time, purpose: Purpose, outcome: Outcome, out: &mut Vec<Effect>) {
        match (purpose, outcome) {
            (Purpose::Initialize, Ok(_)) => {
                out.extend([Mcp::initialized(), self.mcp.request(now, Purpose::List, json!({}))]);
            }
            (Purpose::List, Ok(page)) => out.push(match self.tools.add_page(&page) {
                Some(cursor) => self.mcp.request(now, Purpose::List, json!({"cursor": cursor})),
                None => self.greet(),
            }),
            (Purpose::Initialize | Purpose::List, Err(_)) => out.push(self.greet()),
            (Purpose::Command(id), outcome) => out.push(Effect::ack(id, outcome)),
            (Purpose::Status, Ok(status)) => self.body.status_is(status == "idle", out),
            (Purpose::Step | Purpose::Stop, Ok(_)) => {}
            (Purpose::Step | Purpose::Stop | Purpose::Status, Err(message)) => {
                out.push(Effect::Report(FromPeer::Fault { kind: FaultKind::Device, message }));
            }
        }
    }

    /// Describes the device as a peer.
    fn greet(&mut self) -> Effect {
        self.body = Body::new(&self.tools);
        let tools = self.tools.describe_offered();
        let bodylink::Profile { joints, gestures, .. } = self.body.profile.clone();
        let mut roles = vec![PeerRole::Face];
        let moves = !joints.is_empty() || tools.iter().any(|tool| tool.moves);
        roles.extend(moves.then_some(PeerRole::Body));
        roles.extend(self.tools.camera().map(|_| PeerRole::Camera));
        let id = self.guest.id.clone();
        Effect::Greet(Box::new(Hello { id, roles, joints, gestures, tools, ..Hello::default() }))
    }
}
