//! Full-text search over a million events of one bot, in a journal that other bots share.

use std::time::Instant;

use anyhow::{Result, ensure};
use brain::{Brain, Input, Kept, Rules, Typed, Via};
use monitoring::{EventQuery, Journal, Recorder};
use vocabulary::{BotId, Time, UtteranceId};

use super::{Bench, typical};

/// An utterance is two events: its transcript and its verdict.
const UTTERANCE_COUNT: i64 = 500_000;
const UTTERANCE_INTERVAL_MS: i64 = 2000;
/// The other bot hears one utterance in this many too.
const OTHER_BOT_INTERVAL: i64 = 5;
const VOCABULARY_SIZE: f64 = 20_000.0;
const PAGE_SIZE: u32 = 150;
/// A name, the search, and the expected count of results.
const SEARCHES: [(&str, &str, usize); 6] = [
    ("a rare word", "zanzibar", 2),
    ("a common word", "final", PAGE_SIZE as usize),
    ("one letter", "e", PAGE_SIZE as usize),
    ("an absent word", "thx", 0),
    ("a word that only another bot heard", "elsewhere", 0),
    ("two common words that no event shares", "final skip", 0),
];

impl Bench<'_> {
    pub(super) async fn measure_search(&self) -> Result<()> {
        let path = self.station.folder.path().join("search.db");
        let journal = Journal::open(&path).await?;
        let started_at = Instant::now();
        fill_journal(&journal).await?;
        let event_count = journal.last_seq().await? as f64;
        let write_micros = started_at.elapsed().as_micros() as f64 / event_count;
        self.count("recording and indexing an event", write_micros, "µs");
        let bytes_per_event = path.metadata()?.len() as f64 / event_count;
        self.count("the journal with its index, for each event", bytes_per_event, "bytes");

        for (name, search, expected_count) in SEARCHES {
            let search = Some(search.into());
            let query = EventQuery { search, limit: PAGE_SIZE, newest: true, ..Default::default() };
            let run_search = async || {
                let count = journal.events(&query).await?.len();
                ensure!(count == expected_count, "{name}: {count} results, not {expected_count}");
                Ok(())
            };
            self.time(format!("1000000 events: {name}"), typical(run_search).await?);
        }
        Ok(())
    }
}

async fn fill_journal(journal: &Journal) -> Result<()> {
    let create_recorder = |bot| {
        Recorder::new(journal.clone(), bot, Brain::new(Time(0), Rules::default(), Kept::default()))
    };
    let mut recorder = create_recorder(BotId::default());
    let mut other_recorder = create_recorder(String::from("other").try_into()?);
    let mut random = fastrand::Rng::with_seed(1);
    for serial in 1..=UTTERANCE_COUNT {
        let now = Time(serial * UTTERANCE_INTERVAL_MS);
        let text = Vec::from_iter((0..8).map(|_| generate_word(&mut random))).join(" ");
        if serial % OTHER_BOT_INTERVAL == 0 {
            other_recorder.handle(now, build_input(serial, format!("{text} elsewhere")));
        }
        let text = if serial == 1 { "zanzibar".into() } else { text };
        recorder.handle(now, build_input(serial, text));
        if serial % 500 == 0 {
            ensure!(recorder.recorded().await, "utterance {serial} was not journalled");
        }
    }
    Ok(())
}

fn build_input(serial: i64, text: String) -> Input {
    let (id, via) = (UtteranceId::injected(serial), Via::DebugApi);
    Input::Hear(Typed { id, via, text, confidence: 1.0, started_at: None, ended_at: None })
}

/// Draws a word with Zipf's distribution. Its letters cannot spell the wake name or a search.
fn generate_word(random: &mut fastrand::Rng) -> String {
    let rank = VOCABULARY_SIZE.powf(random.f64()) as u64;
    let mut spelling = fastrand::Rng::with_seed(rank);
    let letters = b"etaoinshdlucmgwy";
    (0..spelling.usize(2..10))
        .map(|_| char::from(letters[spelling.usize(..letters.len())]))
        .collect()
}
