//! Speech, replies, sessions, takes and scenarios, each at a usual size and at ten times that.

use std::time::Duration;

use anyhow::{Context, Result};
use perception::audio::to_wav;
use reqwest::Method;
use serde_json::json;
use tokio::time::Instant;
use vocabulary::{millis_of, samples_in};

use super::{Bench, model::PASSAGE, percentile, timed, typical};

const EXCHANGE: &str = "  - say: Hello.\n  - reply: Good morning.\n  - expect: {says: morning}\n";

impl Bench<'_> {
    pub(super) async fn sizes(&self) -> Result<()> {
        let passage = [self.speech(PASSAGE).await?, vec![0.0; samples_in(700)]].concat();
        for times in [1, 10] {
            self.recording(&passage.repeat(times), &format!("take{times}")).await?;
            self.reply(times).await?;
            self.session(50 * times).await?;
            self.scenario(100 * times).await?;
        }
        Ok(())
    }

    async fn recording(&self, sound: &[f32], name: &str) -> Result<()> {
        let (station, seconds) = (&self.station, millis_of(sound.len()) / 1000);
        station.post("/api/capture/start", json!({})).await?;
        let feed =
            station.client.request(Method::POST, "/api/perception/debug/audio").body(to_wav(sound));
        self.time(
            format!("debug/audio, {seconds} s of speech"),
            timed(station.client.send(feed)).await?,
        );
        station.post("/api/capture/stop", json!({})).await?;
        for action in ["save", "replay"] {
            let path = format!("/api/perception/takes/{action}");
            let time = timed(station.post(&path, json!({"name": name}))).await?;
            self.time(format!("takes/{action}, {seconds} s"), time);
        }
        Ok(())
    }

    async fn reply(&self, passages: usize) -> Result<()> {
        let phone = self.call("reader").await?;
        let began = Instant::now();
        self.station
            .post("/api/brain/reader/speak", json!({"text": PASSAGE.repeat(passages)}))
            .await?;
        let first = phone.first_sound(Duration::from_secs(60)).await.context("nothing was said")?;
        self.time(format!("speak to first sound, {} words", 20 * passages), first - began);
        self.station.post("/api/brain/reader/session/end", json!({})).await.map(drop)
    }

    /// Each question interrupts the last one's reply, which leaves it in history.
    async fn session(&self, turns: usize) -> Result<()> {
        let mut times = Vec::new();
        for _ in 0..turns {
            let say = json!({"bot": format!("session{turns}"), "text": PASSAGE});
            times.push(timed(self.station.post("/debug/say", say)).await?);
        }
        self.time(format!("debug/say, after {turns} turns"), percentile(&times[turns - 10..], 50));
        self.station
            .post(&format!("/api/brain/session{turns}/session/end"), json!({}))
            .await
            .map(drop)
    }

    async fn scenario(&self, turns: usize) -> Result<()> {
        let file = self.station.folder.path().join("scenario.yaml");
        std::fs::write(&file, format!("steps:\n{}", EXCHANGE.repeat(turns)))?;
        let time = typical(async || self.station.command("test", &file).await).await?;
        self.time(format!("station test, {turns} turns"), time);
        Ok(())
    }
}
