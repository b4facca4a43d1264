use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rten::{Dimension, Model, NodeId, RunError, RunOptions, ThreadPool, Value};
use rten_tensor::{NdTensor, prelude::*};

use super::{rewrite, tokens::Token};
use crate::ModelError;

/// Moonshine's encoder, and its decoder with the attention caches.
pub(super) struct Network {
    encoder: Model,
    decoder: Model,
    speech_caches: Vec<Cache>,
    text_caches: Vec<Cache>,
}

/// A score for each token of the vocabulary.
type Logits = Vec<f32>;

struct Cache {
    past: NodeId,
    present: NodeId,
    empty_shape: [usize; 4],
}

/// What the decoder has heard and written so far. A step leaves it intact, so it can be continued
/// in more than one way.
pub(super) struct Context {
    encoded: Rc<Value>,
    speech: Rc<[Value]>,
    text: Vec<Value>,
    started: bool,
    thread_pool: Option<Arc<ThreadPool>>,
}

impl Network {
    pub fn load(encoder: &Path, decoder_path: &Path) -> Result<Self, ModelError> {
        let (encoder, decoder) = (rewrite::load(encoder)?, rewrite::load(decoder_path)?);
        let (speech_caches, text_caches) =
            (caches(&decoder, "encoder"), caches(&decoder, "decoder"));
        if text_caches.is_empty() {
            let reason = "it is not a merged Moonshine decoder".into();
            return Err(ModelError::Load { path: decoder_path.into(), reason });
        }
        Ok(Self { encoder, decoder, speech_caches, text_caches })
    }

    /// The encoder and every later step run on `thread_pool`, or on rten's global pool if `None`.
    pub fn encode(
        &self,
        samples: &[f32],
        thread_pool: Option<Arc<ThreadPool>>,
    ) -> Result<Context, RunError> {
        let options = RunOptions::default().with_thread_pool(thread_pool.clone());
        let input = NdTensor::from_data([1, samples.len()], samples.to_vec());
        let empty = |cache: &Cache| Value::from(NdTensor::<f32, 4>::zeros(cache.empty_shape));
        Ok(Context {
            encoded: Rc::new(self.encoder.run_one(input.into(), Some(options))?),
            speech: self.speech_caches.iter().map(empty).collect(),
            text: self.text_caches.iter().map(empty).collect(),
            started: false,
            thread_pool,
        })
    }

    /// Appends tokens, and returns the logits of what follows each.
    pub fn step(
        &self,
        context: &Context,
        tokens: &[Token],
    ) -> Result<(Vec<Logits>, Context), ModelError> {
        let node = |name| self.decoder.node_id(name);
        let ids = Vec::from_iter(tokens.iter().map(|&token| token as i32));
        let mut inputs = vec![
            (node("input_ids")?, NdTensor::from_data([1, ids.len()], ids).into()),
            (node("encoder_hidden_states")?, context.encoded.as_ref().into()),
            (node("use_cache_branch")?, NdTensor::from([i32::from(context.started)]).into()),
        ];
        let caches = || self.text_caches.iter().chain(&self.speech_caches);
        let values = context.text.iter().chain(&*context.speech);
        inputs.extend(caches().zip(values).map(|(cache, value)| (cache.past, value.into())));

        // Only the first step fills the speech caches.
        let filled = if context.started { self.text_caches.len() } else { usize::MAX };
        let mut outputs = vec![node("logits")?];
        outputs.extend(caches().take(filled).map(|cache| cache.present));

        let thread_pool = context.thread_pool.clone();
        let options = RunOptions::default().with_thread_pool(thread_pool.clone());
        let mut values = self.decoder.run(inputs, &outputs, Some(options))?.into_iter();
        let logits: NdTensor<f32, 3> = values.next().expect("one for each output").try_into()?;
        let logits = logits.axis_iter(1).map(|row| row.to_vec()).collect();
        let text = values.by_ref().take(self.text_caches.len()).collect();
        let speech = if context.started { context.speech.clone() } else { values.collect() };
        let encoded = context.encoded.clone();
        Ok((logits, Context { encoded, speech, text, started: true, thread_pool }))
    }
}

impl Context {
    /// Takes back the last tokens that were appended.
    pub fn without_last(mut self, tokens: usize) -> Result<Self, ModelError> {
        let shorten = |cache: Value| {
            let mut cache = NdTensor::<f32, 4>::try_from(cache)?;
            cache.clip_dim(2, 0..cache.size(2) - tokens);
            Ok(cache.into())
        };
        self.text = self.text.into_iter().map(shorten).collect::<Result<_, ModelError>>()?;
        Ok(self)
    }
}

/// The keys and values of every layer's attention to one side.
fn caches(decoder: &Model, side: &str) -> Vec<Cache> {
    let cache = |name: String| {
        let past = decoder.find_node(&format!("past_key_values.{name}"))?;
        let present = decoder.find_node(&format!("present.{name}"))?;
        match decoder.node_info(past)?.shape()?[..] {
            [_, Dimension::Fixed(heads), _, Dimension::Fixed(width)] => {
                Some(Cache { past, present, empty_shape: [1, heads, 0, width] })
            }
            _ => None,
        }
    };
    (0..)
        .flat_map(|layer| ["key", "value"].map(|part| format!("{layer}.{side}.{part}")))
        .map_while(cache)
        .collect()
}
