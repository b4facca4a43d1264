//! A capture records a window of audio and pictures, while the bot makes no reply.

use brain::{Control, Input, Via};
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::{BotId, Span, Time};

use super::{Bot, Tape, tape::Capture, task::Task};
use crate::{Error, files::blocking, takes::Takes};

/// The capture that is recording, or else the last one. It is held in memory until the next.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaptureState {
    pub bot: BotId,
    pub recording: bool,
    /// Null if there has been none.
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub audio_ms: u32,
    pub frames: usize,
    /// Whether a take holds it. The next capture replaces one that none does.
    pub saved: bool,
}

impl Bot {
    pub async fn capture(&self) -> Result<CaptureState, Error> {
        let state = self.visit(|task| task.capture_state()).await?;
        let Some(ended_at) = state.ended_at else { return Ok(state) };
        let takes = Takes::in_data_folder(self.shared.settings.folder());
        blocking(move || {
            let mut loaded = takes.names()?.into_iter().filter_map(|name| takes.load(&name).ok());
            let saved = loaded
                .any(|take| take.captured && take.bot == state.bot && take.ended_at == ended_at);
            Ok(CaptureState { saved, ..state })
        })
        .await
    }

    pub async fn start_capture(&self) -> Result<CaptureState, Error> {
        self.visit(Task::start_capture).await?
    }

    pub async fn stop_capture(&self) -> Result<CaptureState, Error> {
        self.visit(|task| task.stop_capture(Some(Via::DebugApi))).await?
    }

    /// The capture, and when it ran.
    pub(crate) async fn captured(&self) -> Result<Option<(Tape, Span)>, Error> {
        self.visit(|task| {
            let Capture { tape, started_at, ended_at } = task.tapes.capture.as_ref()?;
            Some((tape.clone(), Span { start: *started_at, end: ended_at.unwrap_or(task.now()) }))
        })
        .await
    }

    pub(crate) async fn recent_tape(&self) -> Result<Tape, Error> {
        self.visit(|task| task.tapes.recent.clone()).await
    }
}

impl Task {
    fn start_capture(&mut self) -> Result<CaptureState, Error> {
        if self.capture_state().recording {
            return Err(Error::Refused(format!("{} is already recording a capture", self.id)));
        } else if self.settings.noticing.mute {
            return Err(Error::Refused(format!("{} is muted: unmute it first", self.id)));
        }
        self.tapes.capture =
            Some(Capture { tape: Tape::default(), started_at: self.now(), ended_at: None });
        self.handle(Input::Control {
            control: Control::Capture { on: true },
            via: Some(Via::DebugApi),
        });
        Ok(self.capture_state())
    }

    pub fn stop_capture(&mut self, via: Option<Via>) -> Result<CaptureState, Error> {
        let now = self.now();
        let recording = self.tapes.capture.as_mut().filter(|capture| capture.ended_at.is_none());
        let idle = || Error::Refused(format!("{} is not recording a capture", self.id));
        recording.ok_or_else(idle)?.ended_at = Some(now);
        self.handle(Input::Control { control: Control::Capture { on: false }, via });
        Ok(self.capture_state())
    }

    fn capture_state(&self) -> CaptureState {
        let capture = self.tapes.capture.as_ref();
        CaptureState {
            bot: self.id.clone(),
            recording: capture.is_some_and(|capture| capture.ended_at.is_none()),
            started_at: capture.map(|capture| capture.started_at),
            ended_at: capture.and_then(|capture| capture.ended_at),
            audio_ms: capture.map_or(0, |capture| capture.tape.audio_ms()),
            frames: capture.map_or(0, |capture| capture.tape.pictures.len()),
            saved: false,
        }
    }
}
