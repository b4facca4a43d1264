//! Quiet mode, captures and timers.

use brain::{Verdict::*, *};
use world::{Answer, World};

const TIMER: Answer = Answer::Call("set_timer", r#"{"seconds": 60, "label": "tea"}"#);

fn quiet() -> World {
    let mut world = World::open_microphone();
    world.control(Control::Quiet { on: true, minutes: Some(10.0) });
    world
}

#[test]
fn quiet_mode_suppresses_replies_wake_and_thoughts() {
    let mut world = quiet();
    for text in ["What time is it?", "Orbit.", "Wake up!"] {
        let heard = world.hear(text);
        assert_eq!(world.verdicts(&heard), [Quiet], "{text}");
    }
    world.control(Control::Think { text: None });
    world.control(Control::Speak { text: "Hello.".into() });
    world.control(Control::Palm);
    assert_eq!(world.trace("agenda:"), "agenda:refuse agenda:refuse");
    assert_eq!(world.mode(), Mode::Idle);
}

#[test]
fn a_tap_time_or_the_name_with_wake_up_ends_it() {
    let ways: [fn(&mut World); 4] = [
        |world| world.control(Control::Tap),
        |world| world.wait(600_000),
        |world| drop(world.hear("Orbit, wake up.")),
        |world| drop(world.hear("You can talk now, orbit.")),
    ];
    for end in ways {
        let mut world = quiet();
        end(&mut world);
        assert_eq!(world.trace("quiet:"), "quiet:on quiet:off");
    }
}

#[test]
fn quiet_asked_for_by_voice_begins_after_its_confirmation() {
    let mut world = World::new().answering([Answer::Call("be_quiet", r#"{"minutes": 5}"#)]);
    world.say("Be quiet for five minutes.");
    world.wait(5000);
    assert_eq!(world.reports()[0].heard, "Fine.");
    assert_eq!(world.brain.quiet().until, Some(world.time_of("tts:end").after(300_000)));
}

#[test]
fn quiet_hours_and_a_capture_cut_a_reply() {
    for (gag, expected) in [
        (Control::QuietHours { until: Some(vocabulary::Time(9_000_000)) }, Quiet),
        (Control::Capture { on: true }, Recording),
    ] {
        let mut world = World::new().telling_a_story();
        world.control(gag);
        world.wait(2000);
        let heard = world.hear("Orbit, hello.");
        assert_eq!(world.verdicts(&heard), [expected]);
        assert_eq!(world.endings(), [Ending::Interrupted]);
    }
}

#[test]
fn a_timer_speaks_when_due() {
    let mut world = World::new().answering([TIMER]);
    world.say("Time my tea.");
    world.wait(120_000);
    assert_eq!(world.reports()[1].heard, "Your timer for tea is done.");
    assert_eq!(world.time_of("turn:open").since(world.time_of("tool:call")), 60_000);
}

#[test]
fn a_timer_due_while_quiet_offline_or_stopped_is_announced_as_late() {
    let absences: [fn(World) -> World; 3] = [
        |mut world| {
            world.control(Control::Quiet { on: true, minutes: Some(3.0) });
            world.wait(180_000);
            world
        },
        |mut world| {
            world.control(Control::Joined { output: Output::Device });
            world.control(Control::Lost);
            world.wait(180_000);
            world.control(Control::Joined { output: Output::Device });
            world
        },
        |world| {
            World::resume(world.now.after(180_000), Rules::default(), world.brain.kept().clone())
        },
    ];
    for absence in absences {
        let mut world = World::new().answering([TIMER]);
        world.say("Time my tea.");
        world.wait(5000);
        let mut world = absence(world);
        world.wait(60_000);
        let late = "Sorry, this is late. Your timer for tea ended 2 minutes ago.";
        assert_eq!(world.reports().last().unwrap().heard, late);
    }
}
