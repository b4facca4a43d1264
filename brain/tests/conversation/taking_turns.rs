//! Speech that comes while a turn is running: merge, queue and stop.

use brain::{Ending::*, Verdict::*, *};
use world::{Answer, STORY, World};

#[test]
fn addressed_speech_during_any_kind_of_turn_is_answered() {
    let kinds: [fn(&mut World); 3] = [
        |world| drop(world.say("Hello.")),
        |world| world.control(Control::Think { text: None }),
        |world| world.control(Control::Speak { text: "Dinner is ready, everyone.".into() }),
    ];
    for begin in kinds {
        let mut world = World::new().answering([Answer::Text("Here is a fairly long sentence.")]);
        begin(&mut world);
        world.wait_for(Mode::Speaking);
        let question = world.hear("Orbit, what time is it?");
        world.wait(10_000);
        assert!(matches!(world.verdicts(&question)[..], [Start] | [Queued, Drained]));
        assert_eq!(world.last_messages().last(), Some(&"what time is it?"));
        assert_eq!(world.endings().last(), Some(&Done));
    }
}

#[test]
fn each_queued_item_goes_stale_by_its_own_age() {
    let mut world = World::open_microphone().telling_a_story();
    let now = world.now;
    let old = world.hear_with("Old news.", |typed| typed.ended_at = Some(now.before(60_000)));
    let fresh = world.hear_with("Fresh news.", |typed| typed.ended_at = Some(now.before(5000)));
    let fresher = world.hear("More news.");
    world.wait(20_000);
    assert_eq!(world.verdicts(&old), [Queued, Stale]);
    assert_eq!([world.verdicts(&fresh), world.verdicts(&fresher)], [[Queued, Drained]; 2]);
    assert_eq!(world.last_messages(), ["Tell me a story.", STORY, "Fresh news. More news."]);
}

#[test]
fn speech_while_thinking_merges_twice_at_most() {
    let mut world = World::new();
    world.say("One.");
    let verdicts = ["Two.", "Three.", "Four."].map(|text| {
        world.wait(50);
        let more = world.hear(text);
        world.verdicts(&more)[0]
    });
    assert_eq!(verdicts, [Merge, Merge, Queued]);
    assert_eq!(world.last_messages(), ["One. Two. Three."]);
    assert_eq!(world.count(|effect| matches!(effect, Effect::Cancel { .. })), 2);
}

#[test]
fn speech_after_a_tool_has_started_queues() {
    let mut world = World::new().answering([Answer::Call("wave", "{}")]);
    world.say("Wave.");
    world.wait(300);
    let more = world.hear("With both hands.");
    world.wait(5000);
    assert_eq!(world.verdicts(&more), [Queued, Drained]);
    assert_eq!(world.trace("tool:call"), "tool:call");
}

#[test]
fn a_name_finished_as_the_reply_starts_gets_one_answer() {
    let mut world = World::open_microphone().answering([Answer::Text("Hello John, how are you?")]);
    world.speak("My name is John.", 1000);
    world.wait_for(Mode::Speaking);
    let rest = world.speak("Doe.", 300);
    world.wait(5000);
    assert_eq!(world.verdicts(&rest), [Merge]);
    assert_eq!(world.last_messages(), ["My name is John. Doe."]);
    assert_eq!(world.endings(), [Done]);
}

#[test]
fn a_cough_between_the_question_and_the_answer_loses_neither() {
    for gap_ms in [200, 420, 500, 700] {
        let mut world = World::open_microphone();
        world.speak("What time is it?", 1000);
        world.wait(gap_ms);
        world.speak("", 300);
        world.wait(5000);
        assert_eq!(world.last_messages(), ["What time is it?"]);
        assert_eq!((world.endings(), world.reports()[0].heard.as_str()), (vec![Done], "Fine."));
    }
}

#[test]
fn stop_ends_playback_and_motion_and_clears_the_queue() {
    for text in ["Stop.", "Stop stop stop stop", "grr fzzt stop", "Orbit, never mind."] {
        let mut world = World::new().telling_a_story();
        assert!(world.labels().contains(&"llm:done".into()));
        let waiting = world.hear("And another thing.");
        let stop = world.hear(text);
        assert_eq!(world.verdicts(&stop), [Dismiss], "{text}");
        assert_eq!(world.verdicts(&waiting), [Queued, Dismissed]);
        assert_eq!((world.endings(), world.mode()), (vec![Interrupted], Mode::Idle));
        let last = &world.log.last().unwrap().2;
        assert!(last.contains(&Effect::Hush) && last.contains(&Effect::Halt));
    }
}

#[test]
fn stop_begun_during_the_reply_and_heard_after_it_starts_no_turn() {
    let mut world = World::new().telling_a_story();
    world.wait_for(Mode::Followup);
    let began = world.now.before(200);
    world.wait(600);
    let stop = world.hear_with("Stop.", |typed| typed.started_at = Some(began));
    assert_eq!((world.verdicts(&stop), world.mode()), (vec![Dismiss], Mode::Idle));
}

#[test]
fn wait_ends_the_reply_and_listens() {
    let mut world = World::new().telling_a_story();
    let wait = world.hear("Hold on.");
    assert_eq!((world.verdicts(&wait), world.mode()), (vec![Pause], Mode::Listening));
}

#[test]
fn a_waiting_announcement_lets_whoever_asked_for_the_floor_go_first() {
    let asks: [fn(&mut World); 3] = [
        |world| drop(world.hear("Hold on.")),
        |world| drop(world.speak("Orbit.", 700)),
        |world| world.control(Control::Tap),
    ];
    for (ask, then) in asks.into_iter().flat_map(|ask| [(ask, None), (ask, Some("What is that?"))])
    {
        let mut world = World::new().telling_a_story();
        world.control(Control::Speak { text: "Dinner is ready.".into() });
        world.wait(2000);
        ask(&mut world);
        world.wait(4000);
        assert_eq!(world.mode(), Mode::Listening);
        if let Some(question) = then {
            let heard = world.hear(question);
            assert_eq!(world.verdicts(&heard), [Start]);
        }
        world.come_to_rest();
        assert_eq!(world.reports().last().unwrap().heard, "Dinner is ready.");
    }
}

#[test]
fn only_the_word_stop_ends_idle_motion() {
    for (text, expected) in [
        ("Stop.", Dismiss),
        ("Orbit, stop moving.", Dismiss),
        ("Hold on.", NotAddressed),
        ("The bus stop.", NotAddressed),
        ("Orbit, be quiet.", Start),
    ] {
        let mut world = World::new();
        world.control(Control::Idling { on: true });
        let heard = world.hear(text);
        assert_eq!(world.verdicts(&heard), [expected], "{text}");
    }
}

#[test]
fn a_stop_word_inside_a_request_is_content() {
    for text in ["stop the timer", "the bus stop", "I need to stop for gas", "wait, tell me a joke"]
    {
        let mut world = World::new().telling_a_story();
        let request = world.hear(text);
        assert_eq!(world.verdicts(&request), [Queued], "{text}");
    }
}

#[test]
fn stop_halts_a_moving_body_even_in_quiet_mode_and_a_capture() {
    for gag in [Control::Quiet { on: true, minutes: None }, Control::Capture { on: true }] {
        let mut world = World::new();
        world.control(gag);
        world.control(Control::Moving { on: true });
        let stop = world.hear_with("Stop!", |typed| typed.confidence = 0.3);
        assert_eq!(world.verdicts(&stop), [Dismiss]);
        assert_eq!(world.count(|effect| *effect == Effect::Halt), 1);
    }
}

#[test]
fn a_tap_or_addressed_text_interrupts() {
    let mut world = World::new().telling_a_story();
    world.control(Control::Tap);
    assert_eq!((world.endings(), world.mode()), (vec![Interrupted], Mode::Listening));

    let mut world = World::new().telling_a_story();
    let next = world.say("Something else.");
    assert_eq!((world.endings(), world.verdicts(&next)), (vec![Interrupted], vec![Start]));
}

#[test]
fn kill_switches_leave_speech_to_queue() {
    let mut world = World::with(|rules| rules.voice_stop = false).telling_a_story();
    let stop = world.hear("Stop.");
    assert_eq!(world.verdicts(&stop), [Queued]);

    let mut world = World::with(|rules| rules.barge_hold = false).telling_a_story();
    let barge = world.speak("What time is it?", 1200);
    world.wait(1000);
    assert_eq!((world.verdicts(&barge), world.trace("barge:")), (vec![Queued], String::new()));

    let mut world = World::with(|rules| rules.thinking_merge = false);
    world.say("One.");
    let more = world.hear("Two.");
    assert_eq!(world.verdicts(&more), [Queued]);
}

#[test]
fn a_thought_waits_for_idle_expires_and_yields() {
    let mut world = World::new().telling_a_story();
    world.control(Control::Think { text: Some("Mention the cat.".into()) });
    world.wait_for(Mode::Followup);
    assert_eq!(world.trace("turn:open"), "turn:open");
    world.wait(10_000);
    assert!(world.last_messages().last().unwrap().contains("the cat"));

    let mut world = World::with(|rules| rules.listen_ms = 60_000);
    world.control(Control::Tap);
    world.control(Control::Think { text: None });
    world.wait(70_000);
    assert_eq!((world.endings(), world.trace("llm:")), (vec![Silent], String::new()));

    let mut world = World::new();
    world.control(Control::Think { text: None });
    let person = world.hear("Orbit, hello.");
    assert_eq!((world.endings(), world.verdicts(&person)), (vec![Interrupted], vec![Start]));
}
