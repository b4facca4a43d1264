//! The model, its tools and the voice, and their failures.

use brain::{Ending::*, *};
use serde_json::json;
use world::{Answer, World};

const APOLOGY: &str = "Sorry, something went wrong.";

fn after_one_turn(answers: impl IntoIterator<Item = Answer>) -> World {
    let mut world = World::new().answering(answers);
    world.unspeakable = Some("unspeakable");
    world.say("Hello.");
    world.wait(60_000);
    world
}

#[test]
fn whatever_goes_wrong_the_turn_settles_and_the_next_works() {
    let long = "Let me think about that for a moment, because it is hard, and then ";
    for (answers, ending, heard, errors) in [
        (vec![Answer::Text(".")], Silent, "", ""),
        (vec![Answer::Text("")], Silent, "", ""),
        (vec![Answer::Text("First. Then unspeakable.")], Failed, "First.", "error:tts"),
        (vec![Answer::Hang], Failed, APOLOGY, "error:llm"),
        (vec![Answer::Fail("", None)], Failed, APOLOGY, "error:llm"),
        (vec![Answer::Fail("", Some(500))], Done, "Fine.", "error:llm"),
        (vec![Answer::Fail("", Some(60_000))], Failed, APOLOGY, "error:llm"),
        (vec![Answer::Fail("", Some(500)); 3], Failed, APOLOGY, "error:llm error:llm error:llm"),
        (
            vec![Answer::Fail(long, Some(500))],
            Failed,
            "Let me think about that for a moment, because it is hard, Sorry, something went wrong.",
            "error:llm",
        ),
    ] {
        let mut world = after_one_turn(answers);
        assert_eq!((world.reports()[0].state, world.reports()[0].heard.as_str()), (ending, heard));
        assert_eq!(world.trace("error:"), errors);
        world.say("Again.");
        world.wait(2000);
        assert_eq!(world.endings(), [ending, Done]);
    }
}

#[test]
fn a_recogniser_that_never_answers_is_reported_as_a_timeout() {
    let mut world = World::open_microphone();
    world.stt_ms = 600_000;
    world.speak("What time is it?", 1000);
    world.wait(20_000);
    assert_eq!(world.trace("skip:"), "skip:stt-timeout");
    assert_eq!(world.trace("error:"), "error:stt");

    world.stt_ms = world::STT_MS;
    world.speak("Hello again.", 1000);
    world.wait(5000);
    assert_eq!(world.endings(), [Done]);
}

#[test]
fn only_speakable_words_reach_the_voice() {
    let reply = "<think> hmm no </think> **Pi** is 3.14 🙂 says Dr. Lee at https://x.io/a today.";
    let world = after_one_turn([Answer::Text(reply)]);
    assert_eq!(world.reports()[0].heard, "Pi is 3.14 says Dr. Lee at a link today.");
}

#[test]
fn null_arguments_run_and_any_result_reaches_the_second_step() {
    for result in ["0", "{}"] {
        let mut world =
            World::new().answering([Answer::Call("wave", "null"), Answer::Text("I did.")]);
        world.tool_result = result;
        world.say("Wave.");
        world.wait(5000);
        let tool = ToolUse { name: "wave".into(), arguments: json!({}), result: result.into() };
        assert_eq!(world.reports()[0].tools, [tool]);
        assert_eq!(world.last_messages().last(), Some(&result));
        assert_eq!(world.reports()[0].heard, "I did.");
    }
}

#[test]
fn a_bad_call_is_explained_to_the_model() {
    for (call, expected) in [
        (Answer::Call("fly", "{}"), "no tool named \"fly\""),
        (Answer::Call("wave", "{"), "not valid JSON"),
        (Answer::Call("set_timer", r#"{"seconds": -1}"#), "between one second"),
    ] {
        let world = after_one_turn([call]);
        assert!(world.last_messages().last().unwrap().contains(expected));
        assert_eq!(world.count(|effect| matches!(effect, Effect::Call { .. })), 0);
    }
}

#[test]
fn an_interruption_around_a_tool_leaves_no_orphan_and_repeats_nothing() {
    for (after_ms, remembered) in [(400, "It may have acted"), (750, "Waved.")] {
        let mut world = World::new().answering([Answer::Call("wave", "{}")]);
        world.say("Wave.");
        world.wait(after_ms);
        world.say("Now sing.");
        world.wait(5000);
        assert!(world.last_messages()[2].contains(remembered), "{:?}", world.last_messages());
        assert_eq!(world.count(|effect| matches!(effect, Effect::Call { .. })), 1);
    }
}

#[test]
fn a_tool_that_hangs_or_a_model_that_loops_is_given_up_on() {
    let mut world = World::new().answering([Answer::Call("wave", "{}")]);
    world.tool_ms = 600_000;
    world.say("Wave.");
    world.wait(30_000);
    assert_eq!((world.endings(), world.trace("error:")), (vec![Failed], "error:watchdog".into()));
    assert_eq!(after_one_turn(vec![Answer::Call("wave", "{}"); 50]).endings(), [Failed]);
}

#[test]
fn history_is_bounded_survives_a_restart_and_ends_with_its_session() {
    let mut world = World::with(|rules| rules.history_turns = 4);
    for number in 0..10 {
        world.say(&format!("Question {number}."));
        world.wait(1000);
        assert!(world.last_messages().len() <= 9);
    }
    world.control(Control::Speak { text: "Lunch.".into() });
    world.wait(1000);

    let mut world = World::resume(world.now, Rules::default(), world.brain.kept().clone());
    world.say("And?");
    assert!(
        world.last_messages().contains(&"Question 9.") && world.last_messages().contains(&"Lunch.")
    );
    world.control(Control::EndSession);
    world.wait(60_000);
    assert_eq!(world.brain.conversation(world.now).session_id, None);
    world.say("Hello.");
    assert_eq!(world.last_messages(), ["Hello."]);
}

#[test]
fn cues_fire_as_their_words_are_played_and_are_cancelled_with_the_turn() {
    let reply = Answer::Text("[happy] Of course I will, and [nod] gladly so. [bow]");
    let cues = |world: &World| {
        let cues = world.effects().filter(|(_, effect)| matches!(effect, Effect::Cue { .. }));
        Vec::from_iter(cues.map(|(at, _)| at.since(world.time_of("tts:start"))))
    };
    let world = after_one_turn([reply.clone()]);
    let gladly = world.events().find_map(|(_, event)| match event.kind {
        Kind::Piece { started_at, .. } if event.text.as_deref() == Some("gladly so.") => {
            Some(started_at)
        }
        _ => None,
    });
    let since_start = |at: vocabulary::Time| at.since(world.time_of("tts:start"));
    assert_eq!(
        cues(&world),
        [0, since_start(gladly.unwrap()), since_start(world.time_of("tts:end"))]
    );
    assert_eq!(world.trace("llm:request"), "llm:request");

    let mut world = World::new().answering([reply]);
    world.say("Will you?");
    world.wait(800);
    world.control(Control::Tap);
    world.wait(10_000);
    assert_eq!(cues(&world), [0]);
}
