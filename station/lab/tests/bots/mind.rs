use std::sync::Arc;

use bodylink::protocol::{Hello, PeerRole};
use brain::{Act, Cause, Control, Event, Kind, Report};
use lab::{Room, Scripted};
use parking_lot::Mutex;
use runtime::{Bot, Injection, Station};
use serde_json::{Value, json};
use tokio::time::{Duration, sleep};
use vocabulary::{Attachment, ChatRequest, Message, QuoteKind, Span, Time};

use crate::fakes::{reply_to, run_with, vowel};

type Requests = Arc<Mutex<Vec<ChatRequest>>>;

const FACT: &str = "The spare key is under the mat.";

/// With a model that is taken for a server's, and does as it is told.
fn run(mut settings: Value, test: impl AsyncFnOnce(Station, Bot, Requests)) {
    let requests = Requests::default();
    let log = requests.clone();
    let model = Scripted::new(move |request| {
        log.lock().push(request.clone());
        match request.messages.last() {
            _ if request.tools.is_empty() => r#"{"summary": "Talk of a key."}"#.into(),
            Some(Message::User { text }) => text.strip_prefix("Do ").unwrap_or("Fine.").into(),
            _ => "[nod] Done.".into(),
        }
    });
    settings.as_object_mut().unwrap().entry("LLM_URL").or_insert("http://127.0.0.1:9/v1".into());
    run_with(FACT, model, settings, async |station, bot| test(station, bot, requests).await);
}

fn last(requests: &Requests) -> String {
    json!(requests.lock().last().unwrap()).to_string()
}

async fn ring(station: &Station, bot: &Bot) -> Vec<QuoteKind> {
    let all = Span { start: Time(0), end: Time(i64::MAX) };
    let snapshots = station.memory().snapshots(bot.id().clone(), all).await.unwrap();
    snapshots.iter().map(|snapshot| snapshot.quote.kind).collect()
}

async fn overhear(bot: &Bot) -> Room {
    let mut room = Room::connect(bot, None).await.unwrap();
    room.say(&vowel(1500)).await;
    room.pause(20_000).await;
    room
}

async fn control(bot: &Bot, control: Control) -> Report {
    let outcome = bot.inject(Injection::Control(control), true).await.unwrap();
    outcome.planned.unwrap().report.unwrap()
}

#[test]
fn overheard_speech_goes_to_a_server_only_in_an_addressed_turn() {
    run(json!({}), async |_, bot, requests| {
        let room = overhear(&bot).await;
        let summarized = |event: &Event| {
            matches!(event.kind, Kind::Memory { act: Act::Summary, offered: Some(1), .. })
        };
        assert!(room.events.iter().any(summarized) && requests.lock().is_empty());
        control(&bot, Control::Think { text: Some("Where is the spare key?".into()) }).await;
        assert!(!last(&requests).contains("mat"));
        reply_to(&bot, "Where is the spare key?").await;
        let [thought, asked] = &requests.lock()[..] else { panic!("two requests") };
        assert!(asked.note.as_ref().unwrap().contains(FACT));
        assert_eq!((&thought.system, &thought.tools), (&asked.system, &asked.tools));
    });
}

#[test]
fn overheard_speech_leaves_the_private_network_only_by_choice() {
    // The scripted model answers, so nothing connects to this address.
    let hosted = "https://llm.example/v1";
    for (settings, expected) in [
        (json!({"LLM_URL": hosted}), false),
        (json!({"LLM_FALLBACK_URL": hosted}), false),
        (json!({"LLM_URL": hosted, "PERCEPTION_SHARE_OVERHEARD": true}), true),
    ] {
        run(settings, async |_, bot, requests| {
            overhear(&bot).await;
            reply_to(&bot, r#"Do recall {"query": "spare key"}"#).await;
            assert_eq!(json!(*requests.lock()).to_string().contains("under the mat"), expected);
        });
    }
}

#[test]
fn an_erased_timer_label_goes_from_its_announcement_and_other_timers_keep_theirs() {
    run(json!({}), async |station, bot, _| {
        let start = station.clock().now();
        reply_to(&bot, r#"Do set_timer {"seconds": 1000, "label": "the quokka"}"#).await;
        let range = Span { start, end: station.clock().now() };
        sleep(Duration::from_secs(1)).await;
        reply_to(&bot, r#"Do set_timer {"seconds": 1100, "label": "the pasta"}"#).await;
        bot.inject(Injection::Control(Control::EndSession), true).await.unwrap();
        sleep(Duration::from_secs(1050)).await;

        let preview = bot.preview_erasure(range).await.unwrap().preview.unwrap();
        assert_eq!(preview.replies, ["Your timer for the quokka is done."]);
        bot.erase(range).await.unwrap();
        let state = bot.read(|brain, _| json!(brain).to_string()).await.unwrap();
        assert!(state.contains("pasta") && !state.contains("quokka"), "{state}");
    });
}

#[test]
fn a_segment_that_only_inherited_erased_history_still_replays() {
    run(json!({}), async |station, bot, _| {
        let start = station.clock().now();
        reply_to(&bot, "My password is zanzibar.").await;
        let range = Span { start, end: station.clock().now() };
        for _ in 0..20 {
            sleep(Duration::from_secs(700)).await;
            bot.inject(Injection::Control(Control::Palm), false).await.unwrap();
        }
        bot.erase(range).await.unwrap();
        tokio::time::resume();
        let segments = station.journal().segments(bot.id()).await.unwrap();
        assert!(segments.len() >= 20 && !json!(segments).to_string().contains("zanzibar"));
        segments.into_iter().for_each(|segment| drop(segment.replay().unwrap()));
    });
}

#[test]
fn with_leave_the_model_writes_the_summary() {
    run(json!({"PERCEPTION_MODEL_SUMMARIES": true}), async |station, bot, requests| {
        overhear(&bot).await;
        assert!(last(&requests).contains(FACT));
        let summary = station.memory().lately(bot.id().clone()).await.unwrap().summary;
        assert_eq!(summary[0].quote.text, "Talk of a key.");
    });
}

#[test]
fn forgetting_clears_memories_ring_summary_and_history() {
    run(json!({}), async |station, bot, requests| {
        let _room = overhear(&bot).await;
        reply_to(&bot, "Is the spare key safe under the mat?").await;
        reply_to(&bot, "Nice weather.").await;
        reply_to(&bot, r#"Do forget {"query": "the spare key"}"#).await;
        reply_to(&bot, "Where is it hidden?").await;
        let request = last(&requests);
        assert!(request.contains("Nice weather.") && !request.contains("spare"), "{request}");
        assert!(bot.recall("spare key").await.unwrap().is_empty());
        assert!(!ring(&station, &bot).await.contains(&QuoteKind::Speech));
    });
}

#[test]
fn what_is_overheard_never_replaces_what_the_bot_was_told() {
    run(json!({}), async |_, bot, _| {
        bot.remember("The spare key is in the shed.".into(), None).await.unwrap();
        overhear(&bot).await;
        let recall = async || {
            let found = bot.recall("spare key").await.unwrap();
            Vec::from_iter(found.into_iter().map(|found| found.memory.fact.text))
        };
        assert_eq!(recall().await, ["The spare key is in the shed."]);
        bot.remember("The spare key is in the car.".into(), None).await.unwrap();
        assert_eq!(recall().await, ["The spare key is in the car."]);
    });
}

#[test]
fn a_look_shows_the_latest_picture_for_one_turn_and_a_mute_blinds_and_deafens() {
    run(json!({}), async |station, bot, requests| {
        let hello = Hello { id: "eye".into(), roles: vec![PeerRole::Adapter], ..Hello::default() };
        let mut camera = bot.greet(hello, false).await.unwrap();
        for last_byte in [1, 2] {
            camera.receive_frame(vec![0xFF, 0xD8, last_byte]).await;
        }
        reply_to(&bot, "Do look {}").await;
        reply_to(&bot, "Thanks.").await;
        let shown = Vec::from_iter(requests.lock().iter().map(|it| it.attachments.clone()));
        assert_eq!(shown, [vec![], vec![Attachment::Jpeg([0xFF, 0xD8, 2].into())], vec![]]);

        let before = ring(&station, &bot).await;
        station
            .configure(None, serde_json::from_value(json!({"PERCEPTION_MUTE": true})).unwrap())
            .await
            .unwrap();
        sleep(Duration::from_secs(61)).await;
        camera.receive_frame(vec![0xFF, 0xD8, 3]).await;
        let room = overhear(&bot).await;
        assert!(room.events.iter().all(|event| event.utterance_id.is_none()));
        assert_eq!(
            (ring(&station, &bot).await, bot.frame("eye".into()).await.unwrap()),
            (before, None)
        );
    });
}

#[test]
fn a_replayed_turn_speaks_and_moves_but_asks_no_model_and_acts_on_nothing() {
    run(json!({}), async |station, bot, requests| {
        let asked = Injection::Say(r#"Do set_timer {"seconds": 600}"#.into());
        let first = bot.inject(asked, true).await.unwrap().heard.remove(0);
        reply_to(&bot, "Do cancel_timer {}").await;
        tokio::time::resume();
        station.journal().flush().await;
        let recital = bot.recital(first.turn_id.unwrap().as_str()).await.unwrap();
        tokio::time::pause();

        let asked = requests.lock().len();
        let mut events = bot.events().await.unwrap();
        let (first, again) = (first.turn.unwrap(), control(&bot, Control::Replay(recital)).await);
        assert_eq!((again.heard, again.tools), (first.reply, first.tools));
        let events = Vec::from_iter(std::iter::from_fn(|| events.try_recv().ok()));
        assert!(events.iter().any(|event| event.kind == Kind::TurnOpen { cause: Cause::Replay }));
        assert!(events.iter().any(|event| event.text.as_deref() == Some("nod")));
        let state = bot.read(|brain, _| (brain.has_timers(), brain.history().count())).await;
        assert_eq!((state.unwrap(), requests.lock().len()), ((false, 2), asked));
    });
}
