//! Sentence embeddings, by which a memory is found from other words than its own.

use std::sync::{Arc, OnceLock};

use futures::TryFutureExt;
use rten::Model;
use rten_tensor::{NdTensor, prelude::*};
use tokenizers::Tokenizer;

use crate::{
    EngineError, Loading, Models, Priority, Workers,
    error::AnyError,
    models::pins::{Pin, Repository},
    speech::read_model,
};

const MINILM: Repository = Repository {
    name: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
};

pub(crate) const PINS: [Pin; 2] = [MODEL, TOKENIZER];

const MODEL: Pin = Pin {
    name: "all-MiniLM-L6-v2.onnx",
    repository: MINILM,
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

const TOKENIZER: Pin = Pin {
    name: "all-MiniLM-L6-v2-tokenizer.json",
    repository: MINILM,
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

/// Loads when it is first used, so a station with no memories pays nothing for it.
#[derive(Clone)]
pub struct Embedder {
    models: Models,
    workers: Workers,
    network: Arc<OnceLock<Loading<Arc<Network>>>>,
}

struct Network {
    model: Model,
    tokenizer: Tokenizer,
}

impl Embedder {
    pub fn new(models: Models, workers: Workers) -> Self {
        Self { models, workers, network: Arc::default() }
    }

    /// A vector of length 1. Giving up on it does not stop the model from loading.
    pub async fn embed(&self, text: String, priority: Priority) -> Result<Vec<f32>, String> {
        let begin = || {
            let models = self.models.clone();
            let load = move || Network::load(models.clone()).map_ok(Arc::new);
            Loading::start("memories will be found only by their own words", load)
        };
        let network = self.network.get_or_init(begin).get().await?;
        let job = self
            .workers
            .run(priority, move |_| network.embed(&text).map_err(EngineError::inference));
        job.await.map_err(|error| error.to_string())
    }
}

impl Network {
    async fn load(models: Models) -> Result<Self, EngineError> {
        let [model, words] = PINS.map(|pin| models.fetch(pin));
        let (model, words) = tokio::try_join!(model, words)?;
        read_model(move || {
            let mut tokenizer = Tokenizer::from_file(&words).map_err(EngineError::load(&words))?;
            tokenizer.with_padding(None);
            let model = Model::load_file(&model).map_err(EngineError::load(&model))?;
            Ok(Self { model, tokenizer })
        })
        .await
    }

    /// The mean of the tokens' vectors, which is how the model was trained.
    fn embed(&self, text: &str) -> Result<Vec<f32>, AnyError> {
        let encoding = self.tokenizer.encode_fast(text, true)?;
        let ids = Vec::from_iter(encoding.get_ids().iter().map(|&id| id as i32));
        let (shape, node) = ([1, ids.len()], |name| self.model.node_id(name));
        let inputs = vec![
            (node("input_ids")?, NdTensor::from_data(shape, ids).into()),
            (node("attention_mask")?, NdTensor::full(shape, 1_i32).into()),
            (node("token_type_ids")?, NdTensor::full(shape, 0_i32).into()),
        ];
        let [states] = self.model.run_n(inputs, [node("last_hidden_state")?], None)?;
        let states = NdTensor::<f32, 3>::try_from(states)?;
        let sum = |column| states.slice((0, .., column)).iter().sum::<f32>();
        let sums = Vec::from_iter((0..states.size(2)).map(sum));
        let length = sums.iter().map(|sum| sum * sum).sum::<f32>().sqrt();
        Ok(sums.iter().map(|sum| sum / length).collect())
    }
}
