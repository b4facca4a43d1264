use std::error::Error;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("cannot load {}: {reason}", path.display())]
    Load { path: PathBuf, reason: String },
    #[error("the model failed: {0}")]
    Run(#[from] rten::RunError),
    #[error("the model gave an unexpected output: {0}")]
    Output(#[from] rten::TryFromValueError),
    #[error("recognition was cancelled")]
    Cancelled,
}

impl ModelError {
    pub(crate) fn loading(path: &Path, error: impl Error) -> Self {
        Self::Load { path: path.into(), reason: error.to_string() }
    }
}
