//! Converts SmolLM2 as published, in 16 bits, to an 8-bit GGUF file. Four bits would ruin it.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use candle_core::{
    DType, Device, Tensor,
    quantized::{
        GgmlDType, QTensor,
        gguf_file::{self, Value},
    },
};
use indicatif::ProgressBar;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{EngineError, Job, error::AnyError};

/// Parts of the published tensor names, and what GGUF calls them.
const RENAMES: [(&str, &str); 12] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

const NORMAL_TOKEN: i32 = 1;
const CONTROL_TOKEN: i32 = 3;

/// A model's published files.
pub struct Checkpoint {
    pub weights: PathBuf,
    pub config: PathBuf,
    pub tokenizer: PathBuf,
}

impl Checkpoint {
    pub fn convert(&self, gguf: &Path, bar: &ProgressBar, job: &Job) -> Result<(), EngineError> {
        let config: Config = read_json(&self.config)?;
        let metadata = metadata(&config, read_json(&self.tokenizer)?);
        let unreadable = EngineError::load(&self.weights);
        let (mut weights, entries) = Safetensors::open(&self.weights).map_err(&unreadable)?;
        let mut tensors = Vec::new();
        for (name, entry) in entries {
            job.checkpoint()?;
            let name = RENAMES.iter().fold(name, |name, (from, to)| name.replace(from, to));
            let tensor = weights.read(&entry).and_then(|tensor| quantize(&name, tensor, &config));
            tensors.push((name, tensor.map_err(&unreadable)?));
            bar.inc(entry.bytes());
        }
        write(gguf, &metadata, &tensors).map_err(EngineError::store(gguf))
    }
}

#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    intermediate_size: u32,
    max_position_embeddings: u32,
    num_attention_heads: u32,
    num_hidden_layers: u32,
    num_key_value_heads: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    bos_token_id: u32,
    eos_token_id: u32,
}

impl Config {
    fn head_size(&self) -> u32 {
        self.hidden_size / self.num_attention_heads
    }
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    model: Bpe,
}

#[derive(Deserialize)]
struct AddedToken {
    id: u32,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: BTreeMap<String, u32>,
    merges: Vec<String>,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, EngineError> {
    let json = fs::read(path).map_err(EngineError::load(path))?;
    serde_json::from_slice(&json).map_err(EngineError::load(path))
}

fn metadata(config: &Config, tokenizer: Tokenizer) -> Vec<(&'static str, Value)> {
    let Tokenizer { added_tokens, model } = tokenizer;
    let tokens = BTreeMap::from_iter(model.vocab.into_iter().map(|(token, id)| (id, token)));
    let kinds = Vec::from_iter(tokens.keys().map(|&id| {
        let added = added_tokens.iter().any(|token| token.id == id);
        Value::I32(if added { CONTROL_TOKEN } else { NORMAL_TOKEN })
    }));
    vec![
        ("general.architecture", Value::String("llama".into())),
        ("llama.block_count", Value::U32(config.num_hidden_layers)),
        ("llama.context_length", Value::U32(config.max_position_embeddings)),
        ("llama.embedding_length", Value::U32(config.hidden_size)),
        ("llama.feed_forward_length", Value::U32(config.intermediate_size)),
        ("llama.attention.head_count", Value::U32(config.num_attention_heads)),
        ("llama.attention.head_count_kv", Value::U32(config.num_key_value_heads)),
        ("llama.attention.layer_norm_rms_epsilon", Value::F32(config.rms_norm_eps)),
        ("llama.rope.dimension_count", Value::U32(config.head_size())),
        ("llama.rope.freq_base", Value::F32(config.rope_theta)),
        ("tokenizer.ggml.model", Value::String("gpt2".into())),
        ("tokenizer.ggml.pre", Value::String("smollm".into())),
        ("tokenizer.ggml.bos_token_id", Value::U32(config.bos_token_id)),
        ("tokenizer.ggml.eos_token_id", Value::U32(config.eos_token_id)),
        ("tokenizer.ggml.token_type", Value::Array(kinds)),
        ("tokenizer.ggml.tokens", Value::Array(tokens.into_values().map(Value::String).collect())),
        (
            "tokenizer.ggml.merges",
            Value::Array(model.merges.into_iter().map(Value::String).collect()),
        ),
    ]
}

fn quantize(name: &str, mut tensor: Tensor, config: &Config) -> Result<QTensor, AnyError> {
    if name.contains("attn_q") || name.contains("attn_k") {
        // The published model rotates each head's two halves; GGUF rotates neighbouring pairs.
        let (rows, columns) = tensor.dims2()?;
        let halves = tensor.reshape(((), 2, config.head_size() as usize / 2, columns))?;
        tensor = halves.transpose(1, 2)?.reshape((rows, columns))?;
    }
    let precision = if tensor.rank() == 1 { GgmlDType::F32 } else { GgmlDType::Q8_0 };
    Ok(QTensor::quantize(&tensor, precision)?)
}

fn write(path: &Path, metadata: &[(&str, Value)], tensors: &[(String, QTensor)]) -> io::Result<()> {
    let metadata = Vec::from_iter(metadata.iter().map(|(key, value)| (*key, value)));
    let tensors = Vec::from_iter(tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)));
    let mut file = BufWriter::new(File::create(path)?);
    gguf_file::write(&mut file, &metadata, &tensors).map_err(io::Error::other)?;
    file.into_inner()?.sync_all()
}

/// Reads one tensor at a time. candle's readers either hold the whole file or are unsafe.
struct Safetensors {
    file: File,
    data_start: u64,
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl Entry {
    fn bytes(&self) -> u64 {
        self.data_offsets.1.saturating_sub(self.data_offsets.0)
    }
}

impl Safetensors {
    fn open(path: &Path) -> Result<(Self, BTreeMap<String, Entry>), AnyError> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let header = io::BufReader::new((&file).take(u64::from_le_bytes(length)));
        let mut entries: serde_json::Map<_, _> = serde_json::from_reader(header)?;
        entries.remove("__metadata__");
        let data_start = file.stream_position()?;
        Ok((Self { file, data_start }, serde_json::from_value(entries.into())?))
    }

    fn read(&mut self, entry: &Entry) -> Result<Tensor, AnyError> {
        let dtype: DType = entry.dtype.to_lowercase().parse()?;
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(self.data_start + entry.data_offsets.0))?;
        if (&self.file).take(entry.bytes()).read_to_end(&mut bytes)? as u64 != entry.bytes() {
            return Err("the file is cut short".into());
        }
        Ok(Tensor::from_raw_buffer(&bytes, dtype, &entry.shape, &Device::Cpu)?)
    }
}
