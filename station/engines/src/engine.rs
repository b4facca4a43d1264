use futures::{future::BoxFuture, stream::BoxStream};
use perception::LoudnessPeak;
use vocabulary::{ChatEvent, ChatRequest, Recognition};

use crate::{EngineError, Priority};

/// A language model.
pub trait Chat: Send + Sync {
    /// Streams any amount of text, then one `Done` or `Failed`.
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent>;
}

/// Text to speech.
pub trait Voice: Send + Sync {
    /// Speaks one piece of a reply. The audio starts at once, and ends with the pause that the
    /// piece's punctuation calls for. It is empty if the text is only punctuation, and an error if
    /// the text has words that the voice cannot speak.
    fn speak(
        &self,
        text: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Vec<f32>, EngineError>>;
}

/// Speech to text.
pub trait Recognizer: Send + Sync {
    /// `earlier` is a transcript of how the samples start, or empty. An engine may be quicker for it.
    fn recognize(
        &self,
        samples: Vec<f32>,
        earlier: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>>;

    /// The probability that the word at `peak` is "stop", computed ahead of all other work. An
    /// engine may return early once it reaches `sufficient_score`. One that cannot tell gives 0.
    fn score_stop_keyword(
        &self,
        _peak: LoudnessPeak,
        _sufficient_score: f32,
    ) -> BoxFuture<'static, Result<f32, EngineError>> {
        Box::pin(async { Ok(0.0) })
    }
}
