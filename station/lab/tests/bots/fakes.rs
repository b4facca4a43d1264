//! A voice that hums, a recogniser that is told the words, and a model that does as it is told.

use engines::Speech;
pub use lab::vowel;
use lab::{Rig, Scripted};
use runtime::{Bot, Injection, Station};
use serde_json::Value;
use vocabulary::{BotId, Message, samples_in};

pub const LEVEL: f32 = 0.5;
pub const REPLY: &str = "Once upon a time, a robot lived by the sea. It liked to count the waves.";

pub fn speech(heard: &'static str) -> Speech {
    Rig::fixed_speech(heard, |text| Ok(vec![LEVEL; text.len() * samples_in(60) + 7]))
}

pub fn run(heard: &'static str, settings: Value, test: impl AsyncFnOnce(Station, Bot)) {
    let model = Scripted::new(|request| match request.messages.last() {
        Some(Message::User { text }) if text == "Panic." => panic!("as asked"),
        Some(Message::User { text }) if text == "Count." => format!("{}.", request.messages.len()),
        Some(Message::User { text }) if text == "Agree." => {
            "[happy] Of course, I [nod] will.".into()
        }
        Some(Message::User { text }) if text.starts_with("Call ") => text[5..].into(),
        Some(Message::Tool { text, .. }) => text.replace(['{', '}', '"'], " "),
        Some(Message::User { text }) if text == "Status." => {
            request.note.clone().unwrap_or_default()
        }
        _ => REPLY.into(),
    });
    run_with(heard, model, settings, test);
}

pub fn run_with(
    heard: &'static str,
    model: Scripted,
    settings: Value,
    test: impl AsyncFnOnce(Station, Bot),
) {
    let rig =
        Rig { speech: speech(heard), model, settings: serde_json::from_value(settings).unwrap() };
    rig.run(async |station| {
        let bot = station.bot(&BotId::default())?;
        test(station, bot).await;
        Ok(())
    })
    .unwrap();
}

pub async fn reply_to(bot: &Bot, text: &str) -> String {
    let outcome = bot.inject(Injection::Say(text.into()), true).await.unwrap();
    outcome.heard[0].turn.clone().unwrap().reply
}
