use bodylink::Step;
use runtime::{Bot, Injection, Motion, read_profile};
use serde_json::{Value, json};

use super::{
    firmware::{Build, Firmware},
    world::run,
};

const STACKCHAN: &[&str] = &["self.robot.set_head_angles", "self.robot.set_led_color"];
const ELECTRON: &[&str] =
    &["self.electron.stop", "self.electron.servo_sequences", "self.electron.get_status"];
const OTTO: &[&str] = &[
    "self.otto.action",
    "self.otto.servo_sequences",
    "self.otto.stop",
    "self.otto.set_trim",
    "self.otto.get_status",
    "self.reboot",
    "self.upgrade_firmware",
    "self.audio_speaker.set_volume",
];

fn build(tools: &'static [&'static str]) -> Build {
    Build { tools, ..Build::default() }
}

fn turn(part: &str, degrees: f64, duration_ms: u32) -> Motion {
    Motion::Steps(vec![Step { part: part.into(), degrees, duration_ms, ..Step::default() }])
}

/// The error, if the call is refused.
async fn call(bot: &Bot, device: &mut Firmware, name: &str, arguments: Value) -> Option<String> {
    let (answer, ()) = tokio::join!(bot.command(None, name.into(), arguments), device.run(100));
    answer.map_or_else(|error| Some(error.to_string()), |answer| answer.error)
}

#[test]
fn the_model_is_offered_every_page_of_tools_but_never_the_owner_s() {
    run("", json!({}), async |world| {
        let mut device = world.connect(build(OTTO)).await;
        let tools = world.bot.info().await.unwrap().peers.remove(1).tools;
        let expected = ["audio_speaker_set_volume", "otto_action", "otto_get_status", "otto_stop"];
        assert_eq!(tools, expected.map(|name| format!("self_{name}")));
        for name in ["self_reboot", "self.reboot", "self_otto_servo_sequences"] {
            assert!(call(&world.bot, &mut device, name, json!({})).await.is_some());
        }
        for arguments in [r#"{"amont": 30}"#, r#"{"amount": 30}"#] {
            world.say(&format!("Say self_audio_speaker_set_volume {arguments}")).await;
            device.run(2000).await;
        }
        assert_eq!(
            device.seen.calls,
            [("self.audio_speaker.set_volume".into(), json!({"amount": 30}))]
        );
    });
}

#[test]
fn gestures_and_limits_come_out_in_each_robot_s_own_angles() {
    let gesture = |name: &str| Motion::Gesture(name.into());
    for (tools, motion, expected) in [
        (STACKCHAN, gesture("look_left"), json!({"yaw": -45})),
        (STACKCHAN, turn("neck", -500.0, 0), json!({"pitch": 85})),
        (ELECTRON, gesture("look_left"), json!({"b": 135})),
        (ELECTRON, gesture("look_up"), json!({"h": 105})),
        (ELECTRON, turn("right_shoulder", 500.0, 0), json!({"rr": 100})),
        (OTTO, gesture("wave"), json!({"rh": 135})),
        (OTTO, turn("left_foot", 90.0, 0), json!({"lf": 120})),
    ] {
        run("", json!({}), async |world| {
            let mut device = world.connect(build(tools)).await;
            world.bot.move_body(motion).await.unwrap();
            device.run(5000).await;
            assert_eq!(device.seen.calls.last().unwrap().1, expected);
        });
    }
}

#[test]
fn a_flood_of_moves_never_fills_the_robot_s_queue() {
    run("", json!({}), async |world| {
        let mut device = world.connect(build(OTTO)).await;
        world.bot.move_body(turn("left_leg", 10.0, 0)).await.unwrap();
        for nudge in 0..=600 {
            world.bot.move_body(turn("left_hand", f64::from(nudge % 90), 0)).await.unwrap();
            device.run(50).await;
        }
        device.run(2000).await;
        assert_eq!(device.seen.calls.last().unwrap().1, json!({"ll": 100, "lh": 105}));
        assert!(device.seen.most_queued_moves <= 2);
        for _ in 0..12 {
            call(&world.bot, &mut device, "self_otto_action", json!({})).await;
        }
        assert_eq!(device.seen.most_queued_moves, 8);
    });
}

#[test]
fn the_emergency_stop_ends_a_walk_and_holds_a_joint_without_sending_it_home() {
    run("", json!({}), async |world| {
        let (bot, mut device) = (&world.bot, world.connect(build(OTTO)).await);
        bot.move_body(turn("left_hand", 100.0, 5000)).await.unwrap();
        device.run(1500).await;
        bot.set_estop(true).await.unwrap();
        device.run(5000).await;
        let stopped_at = device.seen.calls.last().unwrap().1["lh"].as_i64().unwrap();
        assert!((70..=82).contains(&stopped_at), "{stopped_at}");
        let refusal = call(bot, &mut device, "self_otto_action", json!({})).await;
        assert_eq!(refusal.as_deref(), Some("the emergency stop is on"));

        bot.set_estop(false).await.unwrap();
        assert_eq!(call(bot, &mut device, "self_otto_action", json!({})).await, None);
        device.run(2000).await;
        bot.set_estop(true).await.unwrap();
        device.run(100).await;
        assert_eq!(device.seen.calls.last().unwrap().0, "self.otto.stop");
    });
}

#[test]
fn a_robot_stays_awake_until_its_walk_ends_and_sleeping_is_no_fault() {
    run("", json!({"CONV_LISTEN_MS": 1000}), async |mut world| {
        let mut device = world.connect(build(OTTO)).await;
        device.listen("auto");
        call(&world.bot, &mut device, "self_otto_action", json!({})).await;
        device.run(4500).await;
        assert!(!device.seen.hung_up);
        device.run(3000).await;
        let body = world.bot.body().await.unwrap().state;
        assert!(device.seen.hung_up && !body.online && world.count("body:fault") == 0);
    });
}

#[test]
fn a_dog_is_stopped_by_its_own_tool() {
    for (tools, walk, stop) in [
        (&["self.dog.stop", "self.dog.walk"][..], "self_dog_walk", json!({})),
        (&["self.dog.basic_control"], "self_dog_basic_control", json!({"action": "stop"})),
    ] {
        run("", json!({}), async |world| {
            let mut device = world.connect(build(tools)).await;
            call(&world.bot, &mut device, walk, json!({})).await;
            world.bot.set_estop(true).await.unwrap();
            device.run(100).await;
            assert_eq!(device.seen.calls[1], (tools[0].into(), stop));
        });
    }
}

#[test]
fn a_robot_with_no_stop_says_so() {
    run("", json!({}), async |world| {
        let mut device = world.connect(build(&["self.chassis.go_forward"])).await;
        call(&world.bot, &mut device, "self_chassis_go_forward", json!({})).await;
        world.bot.set_estop(true).await.unwrap();
        device.run(100).await;
        let state = world.bot.body().await.unwrap().state;
        assert!(!state.held && state.fault.unwrap().message.contains("no way to be stopped"));
    });
}

#[test]
fn an_unlisted_robot_obeys_a_spoken_stop_and_the_emergency_stop() {
    for tools in [
        &["self.edarobot.walk_forward", "self.edarobot.stop", "self.edarobot.get_status"][..],
        &["self.hexapod.walk_forward", "self.hexapod.stop", "self.music.stop"],
    ] {
        run("", json!({}), async |world| {
            let (bot, mut device) = (&world.bot, world.connect(build(tools)).await);
            let walk = tools[0].replace('.', "_");
            assert_eq!(call(bot, &mut device, &walk, json!({})).await, None);
            let text = "Stop.".into();
            let stop = Injection::Hear { text, confidence: 1.0, started_at: None, ended_at: None };
            bot.inject(stop, false).await.unwrap();
            device.run(100).await;
            let called = Vec::from_iter(device.seen.calls.iter().map(|(name, _)| name.as_str()));
            assert_eq!(called, tools[..2]);

            bot.set_estop(true).await.unwrap();
            let refusal = call(bot, &mut device, &walk, json!({})).await;
            assert_eq!(refusal.as_deref(), Some("the emergency stop is on"));
        });
    }
}

#[test]
fn a_robot_is_held_only_once_it_has_answered() {
    run("", json!({}), async |world| {
        let mut device = world.connect(build(STACKCHAN)).await;
        let change = world.bot.set_estop(true).await.unwrap();
        assert!(!change.wait_for_confirmation().await.unwrap().body.state.held);
        device.run(100).await;
        assert!(world.bot.body().await.unwrap().state.held);
    });
}

#[test]
fn paging_continues_after_a_page_of_withheld_tools() {
    const TOOLS: &[&str] = &[
        "self.disp.network",
        "self.res.esp_restart",
        "self.system.switch_TFT",
        "self.audio_speaker.set_volume",
    ];
    run("", json!({}), async |world| {
        let _device = world.connect(build(TOOLS)).await;
        let peer = world.bot.info().await.unwrap().peers.remove(1);
        assert_eq!(peer.tools, ["self_audio_speaker_set_volume"]);
        assert_eq!(peer.roles, ["face"]);
    });
}

#[test]
fn a_device_with_an_unknown_tool_does_not_displace_a_body() {
    run("", json!({}), async |world| {
        let hello = read_profile("desk").unwrap().hello(world.bot.id().clone(), "desk".into());
        let _desk = world.bot.greet(hello, false).await.unwrap();
        let _device = world.connect(build(&["self.infrared.send", "self.screen.set_theme"])).await;
        let peers = world.bot.info().await.unwrap().peers;
        assert!(peers[1].id.as_deref() == Some("desk") && peers[1].roles.contains(&"body"));
        assert_eq!(peers[2].tools, ["self_screen_set_theme"]);
    });
}
