//! What people say, and what models write.

#[path = "../../station/runtime/src/tools/arithmetic.rs"]
mod arithmetic;
#[allow(unused)]
#[path = "../../station/runtime/src/model/commands/mod.rs"]
mod commands;
#[allow(dead_code)]
#[path = "../../station/engines/src/piper/ending.rs"]
pub mod ending;
#[allow(dead_code)]
#[path = "../../perception/memory/src/facts.rs"]
mod facts;
#[allow(dead_code)]
#[path = "../../perception/memory/src/words.rs"]
pub mod keywords;
#[path = "../../station/engines/src/piper/normalization/mod.rs"]
mod normalization;

use memory::{Background, Digest};
use vocabulary::{ChatEvent, ChatRequest, Message, Quote, QuoteKind, Span, Time, ToolCall};
use world::{Answer, World};

/// The lines are the bot's name, speech, a tool's name and arguments, and then a reply, which the
/// same speech talks over. The world checks the brain's rules at every step.
pub fn conversation(text: &str) {
    let mut lines = text.splitn(4, '\n');
    let [name, speech, call, reply] = [(); 4].map(|()| lines.next().unwrap_or_default());
    let mut world = World::with(|rules| rules.wake_name = name.into());
    (world.otherwise, world.ms_per_letter) = (Answer::Hang, 10);
    world.say("Hello.");
    let (name, arguments) = call.split_once(' ').unwrap_or_default();
    let call =
        ToolCall { id: "1".into(), name: name.into(), arguments: arguments.into(), extra: None };
    let pieces = reply.split_inclusive(['e', '<', '[']).map(|piece| ChatEvent::Text(piece.into()));
    let done = ChatEvent::Done { calls: vec![call], usage: None };
    world.reply(pieces.chain([done]).collect());
    world.wait(200);
    world.speak(speech, 500);
    world.wait(5000);
    world.hear(speech);
}

pub fn phrases(text: &str) {
    let (messages, note) = (vec![Message::User { text: text.into() }], Some(text.into()));
    commands::answer(&ChatRequest { messages, note, ..ChatRequest::default() });
    arithmetic::calculate(text).ok();
    assert!(normalization::normalize_text(text).unwrap_or_default().is_ascii());

    let snapshots = [Quote::new(QuoteKind::Speech, text, Span::at(Time(0))).into()];
    Digest::extract(&snapshots);
    Digest::read(text, &snapshots);
    Background::in_note(text);
    facts::topic(text);
    memory::retold(text, false);
}
