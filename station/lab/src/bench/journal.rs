//! Writing to the journal, and everything that reads it.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::json;

use super::{Bench, percentile, timed, typical};

const BOTS: usize = 100;
const HEARD_BY_EACH: usize = 200;
const READS: [(&str, &str); 6] = [
    ("the newest 500 events", "events?newest=true&limit=500"),
    ("a search of all events", "events?q=absent"),
    ("the timeline's overview", "overview?from=-15m"),
    ("the health report", "health"),
    ("an incident as Markdown", "incident?format=md"),
    ("an incident as a bundle", "incident?format=bundle"),
];

impl Bench<'_> {
    pub(super) async fn hear(&self) -> Result<()> {
        let alone = self.overhear("orbit", 2000).await?;
        self.time("debug/hear to its verdict, median", percentile(&alone, 50));
        self.time("debug/hear to its verdict, p99", percentile(&alone, 99));
        let bots = Vec::from_iter((0..BOTS).map(|index| format!("hear{index}")));
        let all =
            timed(try_join_all(bots.iter().map(|bot| self.overhear(bot, HEARD_BY_EACH)))).await?;
        let rate = (BOTS * HEARD_BY_EACH) as f64 / all.as_secs_f64();
        self.count(
            format!("debug/hear over {BOTS} bots, all journalled"),
            rate.round(),
            "a second",
        );
        Ok(())
    }

    pub(super) async fn journal(&self) -> Result<()> {
        let (station, mut held) = (&self.station, 0);
        for events in [10_000, 100_000] {
            // An utterance is two events: its transcript and its verdict.
            try_join_all((0..10).map(|_| self.overhear("orbit", (events - held) / 20))).await?;
            held = events;
            let read = async |query| station.download(&format!("/api/observability/{query}")).await;
            for (name, query) in READS {
                self.time(
                    format!("{events} events: {name}"),
                    typical(async || read(query).await).await?,
                );
            }
            let bundle = station.folder.path().join("incident.bundle");
            std::fs::write(&bundle, read("incident?format=bundle").await?)?;
            let replay = typical(async || station.command("replay", &bundle).await).await?;
            self.time(format!("{events} events: station replay"), replay);
        }
        Ok(())
    }

    /// Speech that is not addressed, one utterance after another.
    async fn overhear(&self, bot: &str, count: usize) -> Result<Vec<Duration>> {
        let mut times = Vec::new();
        for index in 0..count {
            let heard = json!({"bot": bot, "text": format!("This is remark number {index}.")});
            let judged = async {
                let answer = self.station.post("/debug/hear", heard).await?;
                ensure!(answer["recorded"] == true, "an utterance was not journalled");
                Ok(())
            };
            times.push(timed(judged).await?);
        }
        Ok(times)
    }
}
