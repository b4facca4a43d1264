use brain::{Brain, Control, Input, Kept, Rules, Typed, Via};
use monitoring::{EventQuery, Journal, Recorder, Retention};
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use vocabulary::{BotId, Time, UtteranceId};

const DAY: i64 = 86_400_000;

async fn open() -> (TempDir, Journal, Recorder) {
    let dir = TempDir::new().unwrap();
    let journal = Journal::open(&dir.path().join("station.db")).await.unwrap();
    let brain = Brain::new(Time(0), Rules::default(), Kept::default());
    (dir, journal.clone(), Recorder::new(journal, BotId::default(), brain))
}

fn say(serial: i64) -> Input {
    let (id, via, text) =
        (UtteranceId::injected(serial), Via::DebugApi, format!("Number {serial}."));
    Input::Say(Typed { id, via, text, confidence: 0.73, started_at: None, ended_at: None })
}

async fn times_of(journal: &Journal, label: &str, from: Option<i64>) -> Vec<i64> {
    let (bot, from, types) = (BotId::default(), from.map(Time), vec![label.into()]);
    let query = EventQuery { bot, from, types, limit: 10_000, ..EventQuery::default() };
    journal.events(&query).await.unwrap().iter().map(|event| event.at.0).collect()
}

#[tokio::test]
async fn each_segment_replays_to_the_snapshot_that_opens_the_next() {
    let (_dir, journal, mut recorder) = open().await;
    for serial in 0..1100 {
        recorder.handle(Time(serial), say(serial));
    }
    journal.flush().await;
    let [first, second] = journal.segments(&BotId::default()).await.unwrap().try_into().unwrap();
    assert_eq!(first.clone().replay().unwrap(), second.brain);
    assert_eq!(second.replay().unwrap(), *recorder.brain());
    assert_eq!(
        journal.bots().await.unwrap(),
        [(BotId::default(), recorder.brain().kept().clone())]
    );
    assert_eq!(times_of(&journal, "turn:st*", Some(1098)).await, [1098, 1099]);

    let bot = BotId::default();
    let (types, search) = (vec!["turn:open".into()], Some("NUMBER 10".into()));
    let query = EventQuery { types, search, limit: 1, newest: true, ..EventQuery::default() };
    let last = journal.events(&query).await.unwrap().remove(0);
    let requests = journal.requests(&bot, last.event.turn_id.unwrap().as_str()).await.unwrap();
    assert_eq!((requests.len(), requests[0].at), (1, Time(1099)));
    assert!(format!("{:?}", requests[0].chat.messages.last()).contains("Number 1099."));
    let overview = journal.overview(&bot, (Time(1000), Time(1199)), 4).await.unwrap();
    assert_eq!(overview.lanes["verdict"], [50, 50, 0, 0]);

    let mut altered = first;
    altered.steps[5].input = say(-1);
    assert_eq!(altered.replay().unwrap_err().recorded.at, Time(5));
}

#[tokio::test]
async fn an_overflow_is_admitted_and_marked_and_what_was_kept_still_replays() {
    let (_dir, journal, mut recorder) = open().await;
    // The writer shares this thread, so it cannot run until the loop is over.
    for _ in 0..17_000 {
        recorder.handle(Time(1), Input::Tick);
    }
    assert!(!recorder.recorded().await);
    recorder.handle(Time(2), Input::Control { control: Control::Tap, via: None });
    assert!(recorder.recorded().await);
    assert_eq!(times_of(&journal, "journal:gap", None).await, [2]);
    for segment in journal.segments(&BotId::default()).await.unwrap() {
        segment.replay().unwrap();
    }
}

#[tokio::test]
async fn retention_drops_old_clips_and_segments_and_then_the_oldest_clips() {
    let (_dir, journal, mut recorder) = open().await;
    let bot = BotId::default();
    for day in [1, 35, 38, 39] {
        recorder.handle(Time(day * DAY), say(day));
        journal.keep_clip(&bot, Time(day * DAY), vec![0; 600_000]);
    }
    for (retention, days_with_clips) in [
        (Retention::default(), vec![38, 39]),
        (Retention { max_mb: 1, ..Retention::default() }, vec![39]),
    ] {
        journal.sweep(Time(40 * DAY), retention).await;
        journal.flush().await;
        for day in [1, 35, 38, 39] {
            let clip = journal.clip(&bot, Time(day * DAY)).await.unwrap();
            assert_eq!(clip.is_some(), days_with_clips.contains(&day), "day {day}");
        }
        assert_eq!(times_of(&journal, "turn:start", None).await, [35 * DAY, 38 * DAY, 39 * DAY]);
    }
}

#[tokio::test]
async fn a_leap_in_time_is_given_a_day_to_be_put_right() {
    let (_dir, journal, mut recorder) = open().await;
    for day in [1, 4000] {
        recorder.handle(Time(day * DAY), say(day));
    }
    for (now, kept) in [(4001 * DAY - 1, 2), (4001 * DAY + 1, 1)] {
        journal.sweep(Time(now), Retention::default()).await;
        assert_eq!(times_of(&journal, "turn:start", None).await.len(), kept);
    }
}

#[tokio::test]
async fn the_size_limit_keeps_the_newest_segments_whole() {
    let (_dir, journal, mut recorder) = open().await;
    for serial in 0..1000 {
        recorder.handle(Time(serial * 6000), say(serial));
    }
    journal.sweep(Time(6_000_000), Retention { max_mb: 1, ..Retention::default() }).await;
    let segments = journal.segments(&BotId::default()).await.unwrap();
    assert!((1..10).contains(&segments.len()), "{} of 10 are left", segments.len());
    let ends = Vec::from_iter(segments.into_iter().map(|segment| segment.replay().unwrap()));
    assert_eq!(ends.last(), Some(recorder.brain()));
}

#[tokio::test]
async fn an_outage_is_known_until_a_write_succeeds() {
    let (dir, journal, mut recorder) = open().await;
    let options = SqliteConnectOptions::new().filename(dir.path().join("station.db"));
    let mut db = options.connect().await.unwrap();
    let refuse = "CREATE TRIGGER no BEFORE INSERT ON steps BEGIN SELECT raise(FAIL, 'full'); END";
    sqlx::raw_sql(refuse).execute(&mut db).await.unwrap();
    recorder.handle(Time(1), say(1));
    assert!(!recorder.recorded().await);
    journal.flush().await;
    assert!(journal.outage().cause().unwrap().contains("full") && journal.outage().take_loss());

    sqlx::raw_sql("DROP TRIGGER no").execute(&mut db).await.unwrap();
    recorder.handle(Time(2), Input::Tick);
    assert!(recorder.recorded().await);
    assert_eq!((journal.outage().cause(), journal.outage().take_loss()), (None, false));
    assert_eq!(times_of(&journal, "journal:gap", None).await, [2]);
    assert_eq!(&journal.bots().await.unwrap()[0].1, recorder.brain().kept());
}
