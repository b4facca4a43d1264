use serde::{Deserialize, Serialize};
use serde_json::Value;
use vocabulary::{ChatRequest, PieceId, RequestId, Time, UtteranceId};

use crate::Event;

/// Something that the brain wants done. Results come back as [`Input`](crate::Input)s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Effect {
    /// Transcribe the utterance so far, in place of any earlier revision still being worked on.
    Transcribe {
        utterance: UtteranceId,
        revision: u32,
        urgent: bool,
    },
    /// The utterance is over: keep its clip, and treat any more voice as a new one.
    Close {
        utterance: UtteranceId,
        started_at: Time,
    },
    Ask {
        request: RequestId,
        chat: ChatRequest,
    },
    /// Hang up on the model.
    Cancel {
        request: RequestId,
    },
    Call {
        request: RequestId,
        name: String,
        arguments: Value,
    },
    /// Make a piece's audio, and hold it until it is discarded.
    Synthesize {
        piece: PieceId,
        text: String,
        urgent: bool,
    },
    /// Play a piece from `at`. Pieces come in order and never overlap.
    Play {
        piece: PieceId,
        at: Time,
    },
    /// Lower or restore the voice.
    Duck {
        on: bool,
    },
    /// Stop the voice now, and forget what was to be played.
    Hush,
    /// These pieces will not be played again.
    Discard {
        pieces: Vec<PieceId>,
    },
    /// An expression or a gesture, whose word is being played now.
    Cue {
        name: String,
    },
    /// End whatever motion the turn began.
    Withdraw,
    /// Stop the body, whoever moved it.
    Halt,
    /// Like [`Effect::Halt`], for a stop that has no verdict yet. `why` goes on the timeline.
    HaltWithReason {
        why: String,
    },
    /// Save [`Brain::kept`](crate::Brain::kept), which has changed.
    Keep,
    /// Put this on the timeline.
    Event(Event),
}
