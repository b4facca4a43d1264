use std::{
    error::Error,
    fmt::Display,
    io, iter,
    path::{Path, PathBuf},
};

/// Each message is complete: it includes its cause, and the remedy if there is one.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(
        "cannot download {url}: {cause}; check the network, set HF_ENDPOINT to a mirror, \
         or save that file as {path}"
    )]
    Download { url: String, path: PathBuf, cause: String },
    #[error("cannot write {path}: {cause}; make room there, or set MODELS_DIR to another folder")]
    Store { path: PathBuf, cause: io::Error },
    #[error("cannot load {path}: {cause}; replace the file, or delete it if it was downloaded")]
    Load { path: PathBuf, cause: String },
    #[error("{0} has not been downloaded")]
    Absent(PathBuf),
    #[error("{0}")]
    UnknownModel(String),
    #[error("{0}")]
    Remote(String),
    #[error("the built-in voice is missing from this build: build with the `espeak` feature")]
    NoPronunciation,
    #[error(
        "an English voice cannot speak {0} text; set TTS_URL or TTS_VOICE to a voice for that \
         language"
    )]
    UnsupportedScript(String),
    #[error(
        "the voice for the language {0:?} has no pronunciation for the text; set TTS_URL or \
         TTS_VOICE to a voice for the text's language"
    )]
    Unpronounceable(String),
    #[error("the model failed: {0}")]
    Inference(String),
    #[error("the model panicked: {0}")]
    Panicked(String),
    #[error("the work was cancelled")]
    Cancelled,
}

impl EngineError {
    pub(crate) fn store(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Store { path: path.into(), cause }
    }

    pub(crate) fn load<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::Load { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn inference(cause: impl Display) -> Self {
        Self::Inference(cause.to_string())
    }
}

/// An error from a library, where only its message matters.
pub(crate) type AnyError = Box<dyn Error + Send + Sync>;

/// The innermost error, which for a network failure is the one that says what happened.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
