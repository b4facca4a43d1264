//! The firmware's queue and state rules, with a network in front of them, on virtual time.

use std::collections::VecDeque;

use axum::extract::ws::Message;
use perception::audio::{OpusReader, OpusWriter};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, error::TryRecvError};
use tokio::time::{Duration, sleep};

const TICK_MS: u32 = 10;
const PACKET_MS: u32 = 60;
const QUEUE_PACKETS: usize = 40;
/// How long the main task takes to notice a message.
const MAIN_TASK_MS: u32 = 30;
/// The tool `self.slow` keeps it busy, as taking a photo does.
const SLOW_MS: u32 = 4000;
const WALK_MS: u32 = 5000;
const TOOLS_A_PAGE: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Idle,
    Listening,
    Speaking,
}

#[derive(Clone, Copy, Default)]
pub struct Build {
    pub version: u8,
    pub tools: &'static [&'static str],
    /// The network holds messages back, and delivers them together this often.
    pub burst_ms: u32,
}

/// What a person would have seen and heard, and what went wrong inside.
#[derive(Default)]
pub struct Seen {
    pub hung_up: bool,
    pub played: Vec<f32>,
    /// When each packet began to play.
    pub played_at: Vec<u32>,
    pub overflowed: usize,
    /// Packets that came outside the speaking state, or were cleared on entering it.
    pub discarded: usize,
    pub messages: Vec<Value>,
    pub longest_silence_ms: u32,
    pub calls: Vec<(String, Value)>,
    pub most_queued_moves: usize,
}

pub struct Firmware {
    pub state: State,
    pub seen: Seen,
    pub now: u32,
    /// What the microphone is about to pick up.
    pub room: VecDeque<f32>,
    build: Build,
    mode: &'static str,
    socket: (UnboundedSender<Message>, UnboundedReceiver<Message>),
    codec: (OpusWriter, OpusReader),
    silence: Vec<u8>,
    queue: VecDeque<Vec<f32>>,
    speaker_free_at: u32,
    owes_listen_start: bool,
    main_task: VecDeque<(u32, Value)>,
    /// When each queued move will have ended.
    moves: VecDeque<u32>,
    heard_at: u32,
}

impl Firmware {
    pub fn connect(
        build: Build,
        socket: (UnboundedSender<Message>, UnboundedReceiver<Message>),
    ) -> Self {
        let firmware = Self {
            state: State::Idle,
            seen: Seen::default(),
            now: 0,
            room: VecDeque::new(),
            build,
            mode: "",
            socket,
            codec: Default::default(),
            silence: OpusWriter::default().write(&[0.0; 960]),
            queue: VecDeque::new(),
            speaker_free_at: 0,
            owes_listen_start: false,
            main_task: VecDeque::new(),
            moves: VecDeque::new(),
            heard_at: 0,
        };
        firmware
            .send(json!({"type": "hello", "version": build.version, "features": {"mcp": true}}));
        firmware
    }

    pub fn send(&self, message: Value) {
        self.send_raw(Message::text(message.to_string()));
    }

    pub fn send_raw(&self, message: Message) {
        self.socket.0.send(message).ok();
    }

    pub fn send_audio(&mut self, samples: &[f32]) {
        let packet = match samples.iter().all(|sample| *sample == 0.0) {
            true => self.silence.clone(),
            false => self.codec.0.write(samples),
        };
        self.send_raw(Message::binary([self.header(packet.len()), packet].concat()));
    }

    /// A wake word or a button, which interrupts a reply without waiting for the station.
    pub fn listen(&mut self, mode: &'static str) {
        if self.state == State::Speaking {
            self.send(json!({"type": "abort"}));
        }
        (self.mode, self.state) = (mode, State::Listening);
        self.send(json!({"type": "listen", "state": "start", "mode": mode}));
    }

    /// The firmware's condition for entering power-save mode.
    pub fn can_sleep(&self) -> bool {
        self.state == State::Idle && self.seen.hung_up
    }

    pub fn release(&mut self) {
        if self.state == State::Listening {
            self.state = State::Idle;
            self.send(json!({"type": "listen", "state": "stop"}));
        }
    }

    /// One field of each message that has it.
    pub fn shown(&self, kind: &str, field: &str) -> Vec<&str> {
        let messages = self.seen.messages.iter().filter(|message| message["type"] == kind);
        messages.filter_map(|message| message[field].as_str()).collect()
    }

    pub async fn run(&mut self, ms: u32) {
        for _ in 0..ms / TICK_MS {
            sleep(Duration::from_millis(TICK_MS.into())).await;
            self.now += TICK_MS;
            if self.now.is_multiple_of(self.build.burst_ms.max(TICK_MS)) {
                self.receive();
            }
            while let Some((_, job)) = self.main_task.pop_front_if(|(at, _)| *at <= self.now) {
                self.apply(&job);
            }
            self.moves.retain(|end| *end > self.now);
            self.play_and_record();
        }
    }

    fn header(&self, size: usize) -> Vec<u8> {
        match self.build.version {
            2 => [0x0002_0000, 0, 0, size as u32].map(u32::to_be_bytes).concat(),
            3 => [0, size as u16].map(u16::to_be_bytes).concat(),
            _ => Vec::new(),
        }
    }

    fn receive(&mut self) {
        loop {
            match self.socket.1.try_recv() {
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => {
                    return (self.seen.hung_up, self.state) = (true, State::Idle);
                }
                Ok(Message::Ping(bytes)) => self.send_raw(Message::Pong(bytes)),
                Ok(Message::Binary(bytes)) => self.enqueue(&bytes),
                Ok(message) => self.schedule(message.to_text().unwrap().parse().unwrap()),
            }
        }
    }

    fn enqueue(&mut self, bytes: &[u8]) {
        let (header, packet) = bytes.split_at(self.header(0).len());
        assert_eq!(header, self.header(packet.len()));
        let samples = self.codec.1.read_next(packet);
        assert_eq!(samples.len(), 960);
        match self.state {
            State::Speaking if self.queue.len() < QUEUE_PACKETS => self.queue.push_back(samples),
            State::Speaking => self.seen.overflowed += 1,
            _ => self.seen.discarded += 1,
        }
    }

    fn schedule(&mut self, message: Value) {
        let silence = self.now - std::mem::replace(&mut self.heard_at, self.now);
        self.seen.longest_silence_ms = self.seen.longest_silence_ms.max(silence);
        let is_slow = message["payload"]["params"]["name"] == "self.slow";
        let busy_until = self.main_task.back().map_or(0, |(at, _)| *at);
        let at = busy_until.max(self.now + MAIN_TASK_MS) + if is_slow { SLOW_MS } else { 0 };
        self.seen.messages.push(message.clone());
        self.main_task.push_back((at, message));
    }

    fn apply(&mut self, message: &Value) {
        match (message["state"].as_str(), self.state) {
            _ if self.seen.hung_up => {}
            (Some("start"), State::Idle | State::Listening) => {
                self.seen.discarded += self.queue.drain(..).count();
                self.state = State::Speaking;
            }
            (Some("stop"), State::Speaking) if matches!(self.mode, "auto" | "realtime") => {
                (self.state, self.owes_listen_start) = (State::Listening, self.mode == "auto");
            }
            (Some("stop"), State::Speaking) => self.state = State::Idle,
            _ if message["payload"]["id"].is_i64() => {
                let (request, result) = (&message["payload"], self.serve(&message["payload"]));
                self.send(
                    json!({"type": "mcp", "payload": {"id": request["id"], "result": result}}),
                );
            }
            _ => {}
        }
    }

    fn serve(&mut self, request: &Value) -> Value {
        let params = &request["params"];
        match request["method"].as_str().unwrap() {
            "initialize" => json!({"capabilities": {"tools": {}}}),
            "tools/list" => {
                let tools = self.build.tools;
                let first = match params["cursor"].as_str().unwrap_or_default() {
                    "" => 0,
                    cursor => {
                        tools.iter().position(|name| *name == cursor).expect("a known cursor")
                    }
                };
                let schema =
                    json!({"type": "object", "properties": {"amount": {"type": "integer"}}});
                let tool = |name| json!({"name": name, "description": "", "inputSchema": schema});
                let page = Vec::from_iter(tools[first..].iter().take(TOOLS_A_PAGE).map(tool));
                json!({"tools": page, "nextCursor": tools.get(first + TOOLS_A_PAGE)})
            }
            _ => {
                let text = self.call(params["name"].as_str().unwrap(), &params["arguments"]);
                json!({"content": [{"type": "text", "text": text}], "isError": false})
            }
        }
    }

    fn call(&mut self, name: &str, arguments: &Value) -> &'static str {
        let (start, mut arguments) = (*self.moves.back().unwrap_or(&self.now), arguments.clone());
        match name.rsplit('.').next().unwrap() {
            "get_status" => return if self.moves.is_empty() { "idle" } else { "moving" },
            "stop" => self.moves.clear(),
            "action" | "walk_forward" => self.moves.push_back(start + WALK_MS),
            "servo_sequences" => {
                let sequence: Value = arguments["sequence"].as_str().unwrap().parse().unwrap();
                arguments = sequence["a"][0]["s"].clone();
                self.moves.push_back(start + sequence["a"][0]["v"].as_u64().unwrap() as u32 + 20);
            }
            _ => {}
        }
        self.seen.most_queued_moves = self.seen.most_queued_moves.max(self.moves.len());
        self.seen.calls.push((name.into(), arguments));
        "true"
    }

    fn play_and_record(&mut self) {
        if self.speaker_free_at <= self.now {
            if let Some(samples) = self.queue.pop_front() {
                self.speaker_free_at = self.now + PACKET_MS;
                self.seen.played.extend(samples);
                self.seen.played_at.push(self.now);
            } else if std::mem::take(&mut self.owes_listen_start) && self.state == State::Listening
            {
                self.listen(self.mode);
            }
        }
        if self.now.is_multiple_of(PACKET_MS) {
            let sound = Vec::from_iter((0..960).map(|_| self.room.pop_front().unwrap_or(0.0)));
            let hears = match self.state {
                State::Idle => false,
                State::Listening => !self.owes_listen_start,
                State::Speaking => self.mode == "realtime",
            };
            if hears {
                self.send_audio(&sound);
            }
        }
    }
}
