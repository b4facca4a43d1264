//! Stopping a moving body by voice.

use brain::{Ending::*, Verdict::*, *};
use vocabulary::Span;
use world::{Answer, World};

const RADIO: &str = "and so it is with the body. Stop. The condition of the rest was no better";

fn count_halts(world: &World) -> usize {
    world.count(|effect| matches!(effect, Effect::Halt | Effect::HaltWithReason { .. }))
}

fn create_world(moving: bool) -> World {
    let mut world = World::new();
    world.control(Control::Moving { on: moving });
    world.wait(1000);
    world
}

fn send_keyword_score(world: &mut World, score: f32) {
    let span = Span { start: world.now.before(560), end: world.now };
    world.handle(Input::StopKeyword { span, score });
}

#[test]
fn a_spotted_stop_halts_only_a_moving_body() {
    for (moving, score, expected) in [(true, 0.02, 1), (true, 0.005, 0), (false, 0.9, 0)] {
        let mut world = create_world(moving).telling_a_story();
        send_keyword_score(&mut world, score);
        assert_eq!((count_halts(&world), world.endings()), (expected, vec![Interrupted; expected]));
    }
}

#[test]
fn the_echo_of_the_reply_and_the_kill_switch_halt_nothing() {
    let mut world = create_world(true).answering([Answer::Text("I will stop at the door.")]);
    world.say("Go on.");
    world.wait_for(Mode::Speaking);
    world.wait(900);
    send_keyword_score(&mut world, 0.9);
    assert_eq!(count_halts(&world), 0);

    let mut world = World::with(|rules| rules.voice_stop = false);
    world.control(Control::Moving { on: true });
    send_keyword_score(&mut world, 0.9);
    world.hear(RADIO);
    assert_eq!(count_halts(&world), 0);
}

#[test]
fn a_stop_inside_a_longer_transcript_halts_only_a_moving_body() {
    for (moving, verdict) in [(true, Dismiss), (false, NotAddressed)] {
        let mut world = create_world(moving);
        let utterance = world.hear(RADIO);
        assert_eq!(
            (count_halts(&world), world.verdicts(&utterance)),
            (moving.into(), vec![verdict])
        );

        let mut world = create_world(moving);
        world.begin(RADIO, 0.9, 12_000);
        world.wait(7000);
        assert_eq!(count_halts(&world), usize::from(moving));
        world.wait(10_000);
        assert_eq!(count_halts(&world), usize::from(moving), "later transcripts repeat the word");
    }
}

#[test]
fn a_stop_from_before_the_motion_does_not_halt_it() {
    let mut world = create_world(false);
    world.begin(RADIO, 0.9, 8000);
    world.wait(5000);
    world.control(Control::Moving { on: true });
    world.wait(10_000);
    assert_eq!(count_halts(&world), 0);
}

#[test]
fn a_request_with_a_stop_halts_the_body_and_is_answered() {
    for send in [World::hear, World::say] {
        let mut world = create_world(true);
        let utterance = send(&mut world, "Orbit, stop and tell me the time.");
        assert_eq!((count_halts(&world), world.verdicts(&utterance)), (1, vec![Start]));
    }
}

#[test]
fn a_stop_phrase_halts_the_body_before_its_utterance_has_ended() {
    let mut world = create_world(true);
    let utterance = world.speak("Freeze!", 400);
    world.wait(200);
    assert_eq!((count_halts(&world), world.verdicts(&utterance)), (1, vec![]));
}
