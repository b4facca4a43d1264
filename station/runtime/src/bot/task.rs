use std::{collections::VecDeque, future::pending, sync::Arc};

use bodylink::Holder;
use brain::{Abilities, Brain, Control, Effect, Event, Input, Kept, Kind};
use engines::{Chat, Speech};
use monitoring::Recorder;
use perception::audio::to_wav;
use tokio::sync::{broadcast, mpsc};
use tokio_util::sync::CancellationToken;
use vocabulary::{BotId, Time};

use super::{
    Visit, WeakBot,
    audio_peer::{Peer, ToSpeaker},
    body::{BodyMemory, Limbs},
    ear::Ears,
    face::Face,
    jobs::{Done, Job, Jobs},
    link::Link,
    mind::Mind,
    player::Player,
    quiet_hours::QuietSchedule,
    tape::Tapes,
};
use crate::{
    Notes,
    settings::{BotSettings, Change},
    station::Shared,
};

/// Events that can wait for a caller who is following them.
const WATCHED_EVENTS: usize = 8192;

/// The one owner of a bot's state. It only routes: inputs to the brain, effects to the parts.
pub(super) struct Task {
    pub id: BotId,
    pub shared: Arc<Shared>,
    pub me: WeakBot,
    /// Set to end the task.
    pub exit: Option<Exit>,
    pub settings: BotSettings,
    pub recorder: Recorder,
    pub ears: Ears,
    pub player: Player,
    pub peer: Option<Peer>,
    pub peers_joined: u64,
    /// Those who only listen to the voice.
    pub audience: Vec<mpsc::Sender<ToSpeaker>>,
    /// Callers who are following the events.
    watchers: Vec<mpsc::Sender<Event>>,
    pub links: Vec<Link>,
    pub limbs: Limbs,
    /// How many times the emergency stop has been set.
    pub estop_count: u64,
    pub face: Face,
    pub mind: Mind,
    pub tapes: Tapes,
    /// What the brain was last offered.
    pub abilities: Abilities,
    /// Inputs that came up while effects were being performed.
    pub later: VecDeque<Input>,
    pub jobs: Jobs,
    /// The jobs that score loudness peaks, each with its peak's level.
    pub pending_peaks: Vec<(Job, f32)>,
    pub chat: Arc<dyn Chat>,
    pub speech: Speech,
    pub notes: Notes,
    noted: mpsc::Receiver<Kind>,
    setting_changes: broadcast::Receiver<Change>,
    quiet_hours: QuietSchedule,
}

pub(super) enum Exit {
    Deleted,
    /// The bot starts again once the clock has jumped.
    SetBack {
        ms: i64,
        jumped: CancellationToken,
    },
}

impl Task {
    pub fn new(me: WeakBot, (kept, memory): (Kept, BodyMemory)) -> Self {
        let (shared, id) = (me.shared.clone(), me.id.clone());
        let setting_changes = shared.settings.subscribe();
        let settings = shared.settings.of_bot(&id);
        let brain = Brain::new(shared.clock.now(), settings.rules.clone(), kept);
        let (notes, noted) = Notes::channel();
        Self {
            recorder: Recorder::new(shared.journal.clone(), id.clone(), brain),
            chat: shared.engines.models.choose(&settings, &notes),
            speech: shared.engines.speech_for(&settings, &notes),
            notes,
            noted,
            setting_changes,
            ears: Ears::default(),
            player: Player::default(),
            peer: None,
            peers_joined: 0,
            audience: Vec::new(),
            watchers: Vec::new(),
            links: Vec::new(),
            limbs: Limbs::configured(&settings.body, memory),
            estop_count: 0,
            face: Face::default(),
            mind: Mind::default(),
            tapes: Tapes::default(),
            me,
            exit: None,
            abilities: Abilities::default(),
            later: VecDeque::new(),
            jobs: Jobs::default(),
            pending_peaks: Vec::new(),
            quiet_hours: QuietSchedule::default(),
            id,
            shared,
            settings,
        }
    }

    pub fn brain(&self) -> &Brain {
        self.recorder.brain()
    }

    pub fn now(&self) -> Time {
        self.shared.clock.now()
    }

    pub async fn run(
        &mut self,
        visits: &mut mpsc::Receiver<Visit>,
        urgent_visits: &mut mpsc::Receiver<Visit>,
    ) {
        self.configure_body();
        self.offer_abilities();
        self.plan_summary();
        let (clock, mut new_tools) = (self.shared.clock.clone(), self.shared.mcp.changes());
        while self.exit.is_none() {
            self.do_what_is_due();
            let deadline = self.deadline();
            let alarm = async {
                match deadline {
                    Some(at) => clock.sleep_until(at).await,
                    None => pending().await,
                }
            };
            tokio::select! {
                biased;
                Some(visit) = urgent_visits.recv() => visit(self),
                change = self.setting_changes.recv() => match change {
                    Ok(Change { bot: Some(bot), .. }) if bot != self.id => {}
                    Ok(Change { keys, .. }) => self.reconfigure(keys),
                    Err(_lagged) => self.reconfigure(Vec::new()),
                },
                () = Peer::closed(self.peer.as_ref()) => self.lose_peer(),
                Some(feedback) = self.limbs.feedback.recv() => self.body_said(feedback),
                Some(done) = self.jobs.next() => self.finish(done),
                Some(kind) = self.noted.recv() => self.note(kind),
                Ok(()) = new_tools.changed() => self.offer_abilities(),
                visit = visits.recv() => match visit {
                    Some(visit) => visit(self),
                    None => return,
                },
                () = alarm => {}
            }
        }
    }

    fn deadline(&self) -> Option<Time> {
        let deadlines = [
            self.brain().deadline(),
            self.player.deadline(&self.settings.playback),
            self.ears.deadline(),
            self.peer.as_ref().and_then(Peer::deadline),
            self.quiet_hours.deadline(),
            self.limbs.deadline(),
            self.mind.summary_due,
            self.tapes.deadline(),
        ];
        deadlines.into_iter().flatten().min()
    }

    fn do_what_is_due(&mut self) {
        let now = self.now();
        let hours = &self.settings.playback.quiet_hours;
        if let Some(control) = self.quiet_hours.poll(hours, &self.shared.clock) {
            self.control(control);
        }
        for input in self.ears.flush_stalled(now) {
            self.handle(input);
        }
        if self.brain().deadline().is_some_and(|deadline| deadline <= now) {
            self.handle(Input::Tick);
        }
        if self.tapes.deadline().is_some_and(|deadline| deadline <= now) {
            self.stop_capture(None).ok();
        }
        self.summarize_when_due();
        self.serve_peer();
        self.settle();
        self.spot_stop_keyword();
    }

    /// Brings the body, the face and the brain up to date with each other.
    pub fn settle(&mut self) {
        loop {
            self.drive_body();
            self.update_face();
            let Some(input) = self.later.pop_front() else { return };
            self.handle(input);
        }
    }

    /// Puts something on the timeline.
    pub fn note(&mut self, event: impl Into<Event>) {
        self.later.push_back(Input::Note(event.into()));
    }

    fn reconfigure(&mut self, keys: Vec<String>) {
        self.settings = self.shared.settings.of_bot(&self.id);
        self.chat = self.shared.engines.models.choose(&self.settings, &self.notes);
        self.speech = self.shared.engines.speech_for(&self.settings, &self.notes);
        self.ears.configure(&self.settings);
        if self.settings.noticing.mute {
            self.forget_pictures();
        }
        if keys.iter().any(|key| key == "BODY_PROFILE") {
            self.reload_body_profile();
        }
        self.note(Kind::ConfigChange { keys });
        self.configure_body();
        self.offer_abilities();
        if self.settings.rules != *self.brain().rules() {
            self.handle(Input::Rules(Box::new(self.settings.rules.clone())));
        }
    }

    pub fn shut_down(&mut self) {
        self.halt_body("the station stopped");
        self.control(Control::Shutdown);
    }

    pub fn control(&mut self, control: Control) {
        self.handle(Input::Control { control, via: None });
    }

    pub fn handle(&mut self, input: Input) {
        // Telemetry changes all the time, so the brain learns of it only when it may be needed.
        let grounding = input.may_ask().then(|| self.grounding());
        if let Some(grounding) = grounding.filter(|new| new.as_deref() != self.brain().grounding())
        {
            self.handle(Input::Grounding(grounding));
        }
        for effect in self.recorder.handle(self.now(), input) {
            self.perform(effect);
        }
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Transcribe { utterance, revision, urgent } => {
                self.transcribe(utterance, revision, urgent);
            }
            Effect::Close { utterance, started_at } => {
                self.jobs.cancel(&Job::Transcript(utterance.clone()));
                let clip = self.ears.close(&utterance);
                self.keep_clip(started_at, &clip);
            }
            Effect::Ask { request, chat } => self.ask(request, chat),
            Effect::Cancel { request } => self.jobs.cancel(&Job::Request(request)),
            Effect::Call { request, name, arguments } => self.call(request, name, arguments),
            Effect::Synthesize { piece, text, urgent } => self.synthesize(piece, text, urgent),
            Effect::Play { piece, at } => self.player.play(piece, at),
            Effect::Duck { on } => self.player.duck(on),
            Effect::Hush => self.hush(),
            Effect::Discard { pieces } => {
                for piece in pieces {
                    self.jobs.cancel(&Job::Piece(piece));
                    self.player.discard(piece);
                }
            }
            Effect::Event(event) => self.announce(event),
            Effect::Cue { name } => self.cue(&name),
            Effect::Withdraw => self.limbs.body.withdraw(self.shared.clock.now(), Holder::Brain),
            Effect::Halt => self.halt_body("told to stop"),
            Effect::HaltWithReason { why } => self.halt_body(&why),
            Effect::Keep => {}
        }
    }

    fn finish(&mut self, done: Done) {
        let input = match done {
            Done::Input(input) => input,
            Done::Audio(piece, audio) => {
                let result = audio.map(|audio| self.player.hold(piece, audio));
                Input::Synthesized { piece, result }
            }
        };
        self.handle(input);
    }

    pub fn subscribe(&mut self) -> mpsc::Receiver<Event> {
        let (sender, events) = mpsc::channel(WATCHED_EVENTS);
        self.watchers.retain(|watcher| !watcher.is_closed());
        self.watchers.push(sender);
        events
    }

    fn announce(&mut self, event: Event) {
        if let Kind::Error { message, .. } = &event.kind {
            tracing::warn!(bot = %self.id, "{message}");
        }
        self.notice(&event);
        self.watchers.retain(|watcher| watcher.try_send(event.clone()).is_ok());
    }

    pub fn keep_clip(&mut self, started_at: Time, clip: &[f32]) {
        let wav = to_wav(clip);
        self.offer_clip(&wav);
        if self.shared.settings.retention().audio_days > 0 {
            self.shared.journal.keep_clip(&self.id, started_at, wav);
        }
    }
}
