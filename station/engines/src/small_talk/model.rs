use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

use candle_core::{Device, quantized::gguf_file::Content};
use candle_transformers::models::quantized_llama::ModelWeights;

use super::{
    context::{Context, Shelf},
    prompt::Template,
};
use crate::{EngineError, Job, Priority, Workers, error::AnyError};

/// A prompt is read in jobs of this many tokens. More would keep speech waiting for longer.
const TOKENS_PER_JOB: usize = 6;

/// A context takes 80 kB a token in the default model, so these bound the memory used.
const KEPT_OPENINGS: usize = 4;
const KEPT_CONVERSATIONS: usize = 6;

/// The weights, with what they have read lately.
pub struct Model {
    pub template: Template,
    blank: Arc<Context>,
    /// Kept apart so that busy conversations cannot push them out.
    pub openings: Shelf,
    pub conversations: Shelf,
    workers: Workers,
}

impl Model {
    pub async fn load(path: PathBuf, workers: &Workers) -> Result<Self, EngineError> {
        let load = move |job: &Job| read_gguf(&path, job).map_err(EngineError::load(&path));
        let (template, weights) = workers.run(Priority::Background, load).await?;
        Ok(Self {
            template,
            blank: Arc::new(Context::blank(weights)),
            openings: Shelf::new(KEPT_OPENINGS),
            conversations: Shelf::new(KEPT_CONVERSATIONS),
            workers: workers.clone(),
        })
    }

    fn nearest(&self, prompt: &[u32]) -> Arc<Context> {
        let found =
            [&self.conversations, &self.openings].into_iter().filter_map(|s| s.find(prompt));
        found.max_by_key(|context| context.tokens.len()).unwrap_or_else(|| self.blank.clone())
    }

    pub fn unread(&self, prompt: &[u32]) -> usize {
        prompt.len() - self.nearest(prompt).tokens.len()
    }

    /// Reads what is new in `prompt`. Each step is shelved, so a cancelled draft's work is not lost.
    pub async fn read(
        &self,
        prompt: &[u32],
        shelf: &Shelf,
        priority: Priority,
    ) -> Result<Arc<Context>, EngineError> {
        let mut context = self.nearest(prompt);
        shelf.keep(&context, None);
        let start = context.tokens.len();
        for step in prompt[start..].chunks(TOKENS_PER_JOB) {
            let next = self.extend(&context, step, priority).await?;
            shelf.keep(&next, (context.tokens.len() > start).then_some(&context));
            context = next;
        }
        Ok(context)
    }

    pub async fn extend(
        &self,
        context: &Arc<Context>,
        tokens: &[u32],
        priority: Priority,
    ) -> Result<Arc<Context>, EngineError> {
        let (context, tokens) = (context.clone(), tokens.to_vec());
        let step = move |_: &Job| context.extended(&tokens).map_err(EngineError::inference);
        self.workers.run(priority, step).await.map(Arc::new)
    }
}

fn read_gguf(path: &Path, job: &Job) -> Result<(Template, ModelWeights), AnyError> {
    let mut file = BufReader::new(Yielding { file: File::open(path)?, job });
    let content = Content::read(&mut file)?;
    let template = Template::from_gguf(&content)?;
    Ok((template, ModelWeights::from_gguf(content, &mut file, &Device::Cpu)?))
}

/// Makes each read a checkpoint, since candle loads a model in one call.
struct Yielding<'a> {
    file: File,
    job: &'a Job<'a>,
}

impl Read for Yielding<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.job.checkpoint().map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}

impl Seek for Yielding<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
