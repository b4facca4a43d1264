//! How long grounding takes among many memories, and how often it finds the right one.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Bench, percentile, timed};

/// A fact, and a question that asks for it in other words. The pairs are model-labelled.
const PAIRS: &str = include_str!("recall.tsv");
const PEOPLE: &str = "plumber, postman, baker, florist, vicar, mayor, librarian, coach, vet, \
    butcher, pilot, farmer, tailor, barber, chemist, painter, judge, grocer, driver, singer";
const PLACES: &str = "Mill Lane, the market, the north side, the old town, the harbour, the hill, \
    the next village, the high street, the river, the park";
/// The other memories are about other people, on the same subjects as the questions.
const HABITS: [(&str, &str); 7] = [
    ("has a pet", "rabbit, parrot, terrier, tortoise, goldfish, hamster, pony, ferret"),
    ("likes to eat", "olives, cheese, curry, apples, noodles, almonds, soup, pancakes"),
    ("once visited", "Oslo, Cairo, Peru, Madrid, Tokyo, Dublin, Kenya, Rome"),
    ("plays", "chess, tennis, the piano, rugby, the drums, golf, cards, the flute"),
    ("lost a", "wallet, key, phone, scarf, watch, ticket, book, ring"),
    (
        "is busy on",
        "Mondays, Tuesdays, Thursdays, Fridays, Sundays, holidays, fair days, race days",
    ),
    ("is selling a", "van, sofa, bicycle, cooker, boat, lamp, heater, camera"),
];

impl Bench<'_> {
    pub(super) async fn recall(&self) -> Result<()> {
        let pairs = Vec::from_iter(PAIRS.lines().filter_map(|line| line.split_once('\t')));
        let (mut facts, mut held) =
            (pairs.iter().map(|(fact, _)| fact.to_string()).chain(others()), 0);
        for count in [1000, 10_000] {
            for text in facts.by_ref().take(count - held) {
                self.station.post("/api/perception/memories", json!({"text": text})).await?;
            }
            held = count;
            // A search waits for the embeddings, but only for a while.
            let search = || self.station.download("/api/perception/memories?q=anything");
            while timed(search()).await? > Duration::from_secs(5) {}

            let (mut times, mut found) = (Vec::new(), 0);
            for (fact, question) in &pairs {
                let (time, quotes) = self.grounding(question).await?;
                found += u32::from(quotes.iter().any(|quote| quote["text"] == *fact));
                // With nothing to add there is no event, and the time is until the first token.
                times.extend((!quotes.is_empty()).then_some(time));
            }
            self.time(format!("{count} memories: grounding, median"), percentile(&times, 50));
            self.time(format!("{count} memories: grounding, slowest"), percentile(&times, 100));
            let name = format!("{count} memories: the right one among 5, of {}", pairs.len());
            self.count(name, found.into(), "");
        }
        Ok(())
    }

    /// The time from the brain's request until it is ready for the model, and what was added.
    async fn grounding(&self, question: &str) -> Result<(Duration, Vec<Value>)> {
        let said = self.station.post("/debug/say", json!({"text": question})).await?;
        let types = "llm:request,memory:grounding,llm:first-token";
        let path = format!("/api/observability/events?type={types}&newest=true&limit=4");
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let page: Value = self.station.client.get(&path).await?;
            let events = page["events"].as_array().context("no events")?.iter();
            if let [asked, next, ..] =
                Vec::from_iter(events.filter(|it| it["turnId"] == said["turnId"]))[..]
            {
                let [began, ended] = [asked, next].map(|event| event["at"].as_u64().unwrap_or(0));
                let quotes = next["quotes"].as_array().cloned().unwrap_or_default();
                return Ok((Duration::from_millis(ended - began), quotes));
            }
        }
    }
}

fn others() -> impl Iterator<Item = String> {
    let habits =
        || HABITS.iter().flat_map(|(verb, things)| things.split(", ").map(move |it| (verb, it)));
    let people =
        PLACES.split(", ").flat_map(|place| PEOPLE.split(", ").map(move |who| (who, place)));
    people.flat_map(move |(who, place)| {
        habits().map(move |(verb, thing)| format!("The {who} from {place} {verb} {thing}."))
    })
}
