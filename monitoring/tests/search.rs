use std::path::Path;

use brain::{Brain, Input, Kept, Rules};
use monitoring::{EventQuery, Journal, Recorder};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use sqlx::{ConnectOptions, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use vocabulary::{BotId, Time};

/// Longer than a segment lasts.
const HOUR_MS: i64 = 3_600_000;

async fn open_journal() -> (TempDir, Journal) {
    let directory = TempDir::new().unwrap();
    let journal = Journal::open(&directory.path().join("station.db")).await.unwrap();
    (directory, journal)
}

async fn connect_database(directory: &Path) -> SqliteConnection {
    let options = SqliteConnectOptions::new().filename(directory.join("station.db"));
    options.create_if_missing(true).connect().await.unwrap()
}

/// Records two events in each segment.
async fn record_events(journal: &Journal, bot: &str, events: impl IntoIterator<Item = Value>) {
    let brain = Brain::new(Time(0), Rules::default(), Kept::default());
    let mut recorder = Recorder::new(journal.clone(), bot.to_string().try_into().unwrap(), brain);
    for (index, event) in (0..).zip(events) {
        let input = Input::Note(serde_json::from_value(event).unwrap());
        recorder.handle(Time(index / 2 * HOUR_MS), input);
    }
    assert!(recorder.recorded().await);
}

fn build_piece(text: &str) -> Value {
    json!({"kind": "piece", "startedAt": 0, "endedAt": 0, "turnId": "turn:1", "text": text})
}

fn build_query(search: &str) -> EventQuery {
    EventQuery {
        bot: BotId::default(),
        search: Some(search.into()),
        limit: 100,
        ..Default::default()
    }
}

async fn find_seqs(journal: &Journal, query: &EventQuery) -> Vec<i64> {
    journal.events(query).await.unwrap().iter().map(|event| event.seq).collect()
}

#[tokio::test]
async fn search_finds_whatever_the_timeline_shows() {
    let (_directory, journal) = open_journal().await;
    let quote = json!({"kind": "memory", "text": "The key is under the flowerpot",
        "startedAt": 0, "endedAt": 0, "overheard": false});
    let events = [
        build_piece("Hello, robot. Über alles?"),
        build_piece("Привет! 我的密码是紫色长颈鹿，在iPhone里。ภาษาไทย"),
        json!({"kind": "turnEnd", "state": "done", "why": "", "reply": "It is sunny. Take a hat.",
            "heard": "", "timings": {"commitMs": 0, "totalMs": 0},
            "tools": [{"name": "get_weather", "arguments": {"city": "Lisbon"}, "result": "warm"}]}),
        json!({"kind": "toolCall", "name": "set_timer", "arguments": {"seconds": 420, "kind": "egg"}}),
        json!({"kind": "error", "source": "llm", "message": "401 Unauthorized"}),
        json!({"kind": "memory", "act": "remember", "quotes": [quote]}),
        json!({"kind": "verdict", "verdict": "skip:not-addressed", "why": "", "gate": "window"}),
    ];
    record_events(&journal, "orbit", events.clone()).await;
    record_events(&journal, "other", events).await;
    for (search, expected) in [
        ("hello robot", &[1][..]),
        ("über", &[1]),
        ("UBER", &[1]),
        ("rob", &[1]),
        ("?", &[1]),
        ("привет", &[2]),
        ("长颈鹿", &[2]),
        ("密码", &[2]),
        ("鹿", &[2]),
        ("码密", &[]),
        ("iphone", &[2]),
        ("ไทย", &[2]),
        ("sunny take a hat", &[3]),
        ("get_weather lisbon warm", &[3]),
        ("seconds 420 egg", &[4]),
        ("error:llm unauth", &[5]),
        ("flowerpot", &[6]),
        ("skip:not-addressed", &[7]),
        ("dropped", &[7]),
        ("tts:piece", &[1, 2]),
        ("hello flowerpot", &[]),
        ("\"hello* OR ' [", &[]),
        ("startedAt", &[]),
        (" ", &[1, 2, 3, 4, 5, 6, 7]),
    ] {
        assert_eq!(find_seqs(&journal, &build_query(search)).await, expected, "{search}");
    }
}

#[tokio::test]
async fn search_pages_in_both_directions_and_keeps_the_other_filters() {
    let (_directory, journal) = open_journal().await;
    record_events(&journal, "orbit", (0..7).map(|_| build_piece("again"))).await;
    let base = || EventQuery { limit: 3, ..build_query("again") };
    for (query, expected) in [
        (EventQuery { newest: true, ..base() }, &[5, 6, 7][..]),
        (EventQuery { newest: true, before: Some(5), ..base() }, &[2, 3, 4]),
        (EventQuery { after: 3, ..base() }, &[4, 5, 6]),
        (EventQuery { from: Some(Time(1)), to: Some(Time(HOUR_MS)), ..base() }, &[3, 4]),
        (EventQuery { types: vec!["turn:*".into()], ..base() }, &[]),
    ] {
        assert_eq!(find_seqs(&journal, &query).await, expected, "{query:?}");
    }
}

#[tokio::test]
async fn the_index_loses_the_words_of_updated_deleted_and_cascaded_rows() {
    let (directory, journal) = open_journal().await;
    let texts = ["alpha shared", "bravo shared", "charlie", "delta", "echo", "foxtrot"];
    record_events(&journal, "orbit", texts.map(build_piece)).await;
    let mut db = connect_database(directory.path()).await;
    let changes = "DELETE FROM events WHERE seq = 1;
        UPDATE events SET body = json_set(body, '$.text', 'golf') WHERE seq = 3;
        UPDATE events SET body = '{\"text\": \"hotel' WHERE seq = 4;
        DELETE FROM segments WHERE id = 3";
    sqlx::raw_sql(changes).execute(&mut db).await.unwrap();
    let terms = sqlx::query_scalar("SELECT DISTINCT term FROM search_terms ORDER BY term");
    let terms: Vec<String> = terms.fetch_all(&mut db).await.unwrap();
    assert_eq!(terms, ["bravo", "golf", "journal", "piece", "shared", "tts", "unreadable"]);
    for (search, expected) in [("shared", 2), ("golf", 3), ("journal:unreadable", 4)] {
        assert_eq!(find_seqs(&journal, &build_query(search)).await, [expected], "{search}");
    }

    sqlx::raw_sql("DELETE FROM events").execute(&mut db).await.unwrap();
    let count =
        "SELECT (SELECT count(*) FROM search_terms) + (SELECT count(*) FROM search_postings)";
    assert_eq!(sqlx::query_scalar::<_, i64>(count).fetch_one(&mut db).await.unwrap(), 0);
}

#[tokio::test]
async fn the_migration_indexes_existing_rows() {
    let directory = TempDir::new().unwrap();
    let mut db = connect_database(directory.path()).await;
    sqlx::migrate!().run_to(1, &mut db).await.unwrap();
    let insert = "INSERT INTO segments VALUES (1, 'orbit', 0, 1, '');
        INSERT INTO events VALUES (1, 1, 0, 0, 'orbit', 'voice', 'tts:piece', 'malformed'),
            (2, 1, 0, 0, 'orbit', 'voice', 'tts:piece', ?)";
    let body = build_piece("Zanzibar").to_string();
    sqlx::query(insert).bind(body).execute(&mut db).await.unwrap();
    let journal = Journal::open(&directory.path().join("station.db")).await.unwrap();
    assert_eq!(find_seqs(&journal, &build_query("zanzibar")).await, [2]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn search_agrees_with_a_scan(
        texts in vec("[xyzж ]{0,12}", 12),
        searches in vec("[xyzж]{1,3}( [xyzж]{1,2})?", 12),
    ) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let (_directory, journal) = open_journal().await;
            record_events(&journal, "orbit", texts.iter().map(|text| build_piece(text))).await;
            for search in &searches {
                let has_prefix = |text: &str, prefix| text.split(' ').any(|word| word.starts_with(prefix));
                let matches = (1..).zip(&texts).filter(|(_, text)| {
                    search.split(' ').all(|prefix| has_prefix(text, prefix))
                });
                let expected = Vec::from_iter(matches.map(|(seq, _)| seq));
                assert_eq!(find_seqs(&journal, &build_query(search)).await, expected, "{search}");
            }
        });
    }
}
