//! What happens in the silence after speech.

use brain::{Effect, Ending};
use world::{STT_MS, World};

/// Speaks, and has the recogniser change its mind between its first and second transcripts.
fn heard_twice(mut world: World, first: (&str, f32), second: (&str, f32)) -> World {
    let id = world.begin(first.0, 0.9, 1000);
    world.sounds_like(&id, first.0, first.1);
    world.wait(1150);
    world.sounds_like(&id, second.0, second.1);
    world.wait(3000);
    world
}

fn transcripts_and_requests(world: &World) -> (usize, usize) {
    (
        world.count(|effect| matches!(effect, Effect::Transcribe { .. })),
        world.count(|effect| matches!(effect, Effect::Ask { .. })),
    )
}

#[test]
fn a_second_transcript_mends_a_clipped_word_and_otherwise_keeps_the_draft() {
    for (second, asked, requests) in [
        ("One iced coffee.", "One iced coffee.", 2),
        ("One iced cough?", "One iced cough.", 1),
        ("One nice cough.", "One iced cough.", 1),
        ("", "One iced cough.", 1),
    ] {
        let world = heard_twice(World::open_microphone(), ("One iced cough.", 0.9), (second, 0.9));
        assert_eq!(world.last_messages(), [asked]);
        assert_eq!(transcripts_and_requests(&world), (2, requests), "{second}");
    }
}

#[test]
fn a_slow_recogniser_is_asked_once() {
    let world = World::with(|rules| (rules.always_addressed, rules.recheck_ms) = (true, STT_MS));
    let world = heard_twice(world, ("One iced cough.", 0.9), ("One iced coffee.", 0.9));
    assert_eq!(transcripts_and_requests(&world), (1, 1));
}

#[test]
fn the_silence_waited_for_grows_with_the_doubt() {
    for (first, second, silence_ms) in [
        (("Lock the door.", 0.9), ("Lock the door", 0.1), 400),
        (("Lock the door", 0.25), ("Lock the door", 0.25), 625),
        (("Lock the door", 0.0), ("Lock the door", 0.0), 850),
        (("Lock the door,", 0.1), ("Lock the door.", 0.7), 400),
        (("Lock the door,", 0.1), ("Lock the door,", 0.1), 1300),
        (("Lock the door.", 0.9), ("Lock the door and", 0.9), 1300),
    ] {
        let end = World::new().now.after(1000);
        let world = heard_twice(World::open_microphone(), first, second);
        assert_eq!(world.time_of("turn:start").since(end), silence_ms, "{first:?} {second:?}");
    }
}

#[test]
fn a_stop_is_not_taken_back_and_a_noise_is_not_tried_twice() {
    let story = World::open_microphone().telling_a_story();
    let stopped = heard_twice(story, ("Stop.", 0.9), ("Okay.", 0.9));
    assert_eq!(stopped.endings(), [Ending::Interrupted]);
    let noise = heard_twice(World::open_microphone(), ("", 0.0), ("Go to bed.", 0.9));
    assert_eq!(transcripts_and_requests(&noise), (1, 0));
}

#[test]
fn a_silenced_reply_does_not_come_back_while_the_person_goes_on() {
    let mut world = World::open_microphone().telling_a_story();
    let id = world.speak("Wait.", 200);
    world.wait(100 + STT_MS);
    world.carry_on(&id, "Mm-hm", 100);
    world.wait(30);
    world.carry_on(&id, "Mm-hm, mm-hm, tell me about big ships.", 1500);
    assert_eq!(world.trace("barge:"), "barge:hold barge:silence");
}
