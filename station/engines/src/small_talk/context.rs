use std::{collections::VecDeque, sync::Arc};

use candle_core::{Device, Tensor};
use candle_transformers::{models::quantized_llama::ModelWeights, utils::apply_repeat_penalty};
use parking_lot::Mutex;

/// Without a penalty a small model falls into loops; with a larger one it avoids "the".
const REPEAT_PENALTY: f32 = 1.1;

/// The model after it has read some tokens. It never changes, so any number of turns can go on
/// from it, and all contexts share one copy of the weights.
pub struct Context {
    model: ModelWeights,
    pub tokens: Vec<u32>,
    /// The scores for the next token, once anything has been read.
    logits: Option<Tensor>,
}

impl Context {
    pub fn blank(model: ModelWeights) -> Self {
        Self { model, tokens: Vec::new(), logits: None }
    }

    pub fn extended(&self, more: &[u32]) -> candle_core::Result<Self> {
        let mut model = self.model.clone();
        let input = Tensor::new(more, &Device::Cpu)?.unsqueeze(0)?;
        let logits = model.forward(&input, self.tokens.len())?.squeeze(0)?;
        Ok(Self { model, tokens: [&self.tokens, more].concat(), logits: Some(logits) })
    }

    /// The likeliest next token. There is no sampling, so a draft and its redo agree.
    pub fn next_token(&self, said: &[u32]) -> candle_core::Result<u32> {
        let logits = self.logits.as_ref().expect("a prompt is never empty");
        apply_repeat_penalty(logits, REPEAT_PENALTY, said)?.argmax(0)?.to_scalar()
    }
}

/// The most recently used contexts.
///
/// One is found only by a prompt that starts with every token it has read, so nothing from one
/// conversation can reach another.
pub struct Shelf {
    capacity: usize,
    contexts: Mutex<VecDeque<Arc<Context>>>,
}

impl Shelf {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, contexts: Mutex::default() }
    }

    /// The context that has read the most of `prompt`.
    pub fn find(&self, prompt: &[u32]) -> Option<Arc<Context>> {
        let contexts = self.contexts.lock();
        let fitting = contexts.iter().filter(|context| prompt.starts_with(&context.tokens));
        fitting.max_by_key(|context| context.tokens.len()).cloned()
    }

    /// Keeps `context`, in place of an earlier stage of it if that is of no more use.
    pub fn keep(&self, context: &Arc<Context>, superseded: Option<&Arc<Context>>) {
        let mut contexts = self.contexts.lock();
        contexts.retain(|kept| {
            kept.tokens != context.tokens && superseded.is_none_or(|old| !Arc::ptr_eq(old, kept))
        });
        contexts.push_front(context.clone());
        contexts.truncate(self.capacity);
    }
}
