//! Which speech is meant for the bot, and when it has ended.

use brain::{Mode::*, Verdict::*, *};
use world::{Answer, World};

#[test]
fn a_tap_toggles_the_window_and_a_palm_only_opens_it() {
    let mut world = World::new();
    for (touch, expected) in [
        (Control::Tap, Listening),
        (Control::Tap, Idle),
        (Control::Palm, Listening),
        (Control::Palm, Listening),
    ] {
        world.control(touch);
        assert_eq!(world.mode(), expected);
    }
    world.wait(8000);
    assert_eq!(world.mode(), Idle);
}

#[test]
fn a_turn_goes_through_every_mode() {
    let mut world = World::new();
    world.control(Control::Tap);
    world.speak("How are you?", 900);
    world.wait(20_000);
    let modes = "conv:listening conv:thinking conv:speaking conv:followup conv:idle";
    assert_eq!(world.trace("conv:"), modes);
    assert_eq!(world.time_of("conv:followup"), world.time_of("tts:end"));
}

#[test]
fn a_long_sentence_that_outlasts_the_window_is_admitted() {
    let mut world = World::new();
    world.control(Control::Tap);
    world.wait(7500);
    let long =
        world.speak("I was wondering whether you know when the last train leaves town.", 6000);
    world.wait(2000);
    assert_eq!(world.verdicts(&long), [Start]);
}

#[test]
fn chatter_just_after_the_window_is_not_addressed() {
    let mut world = World::new();
    world.control(Control::Tap);
    world.wait(8050);
    let chatter = world.speak("Pass the salt.", 700);
    world.wait(2000);
    let judgement = world.judgements(&chatter)[0];
    assert_eq!(judgement.verdict, NotAddressed);
    assert_eq!((judgement.check.value, judgement.check.threshold), (Some(8050.0), Some(8000.0)));
    assert_eq!(world.trace("llm:"), "");
}

#[test]
fn a_tap_addresses_speech_that_began_within_the_grace() {
    for (lead_ms, expected) in [(2400, Start), (2600, NotAddressed)] {
        let mut world = World::new();
        let speech = world.begin("Tell me what is on my list.", 0.9, 3000);
        world.wait(lead_ms);
        world.control(Control::Tap);
        world.wait(3000);
        assert_eq!(world.verdicts(&speech), [expected]);
    }
}

#[test]
fn a_bare_wake_is_acknowledged_with_no_model_and_a_remainder_is_the_turn() {
    let mut world = World::new();
    let wake = world.hear("Hey Orbit.");
    world.wait(1000);
    assert_eq!((world.verdicts(&wake), world.mode()), (vec![Wake], Listening));
    assert_eq!((world.reports()[0].heard.as_str(), world.trace("llm:").as_str()), ("Yes?", ""));

    let mut world = World::new();
    let question = world.hear("Hey orbit, what time is it");
    assert_eq!(world.verdicts(&question), [Start]);
    assert_eq!(world.last_messages(), ["what time is it"]);
}

#[test]
fn a_face_opens_a_window_only_if_asked_to() {
    for (face_arrival, expected) in [(false, Idle), (true, Listening)] {
        let mut world = World::with(|rules| rules.face_arrival = face_arrival);
        world.control(Control::FaceArrived);
        assert_eq!(world.mode(), expected);
        world.wait(5000);
        assert_eq!(world.mode(), Idle);
    }
}

#[test]
fn a_short_yes_as_the_first_sound_is_a_prompt_turn() {
    let mut world = World::open_microphone();
    let yes = world.speak("Yes.", 150);
    world.wait(world.brain.rules().hold_ms);
    assert_eq!(world.verdicts(&yes), [Start]);
}

#[test]
fn each_gate_names_its_value_and_threshold() {
    let rules = Rules::default();
    for (text, confidence, ms, verdict, gate, value, threshold) in [
        ("", 0.0, 50, TooShort, "STT_MIN_UTTERANCE_MS", 50.0, rules.min_utterance_ms.into()),
        ("Grr.", 0.1, 500, Garbage, "STT_GARBAGE_CONFIDENCE", 0.1, rules.garbage_confidence),
        ("Maybe.", 0.3, 500, LowConfidence, "STT_MIN_CONFIDENCE", 0.3, rules.min_confidence),
        ("Um.", 0.9, 500, NoWords, "words", 0.0, 1.0),
    ] {
        let mut world = World::open_microphone();
        let sound = world.begin(text, confidence, ms);
        world.wait(3000);
        let Judgement { verdict: given, check, .. } = world.judgements(&sound)[0].clone();
        let expected = Check { gate: gate.into(), value: Some(value), threshold: Some(threshold) };
        assert_eq!((given, check), (verdict, expected));
    }
}

#[test]
fn any_script_and_digits_count_as_words() {
    for text in ["Привет", "你好", "42"] {
        let mut world = World::open_microphone();
        let heard = world.hear(text);
        assert_eq!(world.verdicts(&heard), [Start], "{text}");
    }
}

#[test]
fn a_pause_in_mid_sentence_draws_no_reply() {
    let mut world = World::open_microphone();
    let speech = world.speak("I would like the", 1000);
    world.wait(700);
    world.carry_on(&speech, "I would like the large pizza.", 800);
    assert_eq!(world.trace("llm:"), "");
    world.wait(3000);
    assert_eq!(world.last_messages(), ["I would like the large pizza."]);
    assert_eq!(world.endings(), [Ending::Done]);
}

#[test]
fn a_draft_is_asked_for_early_and_leaves_no_trace_if_speech_resumes() {
    let mut world = World::open_microphone().answering([Answer::Call("wave", "{}")]);
    let speech = world.speak("Wave at me.", 900);
    world.wait(300);
    world.carry_on(&speech, "Wave at me tomorrow.", 500);
    world.wait(3000);
    assert_eq!(world.trace("draft:"), "draft:start draft:discard draft:start");
    assert_eq!(world.trace("tool:"), "");
    assert!(world.time_of("llm:request") < world.time_of("turn:start"));
    assert_eq!(world.last_messages(), ["Wave at me tomorrow."]);
}

#[test]
fn steady_sound_after_a_question_still_ends_it() {
    let mut world = World::open_microphone();
    let speech = world.speak("What is playing?", 900);
    world.wait(200);
    world.carry_on(&speech, "What is playing?", 60_000);
    assert_eq!(world.verdicts(&speech), [Start]);
    assert!(world.time_of("turn:start").since(world.time_of("vad:onset")) < 8000);
}

#[test]
fn a_television_cannot_keep_a_chain_going() {
    let mut world = World::with(|rules| rules.max_chain = 2);
    world.say("Hello.");
    let verdicts = [(); 3].map(|()| {
        world.wait(2000);
        let heard = world.hear("And now the sports.");
        world.verdicts(&heard)[0]
    });
    assert_eq!(verdicts, [Start, Start, NotAddressed]);
}

#[test]
fn in_followup_the_model_may_choose_silence() {
    let mut world = World::new().answering([Answer::Text("Hi."), Answer::Text("[silent]")]);
    world.say("Hello.");
    assert_eq!(world.last_prompt().note, None);
    world.wait(2000);
    world.hear("Where are my keys, Sam?");
    assert!(world.last_prompt().note.as_ref().unwrap().contains("[silent]"));
    world.wait(400);
    assert_eq!((world.endings(), world.mode()), (vec![Ending::Done, Ending::Silent], Idle));
}
