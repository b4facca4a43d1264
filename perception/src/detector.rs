use std::path::Path;
use std::sync::Arc;

use rten::{Model, RunOptions, ThreadPool};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, Tensor};
use vocabulary::SAMPLE_RATE;

use crate::ModelError;
use crate::frame::FRAME;

const SILERO_CONTEXT: usize = 64;
const SILERO_WINDOW: usize = SILERO_CONTEXT + 2 * FRAME;

/// A voice activity model. Clones share its weights.
#[derive(Clone)]
pub struct Detector(Option<Arc<Silero>>);

impl Detector {
    /// Silero VAD, the better of the two at telling voices from other sounds.
    pub fn silero(path: &Path) -> Result<Self, ModelError> {
        let thread = Arc::new(ThreadPool::with_num_threads(1));
        let model = Model::load_file(path).map_err(|error| ModelError::loading(path, error))?;
        let silero = Arc::new(Silero { model, thread });
        // A file that is some other model is refused now, rather than on every frame.
        SileroStream::new(&silero).run().map_err(|error| ModelError::loading(path, error))?;
        Ok(Self(Some(silero)))
    }

    /// Earshot, whose weights are built in.
    pub fn earshot() -> Self {
        Self(None)
    }

    pub fn name(&self) -> &'static str {
        if self.0.is_some() { "silero" } else { "earshot" }
    }

    pub(crate) fn stream(&self) -> Stream {
        match &self.0 {
            Some(silero) => Stream::Silero(SileroStream::new(silero)),
            None => Stream::Earshot(Box::default()),
        }
    }
}

/// A detector's state for one microphone.
pub(crate) enum Stream {
    Earshot(Box<earshot::Detector>),
    Silero(SileroStream),
}

impl Stream {
    /// How likely it is that the latest audio is a voice.
    pub fn score(&mut self, frame: &[f32; FRAME]) -> f32 {
        match self {
            Self::Earshot(earshot) => earshot.predict_f32(frame),
            Self::Silero(silero) => silero.score(frame),
        }
    }
}

struct Silero {
    model: Model,
    /// On the shared pool, each frame would queue behind recognition and synthesis.
    thread: Arc<ThreadPool>,
}

pub(crate) struct SileroStream {
    silero: Arc<Silero>,
    window: Vec<f32>,
    state: Tensor<f32>,
    score: f32,
}

impl SileroStream {
    fn new(silero: &Arc<Silero>) -> Self {
        let (window, state) = (vec![0.0; SILERO_CONTEXT], Tensor::zeros(&[2, 1, 128]));
        Self { silero: silero.clone(), window, state, score: 0.0 }
    }

    fn score(&mut self, frame: &[f32; FRAME]) -> f32 {
        self.window.extend(frame);
        if self.window.len() == SILERO_WINDOW {
            self.run().expect("it ran on inputs of these shapes when it was loaded");
        }
        self.score
    }

    fn run(&mut self) -> Result<(), ModelError> {
        let Silero { model, thread } = &*self.silero;
        self.window.resize(SILERO_WINDOW, 0.0);
        let inputs = vec![
            (
                model.node_id("input")?,
                NdTensor::from_data([1, SILERO_WINDOW], self.window.clone()).into(),
            ),
            (model.node_id("state")?, self.state.view().into()),
            (model.node_id("sr")?, Tensor::from(SAMPLE_RATE as i32).into()),
        ];
        let outputs = [model.node_id("output")?, model.node_id("stateN")?];
        let options = RunOptions::default().with_thread_pool(Some(thread.clone()));
        let [score, state] = model.run_n(inputs, outputs, Some(options))?;
        self.score = Tensor::<f32>::try_from(score)?.item().copied().unwrap_or(0.0);
        self.state = state.try_into()?;
        self.window.drain(..SILERO_WINDOW - SILERO_CONTEXT);
        Ok(())
    }
}
