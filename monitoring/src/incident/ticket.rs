use brain::{Effect, Input};
use vocabulary::{ChatEvent, PieceId, RequestId, UtteranceId};

use super::wording::asked;
use crate::describe::quoted;

/// What ties an answer to its question.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ticket {
    Request(RequestId),
    Piece(PieceId),
    Transcript(UtteranceId, u32),
}

/// Its ticket, and what it needs.
pub(super) fn question_in(effect: &Effect) -> Option<(Ticket, String)> {
    Some(match effect {
        Effect::Ask { request, chat } => {
            (Ticket::Request(*request), format!("a model reply to {}", asked(chat)))
        }
        Effect::Call { request, name, .. } => {
            (Ticket::Request(*request), format!("a result of the tool {name}"))
        }
        Effect::Synthesize { piece, text, .. } => {
            (Ticket::Piece(*piece), format!("the voice saying {}", quoted(text)))
        }
        Effect::Transcribe { utterance, revision, .. } => (
            Ticket::Transcript(utterance.clone(), *revision),
            format!("a transcript of {utterance}"),
        ),
        _ => return None,
    })
}

pub(super) fn answer_to(input: &Input) -> Option<Ticket> {
    Some(match input {
        Input::Model { request, .. } | Input::ToolResult { request, .. } => {
            Ticket::Request(*request)
        }
        Input::Synthesized { piece, .. } => Ticket::Piece(*piece),
        Input::Transcript { utterance, revision, .. } => {
            Ticket::Transcript(utterance.clone(), *revision)
        }
        _ => return None,
    })
}

pub(super) fn last_answer_to(input: &Input) -> Option<Ticket> {
    answer_to(input).filter(|_| !matches!(input, Input::Model { event: ChatEvent::Text(_), .. }))
}

pub(super) fn readdressed(answer: &Input, ticket: &Ticket) -> Input {
    let mut answer = answer.clone();
    match (&mut answer, ticket) {
        (Input::Model { request, .. } | Input::ToolResult { request, .. }, Ticket::Request(id)) => {
            *request = *id
        }
        (Input::Synthesized { piece, .. }, Ticket::Piece(id)) => *piece = *id,
        (Input::Transcript { revision, .. }, Ticket::Transcript(_, asked)) => *revision = *asked,
        _ => {}
    }
    answer
}

/// Whether the effect takes back the question.
pub(super) fn withdraws(effect: &Effect, ticket: &Ticket) -> bool {
    match (effect, ticket) {
        (Effect::Cancel { request }, Ticket::Request(id)) => request == id,
        (Effect::Discard { pieces }, Ticket::Piece(id)) => pieces.contains(id),
        (
            Effect::Close { utterance, .. } | Effect::Transcribe { utterance, .. },
            Ticket::Transcript(id, _),
        ) => utterance == id,
        _ => false,
    }
}
