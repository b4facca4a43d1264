use std::{collections::HashSet, fs, path::Path};

use brain::{Brain, Input, Kept, Rules, Typed, Via};
use monitoring::{EventQuery, Journal, JournalErasure, Recorder, ScrubScope};
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use tempfile::tempdir;
use vocabulary::{BotId, Span, Time, UtteranceId};

const BOT_COUNT: usize = 4;
const SEGMENT_MS: i64 = 600_000;

/// Returns the numbers `N` for which some file in `directory` has `secretNx`.
fn find_secrets(directory: &Path) -> HashSet<i64> {
    let files = directory.read_dir().unwrap().map(|it| fs::read(it.unwrap().path()).unwrap());
    let text = String::from_iter(files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    let numbers = text.split("secret").filter_map(|rest| rest.split_once('x')?.0.parse().ok());
    numbers.collect()
}

/// Deleting one bot's rows from among others' makes SQLite rebalance its pages. That leaves copies
/// of the others', which `secure_delete` does not reach when their turn comes.
#[tokio::test]
async fn scrubbing_leaves_no_copy_of_an_erased_row_and_damages_no_other() {
    let directory = tempdir().unwrap();
    let path = directory.path().join("station.db");
    let journal = Journal::open(&path).await.unwrap();
    let bots = Vec::from_iter((0..BOT_COUNT).map(|it| BotId::try_from(format!("b{it}")).unwrap()));
    let mut recorders = Vec::from_iter(bots.iter().map(|bot| {
        let brain = Brain::new(Time(0), Rules::default(), Kept::default());
        Recorder::new(journal.clone(), bot.clone(), brain)
    }));
    let (mut random, mut heard) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), Vec::new());
    for serial in 0..4000 {
        let (bot, at) = (random.random_range(0..BOT_COUNT), serial * 3000);
        let text = format!("secret{serial}x {}", "word ".repeat(random.random_range(0..150)));
        let (id, via) = (UtteranceId::injected(serial), Via::DebugApi);
        let typed = Typed { id, via, text, confidence: 1.0, started_at: None, ended_at: None };
        recorders[bot].handle(Time(at), Input::Hear(typed));
        heard.push((serial, bot, at));
    }
    journal.flush().await;

    let mut erased = HashSet::new();
    for index in 0..45 {
        let (bot, start) = (index as usize % BOT_COUNT, index / 3 * SEGMENT_MS);
        let range = Span { start: Time(start), end: Time(start + SEGMENT_MS) };
        let erasure = JournalErasure { range: Some(range), ..JournalErasure::default() };
        journal.apply_erasure(&bots[bot], &erasure, journal.get_last_segment()).await.unwrap();
        let is_erased =
            |it: &&(i64, usize, i64)| it.1 == bot && Span::at(Time(it.2)).touches(&[range]);
        erased.extend(heard.iter().filter(is_erased).map(|it| it.0));
    }
    journal.checkpoint().await.unwrap();
    assert!(!find_secrets(directory.path()).is_disjoint(&erased), "there is nothing to scrub");
    journal.scrub(ScrubScope::Tables).await.unwrap();
    assert!(find_secrets(directory.path()).is_disjoint(&erased));

    Journal::check_intact(&path).await.unwrap();
    let mut remaining = 0;
    for bot in bots {
        let types = vec!["stt:final".into()];
        let query = EventQuery { bot: bot.clone(), types, limit: u32::MAX, ..Default::default() };
        remaining += journal.events(&query).await.unwrap().len();
        for segment in journal.segments(&bot).await.unwrap() {
            segment.replay().unwrap();
        }
    }
    assert_eq!(remaining, heard.len() - erased.len());
}
