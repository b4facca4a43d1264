//! Work that a bot has handed to the engines. Removing a job cancels it.

use brain::{Event, Fault, Input, Kind};
use engines::Priority;
use futures::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use serde_json::Value;
use tokio_stream::StreamMap;
use vocabulary::{ChatEvent, ChatRequest, PieceId, RequestId, Time, UtteranceId, samples_in};

use super::{Bot, task::Task};
use crate::Error;

/// The most tokens that are joined into one input when they arrive together.
const TOKEN_BATCH: usize = 256;
/// An interim transcript that is replaced sooner than this was merely overtaken by a pause.
const SHED_MS: u32 = 1000;
/// A longer clip is more than a stop phrase, and would delay the stop phrases of other bots.
const MAX_STOP_PHRASE_SAMPLES: usize = samples_in(2000);

#[derive(Default)]
pub(super) struct Jobs {
    running: StreamMap<Job, BoxStream<'static, Done>>,
    chores_begun: u64,
    /// When the latest transcript was asked for, if it is an interim one.
    interim_since: Option<Time>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Job {
    Transcript(UtteranceId),
    Request(RequestId),
    Piece(PieceId),
    /// Scores the loudness peak whose clip ends at this time, in milliseconds.
    StopKeyword(i64),
    Enrich,
    Chore(u64),
}

pub(super) enum Done {
    Input(Input),
    Audio(PieceId, Result<Vec<f32>, String>),
}

impl Jobs {
    /// `None` if there are no jobs.
    pub async fn next(&mut self) -> Option<Done> {
        self.running.next().await.map(|(_, done)| done)
    }

    pub fn has(&self, job: &Job) -> bool {
        self.running.contains_key(job)
    }

    pub fn cancel(&mut self, job: &Job) {
        self.running.remove(job);
    }

    /// Starts a job that may end with no input for the brain.
    pub fn start_optional(
        &mut self,
        job: Job,
        work: impl Future<Output = Option<Input>> + Send + 'static,
    ) {
        let done = work.into_stream().filter_map(async |input| input.map(Done::Input));
        self.running.insert(job, done.boxed());
    }

    fn start(&mut self, job: Job, work: impl Future<Output = Done> + Send + 'static) {
        self.running.insert(job, work.into_stream().boxed());
    }
}

impl Task {
    pub fn transcribe(&mut self, utterance: UtteranceId, revision: u32, urgent: bool) {
        let (now, job) = (self.now(), Job::Transcript(utterance.clone()));
        let waited_ms = self.jobs.interim_since.take().map_or(0, |since| now.since(since));
        if waited_ms >= SHED_MS && self.jobs.has(&job) {
            self.note(Event {
                utterance_id: Some(utterance.clone()),
                ..Kind::Shed { waited_ms }.into()
            });
        }
        let (clip, earlier) = (self.ears.clip(&utterance), self.brain().heard(&utterance).into());
        let priority = if self.limbs.is_moving() && clip.len() <= MAX_STOP_PHRASE_SAMPLES {
            Priority::StopPhrase
        } else if urgent {
            Priority::Barge
        } else if self.brain().is_sounding(&utterance) {
            // Nobody is waiting for the words of speech that is still going on.
            self.jobs.interim_since = Some(now);
            Priority::Background
        } else {
            Priority::Transcript
        };
        let heard = self.speech.recognizer.recognize(clip, earlier, priority);
        self.jobs.start(job, async move {
            let result = heard.await.map_err(|error| error.to_string());
            Done::Input(Input::Transcript { utterance, revision, result })
        });
    }

    pub fn ask(&mut self, request: RequestId, chat: ChatRequest) {
        let Some((turn, cause)) = self.brain().asker(request) else { return };
        let model = self.chat.clone();
        let inputs = self.ground(chat, turn, cause).map(move |(chat, grounded)| {
            let batches = model.answer(chat).ready_chunks(TOKEN_BATCH);
            let events = batches.flat_map(|batch| stream::iter(join_text(batch)));
            let answer = events.map(move |event| Input::Model { request, event });
            stream::iter(grounded.map(Input::Note)).chain(answer)
        });
        self.jobs
            .running
            .insert(Job::Request(request), inputs.flatten_stream().map(Done::Input).boxed());
    }

    /// Starts work on the bot's memory, before any later call on the bot is served. Nothing waits
    /// for it, so its failure goes on the timeline.
    pub fn chore<F>(&mut self, work: impl FnOnce(Bot) -> F)
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        self.jobs.chores_begun += 1;
        self.chore_as(Job::Chore(self.jobs.chores_begun), work);
    }

    pub fn chore_as<F>(&mut self, job: Job, work: impl FnOnce(Bot) -> F)
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let Some(bot) = self.me.upgrade() else { return };
        let failure = work(bot).into_stream().filter_map(async |result| {
            let failed = Kind::Error { source: Fault::Memory, message: result.err()?.to_string() };
            Some(Done::Input(Input::Note(failed.into())))
        });
        self.jobs.running.insert(job, failure.boxed());
    }

    pub fn call(&mut self, request: RequestId, name: String, arguments: Value) {
        let result = self.use_tool(&name, arguments);
        self.jobs.start(Job::Request(request), async move {
            let text = result.await.unwrap_or_else(|error| format!("Error: {error}."));
            Done::Input(Input::ToolResult { request, text })
        });
    }

    pub fn synthesize(&mut self, piece: PieceId, text: String, urgent: bool) {
        let priority = if urgent { Priority::FirstPiece } else { Priority::Speech };
        let audio = self.speech.voice.speak(text, priority);
        self.jobs.start(Job::Piece(piece), async move {
            Done::Audio(piece, audio.await.map_err(|error| error.to_string()))
        });
    }
}

fn join_text(mut events: Vec<ChatEvent>) -> Vec<ChatEvent> {
    events.dedup_by(|next, before| match (before, next) {
        (ChatEvent::Text(before), ChatEvent::Text(next)) => {
            before.push_str(next);
            true
        }
        _ => false,
    });
    events
}
