use axum::extract::ws::Message;
use perception::audio::rms;
use proptest::{prelude::*, test_runner::RngSeed};
use runtime::Role;
use serde_json::json;

use super::{
    firmware::{Build, State},
    world::{ANSWER, MS_A_LETTER, run, vowel},
};

const QUESTION: &str = "Tell me a story.";
const MODES: [&str; 3] = ["auto", "manual", "realtime"];

#[test]
fn a_two_minute_reply_loses_no_packet_and_never_stutters() {
    let story = vec!["The robot counted the waves until the tide went out."; 40].join(" ");
    run("", json!({}), async |world| {
        let mut device = world.connect(Build { burst_ms: 150, ..Build::default() }).await;
        device.listen("auto");
        device.run(300).await;
        world.say(&format!("Say {story}")).await;
        device.run(128_000).await;

        let seen = &device.seen;
        assert_eq!((seen.overflowed, seen.discarded, device.state), (0, 0, State::Listening));
        let pieces = device.shown("tts", "text");
        assert_eq!(pieces.join(" "), story);
        let ms: u32 = pieces.iter().map(|piece| piece.len() as u32 * MS_A_LETTER + 7).sum();
        assert!(ms > 120_000);
        assert_eq!(seen.played_at.len() as u32, ms.div_ceil(60));
        assert!(seen.played_at.is_sorted_by(|a, b| b - a == 60));
        assert!(rms(&seen.played) > 0.15);
    });
}

#[test]
fn the_voice_starts_within_100_ms_of_a_raw_socket_s() {
    run("", json!({}), async |world| {
        let mut device = world.connect(Build::default()).await;
        let (clock, began) = (world.station.clock().clone(), device.now);
        let mut raw = world.bot.connect("ws-audio", Role::Listen).await.unwrap();
        let start = clock.now();
        let raw_ms =
            tokio::spawn(async move { raw.next().await.map(|_| clock.now().since(start)) });
        world.say(QUESTION).await;
        device.run(1000).await;
        let delay_ms = device.seen.played_at[0] - began - raw_ms.await.unwrap().unwrap();
        assert!(delay_ms <= 100, "{delay_ms}");
    });
}

#[test]
fn a_woken_device_is_answered_in_each_framing_and_then_sleeps() {
    for (version, mode) in [(1, "auto"), (2, "realtime"), (3, "auto")] {
        run("Say [love] I like you.", json!({}), async |mut world| {
            let mut device = world.connect(Build { version, ..Build::default() }).await;
            vowel(1200).chunks(960).for_each(|wake_word| device.send_audio(wake_word));
            device.send(json!({"type": "listen", "state": "detect", "text": "Hi Xiaozhi"}));
            device.listen(mode);
            device.room.extend(vowel(900));
            device.run(6000).await;
            assert_eq!(device.shown("stt", "text"), ["Say [love] I like you."]);
            assert_eq!(device.shown("tts", "text").join(" "), "I like you.");
            assert_eq!(device.shown("llm", "emotion").last(), Some(&"loving"));
            assert_eq!((device.state, device.seen.discarded), (State::Listening, 0));
            assert_eq!((world.count("vad:onset"), world.count("input:summon")), (1, 1));
            device.run(7000).await;
            assert!(device.seen.hung_up);
        });
    }
}

#[test]
fn a_timer_or_the_setting_keeps_a_device_awake_and_its_channel_alive() {
    run("", json!({}), async |world| {
        let mut device = world.connect(Build::default()).await;
        device.listen("auto");
        device.send(json!({"type": "listen", "state": "detect", "text": r#"Say set_timer {"seconds": 20}"#}));
        device.run(40_000).await;
        assert!(device.shown("tts", "text").join(" ").contains("timer") && device.seen.hung_up);
    });
    run("", json!({"XIAOZHI_STAY_AWAKE": true}), async |mut world| {
        let mut device = world.connect(Build::default()).await;
        device.listen("auto");
        device.run(130_000).await;
        world.say(QUESTION).await;
        device.run(4000).await;
        assert_eq!(device.shown("tts", "text").join(" "), ANSWER);
        assert!(device.seen.longest_silence_ms < 120_000 && world.count("mic:silent") == 0);
    });
}

#[test]
fn speech_under_the_talk_button_ends_when_it_is_let_go() {
    run(QUESTION, json!({}), async |mut world| {
        let mut device = world.connect(Build::default()).await;
        device.listen("manual");
        device.room.extend([vowel(600), vec![0.0; 14_000], vowel(600)].concat());
        device.run(2160).await;
        assert_eq!(world.count("stt:final"), 0);
        device.release();
        device.run(400).await;
        assert_eq!((device.state, world.count("stt:final")), (State::Speaking, 1));
        device.run(5000).await;
        assert_eq!((device.state, device.seen.hung_up), (State::Idle, false));
    });
}

#[test]
fn a_push_to_talk_device_can_sleep_after_its_reply_but_not_while_its_button_is_held() {
    run(QUESTION, json!({}), async |mut world| {
        let mut device = world.connect(Build::default()).await;
        device.listen("manual");
        device.room.extend(vowel(600));
        device.run(20_000).await;
        assert!(!device.seen.hung_up);
        device.release();
        device.run(20_000).await;
        assert!(world.count("tts:end") == 1 && device.can_sleep());
    });
}

#[test]
fn a_device_that_cancels_echo_can_be_stopped_by_voice() {
    run("Stop.", json!({}), async |mut world| {
        let mut device = world.connect(Build::default()).await;
        device.listen("realtime");
        device.run(100).await;
        world.say(&format!("Say {}", ANSWER.repeat(4))).await;
        device.run(2000).await;
        device.room.extend(vowel(400));
        device.run(2000).await;
        assert!(world.count("barge:stop") == 1 && device.state != State::Speaking);
    });
}

#[test]
fn a_reply_waits_for_a_device_that_is_busy_with_a_tool() {
    run("", json!({}), async |world| {
        let mut device = world.connect(Build { tools: &["self.slow"], ..Build::default() }).await;
        world.say("Say self_slow {}").await;
        device.run(500).await;
        world.say(QUESTION).await;
        device.run(8000).await;
        assert_eq!(device.seen.calls[0].0, "self.slow");
        assert_eq!((device.seen.discarded, device.seen.overflowed), (0, 0));
        assert!(device.seen.played_at.len() >= ANSWER.len());
    });
}

#[test]
fn a_new_connection_replaces_one_that_was_left_open() {
    run("", json!({}), async |world| {
        let build = Build { tools: &["self.get_device_status"], ..Build::default() };
        let (mut old, mut new) = (world.connect(build).await, world.connect(build).await);
        world.say(QUESTION).await;
        tokio::join!(old.run(4000), new.run(4000));
        assert!(old.seen.hung_up && old.seen.played.is_empty() && !new.seen.played.is_empty());
        assert_eq!(world.bot.info().await.unwrap().peers[1].tools, ["self_get_device_status"]);
    });
}

#[derive(Clone, Debug)]
enum Happening {
    Reply(&'static str),
    Abort,
    Listen,
    Release,
    Voice,
    Junk(Vec<u8>),
}

fn happening() -> impl Strategy<Value = Happening> {
    let replies = [
        QUESTION,
        "Say It began well. Then it was unspeakable.",
        "Say unspeakable",
        "Say [silent]",
    ];
    prop_oneof![
        3 => prop::sample::select(replies.to_vec()).prop_map(Happening::Reply),
        2 => Just(Happening::Abort),
        1 => Just(Happening::Listen),
        1 => Just(Happening::Release),
        1 => Just(Happening::Voice),
        1 => prop::collection::vec(any::<u8>(), 0..24).prop_map(Happening::Junk),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(24) })]

    #[test]
    fn no_abort_or_error_leaves_a_device_speaking(
        (version, mode) in (1..=3_u8, prop::sample::select(MODES.to_vec())),
        happenings in prop::collection::vec((happening(), 0..1200_u32), 4..12),
    ) {
        run(QUESTION, json!({"XIAOZHI_STAY_AWAKE": true}), async |world| {
            let mut device = world.connect(Build { version, ..Build::default() }).await;
            device.listen(mode);
            for (happening, wait_ms) in happenings {
                match happening {
                    Happening::Reply(text) => world.say(text).await,
                    Happening::Abort => {
                        device.send(json!({"type": "abort"}));
                        device.run(100).await;
                        assert_ne!(device.state, State::Speaking);
                    }
                    Happening::Listen => device.listen(mode),
                    Happening::Release => device.release(),
                    Happening::Voice => device.room.extend(vowel(500)),
                    Happening::Junk(bytes) => {
                        device.send_raw(Message::text(String::from_utf8_lossy(&bytes).into_owned()));
                        device.send_raw(Message::binary(bytes));
                    }
                }
                device.run(wait_ms).await;
            }
            device.release();
            device.run(10_000).await;
            assert_ne!(device.state, State::Speaking);
            assert_eq!((device.seen.overflowed, device.seen.hung_up), (0, false));
        });
    }
}
