use std::sync::Arc;

use brain::{Brain, Control, Ending, Event, Kind, Output, Verdict};
use engines::{EngineError, Priority, Recognizer};
use futures::{
    FutureExt,
    future::{BoxFuture, pending},
};
use lab::{Rig, Room, Scripted};
use runtime::{Bot, Feed, Injection, Role, ToSpeaker};
use serde_json::json;
use tokio::time::{Duration, sleep};
use vocabulary::{BotId, Recognition, samples_in};

use crate::fakes::{LEVEL, REPLY, reply_to, run, vowel};

async fn telling_a_story(bot: &Bot) -> Room {
    let mut room = Room::connect(bot, None).await.unwrap();
    bot.inject(Injection::Say("Tell me a story.".into()), false).await.unwrap();
    room.pause(1500).await;
    room
}

fn ended(event: &Event) -> bool {
    matches!(event.kind, Kind::TurnEnd(_))
}

#[test]
fn a_reply_is_played_whole_with_no_gaps_at_its_volume() {
    run("", json!({"VOLUME": 50}), async |_, bot| {
        let mut room = telling_a_story(&bot).await;
        room.pause(6000).await;
        let pieces = room.events.iter().filter(|event| matches!(event.kind, Kind::Piece { .. }));
        let letters: usize = pieces.map(|piece| piece.text.as_ref().unwrap().len()).sum();
        let sound = room.played.iter().skip_while(|sample| **sample == 0.0);
        assert_eq!(
            sound.take_while(|sample| **sample == LEVEL / 2.0).count(),
            letters * samples_in(60)
        );
    });
}

#[test]
fn a_backchannel_lowers_the_samples_by_20_db_for_a_while() {
    run("Mm-hm.", json!({}), async |_, bot| {
        let mut room = telling_a_story(&bot).await;
        room.say(&vowel(300)).await;
        assert_eq!(room.played.last(), Some(&(LEVEL / 10.0)));
        room.pause(1000).await;
        assert_eq!(room.played.last(), Some(&LEVEL));
    });
}

#[test]
fn a_reconnect_leaks_no_audio_and_keeps_history() {
    run("", json!({}), async |_, bot| {
        let mut old = telling_a_story(&bot).await;
        let mut new = Room::connect(&bot, None).await.unwrap();
        new.pause(3000).await;
        old.pause(20).await;
        assert!(old.replaced && new.played.iter().all(|sample| *sample == 0.0));
        assert_eq!(reply_to(&bot, "Count.").await, "3.");
    });
}

#[test]
fn a_lost_or_stalled_device_is_offline_and_never_virtual_again() {
    for stalls in [false, true] {
        run("", json!({}), async |_, bot| {
            let _unread = stalls.then_some(bot.connect("test", Role::Device).await.unwrap());
            reply_to(&bot, "One.").await;
            reply_to(&bot, "Two.").await;
            bot.inject(Injection::Connected, false).await.unwrap();
            let outcome = bot.inject(Injection::Say("Three.".into()), true).await.unwrap();
            let turn = outcome.heard[0].turn.clone().unwrap();
            assert_eq!((turn.state, turn.heard.as_str()), (Ending::Interrupted, ""));
            assert_eq!(bot.read(Brain::conversation).await.unwrap().output, Output::Offline);
        });
    }
}

#[test]
fn the_studio_is_no_device_and_anyone_may_listen() {
    run("", json!({}), async |_, bot| {
        drop(bot.connect("test", Role::Studio).await.unwrap());
        let mut listener = bot.connect("test", Role::Listen).await.unwrap();
        reply_to(&bot, "Count.").await;
        assert!(matches!(listener.next().await, Some(ToSpeaker::Audio(_))));
        assert_eq!(bot.read(Brain::conversation).await.unwrap().output, Output::Virtual);
        let _device = bot.connect("test", Role::Device).await.unwrap();
        assert!(bot.connect("test", Role::Studio).await.is_err());
    });
}

#[test]
fn a_stream_that_stops_in_mid_word_is_judged_and_reported_silent() {
    run("Hello.", json!({"CONV_ALWAYS_ADDRESSED": true}), async |_, bot| {
        let (peer, mut events) =
            (bot.connect("test", Role::Device).await.unwrap(), bot.events().await.unwrap());
        peer.hear(vowel(500)).await;
        let mut labels = Vec::new();
        while labels.last().is_none_or(|label| label != "mic:silent") {
            labels.push(events.recv().await.unwrap().kind.label().1);
        }
        assert!(labels.contains(&"turn:start".into()), "{labels:?}");
    });
}

#[test]
fn a_realtime_recording_barges_in_and_a_fast_one_is_dated_to_end_now() {
    run("What time is it?", json!({}), async |station, bot| {
        bot.inject(Injection::Say("Tell me a story.".into()), false).await.unwrap();
        sleep(Duration::from_millis(2000)).await;
        let (mut events, feed) =
            (bot.events().await.unwrap(), Feed { realtime: true, ..Feed::default() });
        let heard = bot.feed(vowel(900), feed).await.unwrap().heard;
        assert_eq!(heard[0].judgement.verdict, Verdict::Start);
        assert!(heard[0].utterance_id.as_str().starts_with("debug:"));
        assert!(std::iter::from_fn(|| events.try_recv().ok()).any(|event| ended(&event)));

        sleep(Duration::from_secs(60)).await;
        let (now, feed) = (station.clock().now(), Feed { tap: true, wait: true, realtime: false });
        let twice = [vowel(600), vec![0.0; samples_in(3000)], vowel(600)].concat();
        let heard = bot.feed(twice, feed).await.unwrap().heard;
        let states = Vec::from_iter(heard.iter().map(|heard| heard.turn.as_ref().unwrap().state));
        assert_eq!((states, heard[1].ended_at), (vec![Ending::Done; 2], now));
    });
}

#[test]
fn a_panic_costs_one_bot_its_turn_and_nothing_else() {
    run("", json!({}), async |station, bot| {
        let (other, _) = station.bot_or_new(&"other".to_string().try_into().unwrap()).unwrap();
        reply_to(&bot, "Hello.").await;
        let mut room = telling_a_story(&other).await;
        assert!(bot.inject(Injection::Say("Panic.".into()), true).await.is_err());
        let end = room.wait_for(10_000, ended).await.unwrap();
        assert!(matches!(&end.kind, Kind::TurnEnd(report) if report.heard == REPLY));
        assert_eq!(reply_to(&bot, "Count.").await, "3.");
    });
}

#[test]
fn quiet_hours_come_each_day_and_a_tap_ends_only_those_of_today() {
    run("", json!({"QUIET_HOURS": "13:00-14:00"}), async |_, bot| {
        let quiet_after = async |minutes: u64| {
            sleep(Duration::from_secs(60 * minutes)).await;
            bot.read(|brain, _| brain.quiet().quiet).await.unwrap()
        };
        assert_eq!([quiet_after(59).await, quiet_after(2).await], [false, true]);
        bot.inject(Injection::Control(Control::Tap), false).await.unwrap();
        let later = [quiet_after(1).await, quiet_after(24 * 60).await, quiet_after(60).await];
        assert_eq!(later, [false, true, false]);
    });
}

#[test]
fn a_recorded_conversation_replays_to_the_same_decisions() {
    run("Actually what time is it?", json!({}), async |station, bot| {
        let mut room = telling_a_story(&bot).await;
        room.pause(1000).await;
        room.say(&vowel(900)).await;
        room.pause(9000).await;
        tokio::time::resume();
        let changes = serde_json::from_value(json!({"WAKE_NAME": "comet"})).unwrap();
        station.configure(None, changes).await.unwrap();
        bot.inject(Injection::Say("Comet, hello.".into()), false).await.unwrap();
        station.shut_down().await;

        assert!(room.events.iter().any(|event| event.kind == Kind::BargeYield));
        let segment = station.journal().segments(bot.id()).await.unwrap().remove(0);
        let live = bot.read(|brain, _| brain.clone()).await.unwrap();
        assert_eq!(segment.replay().unwrap(), live);
    });
}

/// A recogniser on a machine whose cores are all taken by more urgent work.
struct Busy(Arc<dyn Recognizer>);

impl Recognizer for Busy {
    fn recognize(
        &self,
        samples: Vec<f32>,
        earlier: String,
        priority: Priority,
    ) -> BoxFuture<'static, Result<Recognition, EngineError>> {
        match priority {
            Priority::Background => pending().boxed(),
            _ => self.0.recognize(samples, earlier, priority),
        }
    }
}

#[test]
fn an_interim_transcript_is_shed_and_the_question_is_still_answered() {
    let mut speech = Rig::fixed_speech("Are you there?", |_| Ok(vec![0.5; 1600]));
    speech.recognizer = Arc::new(Busy(speech.recognizer));
    let settings = serde_json::from_value(json!({"CONV_ALWAYS_ADDRESSED": true})).unwrap();
    let rig = Rig { speech, model: Scripted::new(|_| "I am.".into()), settings };
    let events = rig.run(async |station| {
        let mut room = Room::connect(&station.bot(&BotId::default())?, None).await?;
        room.say(&[vowel(300), vec![0.0; samples_in(60)]].concat().repeat(12)).await;
        room.pause(2000).await;
        Ok(room.events)
    });
    let kinds = Vec::from_iter(events.unwrap().into_iter().map(|event| event.kind));
    assert!(kinds.iter().any(|kind| matches!(kind, Kind::Shed { waited_ms: 1000.. })), "{kinds:?}");
    assert!(
        kinds.iter().any(|kind| matches!(kind, Kind::TurnEnd(end) if end.state == Ending::Done))
    );
}
