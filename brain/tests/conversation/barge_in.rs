//! Sound over a reply: duck, then decide.

use brain::{Ending::*, Verdict::*, *};
use world::{Answer, STORY, World};

#[test]
fn a_backchannel_lowers_the_voice_and_gives_it_back() {
    for text in ["Mm-hm.", "Yeah.", "Okay.", "I see.", ""] {
        let mut world = World::new().telling_a_story();
        let onset = world.now;
        world.speak(text, 400);
        world.wait(20_000);
        assert_eq!(world.trace("barge:"), "barge:hold barge:resume", "{text}");
        assert!(world.time_of("barge:hold").since(onset) <= 60);
        assert_eq!((world.endings(), world.reports()[0].heard.as_str()), (vec![Done], STORY));
    }
}

#[test]
fn real_words_take_the_floor_and_history_keeps_what_was_played() {
    let mut world = World::new().telling_a_story();
    let onset = world.now;
    let question = world.speak("Actually what time is it?", 1500);
    world.wait(3000);
    assert_eq!(world.trace("barge:"), "barge:hold barge:silence barge:yield");
    assert!(world.time_of("barge:silence").since(onset) <= 700);
    assert_eq!(
        (world.verdicts(&question), world.endings()),
        (vec![Start], vec![Interrupted, Done])
    );
    let heard = &world.reports()[0].heard;
    assert_eq!(heard, "Once upon a time there was a lighthouse, and in");
    assert_eq!(world.last_messages()[1], format!("{heard} [interrupted]"));
}

#[test]
fn a_spoken_stop_cuts_even_if_it_is_misheard() {
    for (text, score) in [("Stop.", 0.9), ("Top.", 0.2), ("Sod.", 0.0)] {
        let mut world = World::new().telling_a_story();
        let stop = world.begin(text, 0.4, 350);
        world.sounds_like_stop(&stop, score);
        world.wait(3000);
        assert_eq!(world.trace("barge:"), "barge:hold barge:silence barge:stop");
        assert_eq!((world.verdicts(&stop), world.mode()), (vec![Dismiss], Mode::Idle));
    }
}

#[test]
fn an_interruption_during_a_gesture_still_barges() {
    let mut world = World::new().telling_a_story();
    world.control(Control::Moving { on: true });
    world.speak("No, the other one.", 1000);
    world.wait(1000);
    assert_eq!(world.endings()[0], Interrupted);
    assert_eq!(world.count(|effect| *effect == Effect::Withdraw), 1);
}

#[test]
fn after_a_second_of_barking_the_reply_resumes_from_its_clause() {
    for (text, confidence) in [("", 0.0), ("No.", 0.6)] {
        let mut world = World::new().telling_a_story();
        world.wait(700);
        world.begin(text, confidence, 1000);
        world.wait(25_000);
        assert_eq!(world.trace("barge:"), "barge:hold barge:silence barge:resume");
        let resumed = world.time_of("barge:resume");
        let pieces = world.events().filter(|(_, event)| matches!(event.kind, Kind::Piece { .. }));
        let first =
            pieces.filter(|(at, _)| *at >= resumed).find_map(|(_, piece)| piece.text.clone());
        assert_eq!(first.as_deref(), Some("and in it lived a robot."));
        assert_eq!((world.endings(), world.reports()[0].heard.as_str()), (vec![Done], STORY));
    }
}

#[test]
fn endless_noise_cannot_hold_a_reply_back_for_ever() {
    let mut world = World::new().telling_a_story();
    for _ in 0..20 {
        world.speak("", 900);
        world.wait(500);
    }
    assert_eq!(world.endings(), [Done]);
}

#[test]
fn with_no_evidence_the_voice_comes_back() {
    let mut world = World::new().telling_a_story();
    world.control(Control::Sound);
    world.wait(3000);
    assert_eq!(world.time_of("barge:resume").since(world.time_of("barge:hold")), 1500);
}

#[test]
fn the_bots_own_voice_starts_no_turn_and_a_stop_over_it_works() {
    for (text, expected) in [("lighthouse and in it", SelfEcho), ("lighthouse and stop", Dismiss)] {
        let mut world = World::open_microphone().telling_a_story();
        let echo = world.speak(text, 650);
        world.wait(25_000);
        assert_eq!(world.verdicts(&echo), [expected]);
        assert_eq!(world.trace("turn:open"), "turn:open");
    }
}

#[test]
fn the_tail_of_the_echo_is_no_turn_but_an_answer_is() {
    for (reply, delay_ms, text, expected) in [
        ("Would you like some tea?", 0, "some tea", SelfEcho),
        ("Tea or coffee?", 300, "Coffee.", Start),
        ("Shall I?", 300, "Yeah.", Start),
    ] {
        let mut world = World::new().answering([Answer::Text(reply)]);
        world.say("I am thirsty.");
        world.wait_for(Mode::Followup);
        world.wait(delay_ms);
        let heard = world.speak(text, 400);
        world.wait(2000);
        assert_eq!(world.verdicts(&heard), [expected], "{text}");
    }
}

#[test]
fn injected_text_over_a_reply_queues_unless_it_is_a_backchannel() {
    for (text, expected) in [("What time is it?", Queued), ("Mm-hm", Backchannel)] {
        let mut world = World::new().telling_a_story();
        let heard = world.hear(text);
        assert_eq!((world.verdicts(&heard), world.mode()), (vec![expected], Mode::Speaking));
    }
}

#[test]
fn a_hold_pauses_playback_until_released_and_cannot_stick() {
    for (held_ms, expected) in [(30_000, Done), (70_000, Interrupted)] {
        let mut world = World::new().telling_a_story();
        world.control(Control::Hold { on: true });
        world.wait(held_ms);
        world.control(Control::Hold { on: false });
        world.wait(15_000);
        assert_eq!(world.endings(), [expected]);
    }
}

#[test]
fn a_reconnect_in_mid_reply_drops_the_audio_and_keeps_history() {
    let mut world = World::new().telling_a_story();
    world.control(Control::Lost);
    assert!(world.log.last().unwrap().2.contains(&Effect::Hush));
    world.control(Control::Joined { output: Output::Device });
    world.wait(1000);
    world.say("Go on.");
    assert_eq!(world.endings(), [Interrupted]);
    assert_eq!(world.last_messages()[0], "Tell me a story.");
}

#[test]
fn mum_and_an_unclear_seven_are_words() {
    for (text, confidence, expected) in [("Mum!", 0.9, Start), ("Seven.", 0.4, LowConfidence)] {
        let mut world = World::new().telling_a_story();
        let utterance = world.begin(text, confidence, 400);
        world.wait(3000);
        assert_eq!(world.verdicts(&utterance), [expected], "{text}");
    }
}
