//! The reader against each server's dialect.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use vocabulary::{ChatEvent, ToolCall, Usage};

use super::{
    answer::Answer,
    calls::Calls,
    reader::{Dialect, Reader},
    *,
};

const ORIGIN: &str = "https://provider.example";

type Cases = Vec<(&'static str, Vec<ChatEvent>)>;

fn read<'a>(dialect: Dialect, chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<ChatEvent> {
    let mut reader = Reader::new(dialect, Answer::new(Calls::new(ORIGIN.into(), "made".into())));
    let fed = chunks.into_iter().try_for_each(|chunk| reader.feed(chunk));
    let failure = fed.and_then(|()| reader.end()).err();
    let failed = failure.map(|failure| failure.explain("it", Service::Llm, None).into());
    reader.take_events().into_iter().chain(failed).collect()
}

fn text(text: &str) -> ChatEvent {
    ChatEvent::Text(text.into())
}

fn call(id: &str, name: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), extra: None }
}

fn done(calls: &[ToolCall], usage: Option<(u32, u32)>) -> ChatEvent {
    let usage =
        usage.map(|(prompt_tokens, completion_tokens)| Usage { prompt_tokens, completion_tokens });
    ChatEvent::Done { calls: calls.into(), usage }
}

fn failed(what: &str, retry_after_ms: Option<u32>) -> ChatEvent {
    let message = format!("it {what}; try again, or look at the server's log");
    ChatEvent::Failed { message, retry_after_ms }
}

fn openai_cases() -> Cases {
    let signed = ToolCall {
        extra: Some(json!({"origin": ORIGIN, "content": {"google": {"thought_signature": "s1"}}})),
        ..call("made_0", "look", r#"{"yaw":5}"#)
    };
    vec![
        (
            include_str!("dialects/openai.sse"),
            vec![
                text("Sure, Zoë 👋"),
                done(
                    &[call("a", "look", r#"{"yaw":20}"#), call("b", "time", "{}")],
                    Some((90, 12)),
                ),
            ],
        ),
        (include_str!("dialects/llama_cpp.sse"), vec![text("Hi."), done(&[], Some((7, 3)))]),
        (
            include_str!("dialects/ollama.sse"),
            vec![done(
                &[
                    call("a", "look", "{}"),
                    call("b", "time", "{}"),
                    call("made_2", "nod", r#"{"n":2}"#),
                ],
                None,
            )],
        ),
        (include_str!("dialects/vllm.sse"), vec![done(&[call("a", "look", "{yaw: ")], None)]),
        (
            include_str!("dialects/gemini.sse"),
            vec![done(&[signed, call("made_1", "time", "{}")], None)],
        ),
        (include_str!("dialects/length.sse"), vec![done(&[], None)]),
        (include_str!("dialects/unstreamed.json"), vec![text("Whole."), done(&[], Some((1, 2)))]),
        (
            "\u{feff}data:{\"choices\":\ndata:[{\"delta\":{\"content\":\"A\"}}]}\n\ndata:[DONE]",
            vec![text("A"), done(&[], None)],
        ),
        (
            "data: {\"choices\":[{\"delta\":{\"content\":\"A\"}}]}\n\ndata: {\"choi",
            vec![text("A"), failed("stopped before the end of its answer", Some(300))],
        ),
        (
            "data: {\"error\":{\"message\":\"Busy.\",\"code\":503}}\n\ndata: [DONE]\n\n",
            vec![failed("reported an error: Busy", Some(300))],
        ),
        (
            "data: [{\"error\":{\"message\":\"Down.\",\"code\":500}}]\n\n",
            vec![failed("reported an error: Down", Some(300))],
        ),
    ]
}

fn anthropic_cases() -> Cases {
    let thinking = json!([{"type": "thinking", "thinking": "Hmm.", "signature": "s1"}]);
    let reasoned = ToolCall {
        extra: Some(json!({"origin": ORIGIN, "thinking": thinking})),
        ..call("a", "look", r#"{"yaw":20}"#)
    };
    let whole = include_str!("dialects/anthropic.sse");
    vec![
        (
            whole,
            vec![text("Sure, Zoë 👋"), done(&[reasoned, call("b", "time", "{}")], Some((90, 12)))],
        ),
        (
            whole.split_once("event: message_delta").unwrap().0,
            vec![text("Sure, Zoë 👋"), failed("stopped before the end of its answer", Some(300))],
        ),
        (include_str!("dialects/anthropic_max_tokens.sse"), vec![done(&[], Some((5, 4096)))]),
        (
            include_str!("dialects/anthropic_overloaded.sse"),
            vec![text("A"), failed("reported an error: Overloaded", Some(300))],
        ),
        (
            r#"{"type": "message", "stop_reason": "tool_use", "content": [
                {"type": "text", "text": "Whole."},
                {"type": "tool_use", "id": "a", "name": "nod", "input": {"n": 2}}]}"#,
            vec![text("Whole."), done(&[call("a", "nod", r#"{"n":2}"#)], None)],
        ),
    ]
}

fn cases() -> impl Iterator<Item = (Dialect, &'static str, Vec<ChatEvent>)> {
    let all: [(Dialect, _); 2] =
        [(openai::read, openai_cases()), (anthropic::read, anthropic_cases())];
    all.into_iter().flat_map(|(dialect, cases)| {
        cases.into_iter().map(move |(body, expected)| (dialect, body, expected))
    })
}

#[test]
fn every_dialect_is_understood_when_split_at_any_byte_with_either_line_ending() {
    for (dialect, body, expected) in cases() {
        for body in [body.to_string(), body.replace('\n', "\r\n")] {
            assert_eq!(read(dialect, body.as_bytes().chunks(1)), expected, "{body}");
            for at in 0..=body.len() {
                let (head, tail) = body.as_bytes().split_at(at);
                assert_eq!(read(dialect, [head, tail]), expected, "at {at}: {body}");
            }
        }
    }
}

#[test]
fn the_address_says_which_api_it_is() {
    for (url, anthropic) in [
        ("https://api.anthropic.com", true),
        ("https://api.anthropic.com/v1/chat/completions", false),
        ("http://127.0.0.1:11434/v1/messages/", true),
        ("http://127.0.0.1:11434/v1", false),
    ] {
        assert_eq!(chat::is_anthropic(&url.parse().unwrap()), anthropic, "{url}");
    }
}

#[test]
fn what_never_ends_is_given_up_on() {
    let arguments = json!({"choices": [{"delta": {"tool_calls": [{"function": {"arguments": "x".repeat(999)}}]}}]});
    let call = json!({"choices": [{"delta": {"tool_calls": [{"function": {"name": "nod"}}]}}]});
    let long = "x".repeat(999);
    for part in [
        long.clone(),
        format!("{long}\n"),
        format!("data: {long}\n"),
        format!("data: {arguments}\n\n"),
        format!("data: {call}\n\n"),
    ] {
        let events = read(openai::read, std::iter::repeat(part.as_bytes()));
        assert!(matches!(&events[..], [ChatEvent::Failed { retry_after_ms: None, .. }]), "{part}");
    }
    let thought = json!({"delta": {"type": "thinking_delta", "thinking": long}});
    let events = read(anthropic::read, std::iter::repeat(format!("data: {thought}\n").as_bytes()));
    assert!(matches!(&events[..], [ChatEvent::Failed { retry_after_ms: None, .. }]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_split_gives_the_same_events(sizes in prop::collection::vec(1..40_usize, 1..20)) {
        for (dialect, body, expected) in cases() {
            let body = body.replace('\n', "\r\n");
            let mut rest = body.as_bytes();
            let chunks = sizes.iter().cycle().map_while(|&size| {
                rest.split_off(..size.min(rest.len())).filter(|chunk| !chunk.is_empty())
            });
            prop_assert_eq!(read(dialect, chunks), expected);
        }
    }
}
