use std::path::{Path, PathBuf};

use super::convert::Checkpoint;
use crate::{
    EngineError, Models, Priority, Workers,
    models::pins::{self, Pin},
};

/// Where the weights come from.
pub enum Source {
    Published { size: &'static str, weights: Pin<'static>, config: Pin<'static> },
    File(PathBuf),
}

impl Source {
    pub fn named(name: &str) -> Result<Self, String> {
        let name = name.trim();
        let lower = name.to_ascii_lowercase();
        let size = lower.trim_start_matches("huggingfacetb/").trim_start_matches("smollm2-");
        let (size, weights, config) = match size.trim_end_matches("-instruct") {
            "135m" => ("135M", pins::SMOL_135M_WEIGHTS, pins::SMOL_135M_CONFIG),
            "360m" | "" => ("360M", pins::SMOL_360M_WEIGHTS, pins::SMOL_360M_CONFIG),
            "1.7b" => ("1.7B", pins::SMOL_1_7B_WEIGHTS, pins::SMOL_1_7B_CONFIG),
            _ if Path::new(name).is_file() => return Ok(Self::File(name.into())),
            _ => {
                return Err(format!(
                    "{name:?} is neither a built-in model nor a file: use 135M, 360M, 1.7B or the \
                     path of a GGUF file, or set LLM_URL to a server that has this model"
                ));
            }
        };
        Ok(Self::Published { size, weights, config })
    }

    /// The GGUF file, which for a published model is downloaded and converted the first time.
    pub async fn fetch(self, models: &Models, workers: &Workers) -> Result<PathBuf, EngineError> {
        let (size, weights, config) = match self {
            Self::File(path) => return Ok(path),
            Self::Published { size, weights, config } => (size, weights, config),
        };
        let name = format!("SmolLM2-{size}-Instruct-Q8_0.gguf");
        if let Some(claim) = models.claim(&name).await? {
            let (weights_path, config, tokenizer) = tokio::try_join!(
                models.fetch(weights),
                models.fetch(config),
                models.fetch(pins::SMOL_TOKENIZER),
            )?;
            let checkpoint = Checkpoint { weights: weights_path, config, tokenizer };
            let bar = models.begin(format!("converting {}", weights.name), weights.bytes);
            let conversion = workers.run(Priority::Background, move |job| {
                checkpoint.convert(&claim.draft, &bar, job)?;
                claim.publish()
            });
            conversion.await?;
            models.discard_download(weights);
        }
        Ok(models.dir().join(name))
    }
}
