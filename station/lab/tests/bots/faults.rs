//! A clock that jumps, a peer that floods, and a model that never ends.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use bodylink::FaultKind;
use brain::{Brain, Ending, Output, Report};
use engines::Chat;
use futures::{StreamExt, stream, stream::BoxStream};
use jiff::tz::TimeZone;
use lab::Room;
use monitoring::{EventQuery, Journal};
use runtime::{
    Bot, Clock, Engines, Injection, ModelChoice, Notes, Role, Station, read_profile,
    settings::{BotSettings, Settings},
};
use serde_json::json;
use tokio::time::{Duration, Instant, sleep, timeout};
use vocabulary::{BotId, ChatEvent, ChatRequest, Message, Time, ToolCall, samples_in};

use crate::fakes::{REPLY, reply_to, run, speech};

/// Noon UTC on 1 January 2030.
const NOON: i64 = 1_893_499_200_000;
const HOUR: i64 = 3_600_000;
const DECADE: i64 = 3650 * 24 * HOUR;
/// The station looks at the wall clock more often than this.
const NOTICED: Duration = Duration::from_secs(11);

/// Sets a timer, sends the words after "Trickle" every five seconds for ever, or tells a story.
#[derive(Clone)]
struct Model;

impl Chat for Model {
    fn answer(&self, request: ChatRequest) -> BoxStream<'static, ChatEvent> {
        let done = |calls| ChatEvent::Done { calls, usage: None };
        match request.messages.last() {
            Some(Message::User { text }) if text.starts_with("Trickle") => {
                let drop = ChatEvent::Text(text.replace("Trickle", "").replace('_', " "));
                let slowly = async |event| (sleep(Duration::from_secs(5)).await, event).1;
                stream::repeat(drop).then(slowly).boxed()
            }
            Some(Message::User { text }) if text == "Time ten minutes." => {
                let (name, arguments) = ("set_timer".into(), r#"{"seconds": 600}"#.into());
                let call = ToolCall { id: "1".into(), name, arguments, extra: None };
                stream::iter([done(vec![call])]).boxed()
            }
            _ => stream::iter([ChatEvent::Text(REPLY.into()), done(Vec::new())]).boxed(),
        }
    }
}

impl ModelChoice for Model {
    fn choose(&self, _: &BotSettings, _: &Notes) -> Arc<dyn Chat> {
        Arc::new(Self)
    }
}

/// A station whose wall clock can be set.
struct Home {
    station: Station,
    bot: Bot,
    wall_at_start: Arc<AtomicI64>,
}

impl Home {
    async fn start(folder: &Path, wall: i64) -> Self {
        let (wall_at_start, start) = (Arc::new(AtomicI64::new(wall)), Instant::now());
        let wall = wall_at_start.clone();
        let wall = move || Time(wall.load(Ordering::Relaxed) + start.elapsed().as_millis() as i64);
        let journal = Journal::open(&folder.join("station.db")).await.unwrap();
        let settings = [("LLM_MODEL", "none"), ("QUIET_HOURS", "22:00-07:00")];
        let settings = Settings::load(folder, settings.map(|(k, v)| (k.into(), v.into()))).unwrap();
        let engines = Engines { speech: speech(""), models: Arc::new(Model) };
        let clock = Clock::following(TimeZone::UTC, wall);
        let station = Station::start(clock, journal, settings, engines).await.unwrap();
        tokio::time::pause();
        Self { bot: station.bot(&BotId::default()).unwrap(), station, wall_at_start }
    }

    async fn jump(&self, ms: i64) {
        // The first round of housekeeping may still be waiting for the disk.
        self.on_disk(self.station.journal().flush()).await;
        let expected = self.station.clock().now().0 + ms;
        self.wall_at_start.fetch_add(ms, Ordering::Relaxed);
        let followed = async {
            while !(expected..expected + HOUR).contains(&self.station.clock().now().0) {
                sleep(NOTICED).await;
                self.on_disk(self.station.journal().flush()).await;
            }
        };
        timeout(100 * NOTICED, followed).await.unwrap();
    }

    /// Keeps virtual time from running on while the disk works.
    async fn on_disk<T>(&self, work: impl Future<Output = T>) -> T {
        let (_working, finished) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || finished.recv());
        work.await
    }

    async fn texts(&self, label: &str, from: Option<Time>) -> Vec<String> {
        let query = EventQuery { types: vec![label.into()], from, limit: 99, ..Default::default() };
        self.on_disk(self.station.journal().flush()).await;
        let events = self.on_disk(self.station.journal().events(&query)).await.unwrap();
        events.into_iter().filter_map(|recorded| recorded.event.text).collect()
    }

    async fn is_quiet(&self) -> bool {
        self.bot.read(|brain, _| brain.quiet().quiet).await.unwrap()
    }

    async fn replays(&self) {
        self.on_disk(self.station.journal().flush()).await;
        let segments = self.on_disk(self.station.journal().segments(self.bot.id())).await;
        for segment in segments.unwrap() {
            segment.replay().unwrap();
        }
    }
}

async fn turn(bot: &Bot, text: &str) -> Report {
    let outcome = bot.inject(Injection::Say(text.into()), true).await.unwrap();
    outcome.heard[0].turn.clone().unwrap()
}

/// Each drop takes longer to say than the next takes to come.
fn trickle_of_speech() -> String {
    format!("Trickle{}._", "_and_so_on".repeat(15))
}

fn other_bot(station: &Station) -> Bot {
    station.bot_or_new(&"other".to_string().try_into().unwrap()).unwrap().0
}

#[tokio::test]
async fn a_clock_that_is_a_decade_ahead_for_a_while_costs_no_history() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::start(folder.path(), NOON).await;
    reply_to(&home.bot, "Before.").await;
    home.jump(DECADE).await;
    reply_to(&home.bot, "During.").await;
    home.jump(-DECADE).await;
    let corrected = home.station.clock().now();
    reply_to(&home.bot, "After.").await;
    assert_eq!(home.texts("turn:open", None).await, ["Before.", "During.", "After."]);
    assert_eq!(home.texts("turn:open", Some(corrected)).await, ["During.", "After."]);
    home.replays().await;
}

#[tokio::test]
async fn a_start_on_a_clock_that_is_a_decade_ahead_costs_no_history() {
    let folder = tempfile::tempdir().unwrap();
    for (wall, said) in [(NOON, 1), (NOON + DECADE, 2), (NOON + DECADE + HOUR, 3)] {
        let home = Home::start(folder.path(), wall).await;
        reply_to(&home.bot, "Hello.").await;
        home.on_disk(home.station.shut_down()).await;
        assert_eq!(home.texts("turn:open", None).await.len(), said);
        tokio::time::resume();
    }
}

#[tokio::test]
async fn quiet_hours_follow_the_clock_either_way_and_a_timer_keeps_its_length() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::start(folder.path(), NOON).await;
    for (hours, quiet) in [(11, true), (-3, false), (-17, true), (6, false)] {
        home.jump(hours * HOUR).await;
        assert_eq!(home.is_quiet().await, quiet, "after a jump of {hours} hours");
    }
    reply_to(&home.bot, "Time ten minutes.").await;
    home.jump(-HOUR).await;
    for (minutes, rung) in [(8, false), (3, true)] {
        sleep(Duration::from_secs(60 * minutes)).await;
        assert_eq!(home.texts("tts:piece", None).await.concat().contains("is done"), rung);
    }
}

#[tokio::test]
async fn a_jump_forward_swamps_no_speaker_and_one_back_clears_no_fault() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::start(folder.path(), NOON).await;
    let mut speaker = home.bot.connect("test", Role::Device).await.unwrap();
    tokio::spawn(async move { while speaker.next().await.is_some() {} });
    home.bot.inject(Injection::Say(trickle_of_speech()), false).await.unwrap();
    sleep(Duration::from_secs(60)).await;
    home.jump(HOUR).await;
    assert_eq!(home.bot.read(Brain::conversation).await.unwrap().output, Output::Device);

    let hello = read_profile("desk").unwrap().hello(home.bot.id().clone(), "desk".into());
    let mut link = home.bot.greet(hello, false).await.unwrap();
    link.receive(r#"{"type": "fault", "kind": "stall", "message": "stuck"}"#).await;
    home.jump(-HOUR).await;
    assert_eq!(home.bot.body().await.unwrap().state.fault.unwrap().kind, FaultKind::Stall);
}

#[tokio::test]
async fn a_model_that_trickles_for_ever_ends_its_own_turn_and_delays_no_other_bot() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::start(folder.path(), NOON).await;
    let other = other_bot(&home.station);
    let alone = turn(&other, "Hello.").await.timings;
    for (drop, state) in [("Trickle_", Ending::Failed), (&trickle_of_speech(), Ending::Done)] {
        let endless = timeout(Duration::from_secs(3600), turn(&home.bot, drop));
        let (endless, beside) = tokio::join!(endless, turn(&other, "Hello."));
        assert_eq!((endless.unwrap().state, beside.timings), (state, alone.clone()));
    }
}

#[test]
fn a_flood_is_read_slowly_and_another_bot_plays_on() {
    run("", json!({}), async |station, bot| {
        let other = other_bot(&station);
        let mut room = Room::connect(&other, None).await.unwrap();
        let hello = read_profile("desk").unwrap().hello(bot.id().clone(), "loud".into());
        let mut link = bot.greet(hello, false).await.unwrap();
        let microphone = bot.connect("test", Role::Device).await.unwrap();
        let (mut taps, mut seconds) = (0, 0);
        let tap = async {
            while taps < 1000 {
                link.receive(r#"{"type": "event", "event": "tap"}"#).await;
                taps += 1;
            }
        };
        let stream = async {
            while seconds < 1000 {
                microphone.hear(vec![0.0; samples_in(1000)]).await;
                seconds += 1;
            }
        };
        let floods = timeout(Duration::from_secs(5), async { tokio::join!(tap, stream) });
        let (_, story, ()) = tokio::join!(floods, turn(&other, "Hello."), room.pause(6000));
        assert_eq!((story.state, story.heard.as_str()), (Ending::Done, REPLY));
        assert!((190..=200).contains(&taps) && (95..=100).contains(&seconds), "{taps} {seconds}");
    });
}

#[test]
fn a_deleted_bot_leaves_the_metrics() {
    run("", json!({}), async |station, bot| {
        let other = other_bot(&station);
        tokio::join!(reply_to(&bot, "Hello."), reply_to(&other, "Hello."));
        let has = |bot: &str| station.journal().metrics.scrape([]).contains(&format!("\"{bot}\""));
        assert!(has("other"));
        station.delete(&other).await.unwrap();
        assert_eq!([has("orbit"), has("other")], [true, false]);
    });
}
