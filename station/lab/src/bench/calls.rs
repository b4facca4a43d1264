//! What a caller on `/ws/audio` meets: the delay of a reply, how soon it hushes, and what it costs.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{Bench, percentile};
use crate::phone::{Phone, Played};

const QUESTIONS: [&str; 12] = [
    "When does the market open?",
    "What is the best way to get into town?",
    "Could I bake this at a lower heat?",
    "How do you begin a jigsaw puzzle?",
    "How many continents are there?",
    "Is tomorrow a good day for a picnic?",
    "Who built the old stone circle?",
    "Why do leaves change colour in autumn?",
    "Please suggest something for breakfast.",
    "Which planet is closest to the sun?",
    "Do penguins have knees?",
    "Where can I buy a cheap bicycle?",
];
const INTERRUPTIONS: [&str; 4] =
    ["Stop.", "Wait a moment.", "Hold on, I have a question.", "No, not that."];
/// A reply that has not begun by then counts as missing.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// A reply is over once the speaker has had nothing to play for this long.
const OVER: Duration = Duration::from_millis(1200);
/// A shorter gap in playback is a network's jitter, which any real speaker rides out.
const UNDERRUN: Duration = Duration::from_millis(20);
/// A ducked voice stays under this peak, and one at full volume does not for long.
const LOUD: f32 = 0.1;
const IDLE_TIME: Duration = Duration::from_secs(15);

/// What became of one question.
struct Exchange {
    /// `None` if it was not answered.
    gap: Option<Duration>,
    talked_over: bool,
    underruns: usize,
}

impl Bench<'_> {
    pub(super) async fn gaps(&self) -> Result<()> {
        self.station.configure(json!({"CONV_ALWAYS_ADDRESSED": true})).await?;
        let questions = try_join_all(QUESTIONS.map(|text| self.speech(text))).await?;
        for (callers, each) in [(1, QUESTIONS.len()), (4, QUESTIONS.len() / 2)] {
            let (asked_before, questions) = (self.station.model.requests(), &questions);
            let converse = async |caller: usize| {
                let phone = self.call(&format!("gap{callers}-{caller}")).await?;
                // Callers do not speak in step.
                sleep(Duration::from_millis(1000 + 1700 * caller as u64)).await;
                let mut exchanges = Vec::new();
                for question in questions.iter().cycle().skip(3 * caller).take(each) {
                    exchanges.push(ask(&phone, question).await?);
                }
                anyhow::Ok(exchanges)
            };
            let all = Vec::from_iter(
                try_join_all((0..callers).map(converse)).await?.into_iter().flatten(),
            );
            let gaps = Vec::from_iter(all.iter().filter_map(|exchange| exchange.gap));
            let name = |what: &str| format!("{} questions, {callers} at once: {what}", all.len());
            let sum = |of: fn(&Exchange) -> usize| all.iter().map(of).sum::<usize>() as f64;
            self.time(name("voice to voice, median"), percentile(&gaps, 50));
            self.time(name("voice to voice, p95"), percentile(&gaps, 95));
            self.count(name("unanswered"), sum(|it| it.gap.is_none().into()), "");
            self.count(name("talked over"), sum(|it| it.talked_over.into()), "");
            self.count(name("playback underruns"), sum(|it| it.underruns), "");
            let requests = (self.station.model.requests() - asked_before) as f64;
            self.count(name("model requests"), requests / all.len() as f64, "a turn");
        }
        Ok(())
    }

    pub(super) async fn hush(&self) -> Result<()> {
        let mut times = Vec::new();
        for (index, text) in INTERRUPTIONS.iter().cycle().take(8).enumerate() {
            let (bot, sound) = (format!("hush{index}"), self.speech(text).await?);
            let phone = self.call(&bot).await?;
            self.station
                .post("/debug/say", json!({"bot": bot, "text": "Tell me a story."}))
                .await?;
            phone.first_sound(PATIENCE).await.context("the story did not begin")?;
            sleep(Duration::from_millis(1000 + 70 * index as u64)).await;
            let (onset, end) = phone.say(sound).await?;
            let played = phone.take_played();
            let last_loud = played.iter().rfind(|it| it.peak > LOUD && it.start < end);
            times.push(
                last_loud.map_or(Duration::ZERO, |it| it.end.saturating_duration_since(onset)),
            );
        }
        self.time("onset to a hushed voice, median of 8", percentile(&times, 50));
        Ok(())
    }

    pub(super) async fn idle(&self) -> Result<()> {
        self.time("start to ready", self.station.ready_after);
        let mut phones = Vec::new();
        for callers in [10, 100] {
            while phones.len() < callers {
                phones.push(self.call(&format!("idle{}", phones.len())).await?);
            }
            sleep(Duration::from_secs(2)).await;
            let before = self.station.usage()?.cpu;
            sleep(IDLE_TIME).await;
            let after = self.station.usage()?;
            let cores = (after.cpu - before).div_duration_f64(IDLE_TIME);
            self.count(format!("{callers} silent callers: CPU"), 100.0 * cores, "% of a core");
            // A bot holds the last half minute of its microphone.
            sleep(IDLE_TIME).await;
            self.count(
                format!("{callers} silent callers: memory"),
                self.station.usage()?.resident_mib,
                "MiB",
            );
        }
        Ok(())
    }

    pub(super) async fn call(&self, bot: &str) -> Result<Phone> {
        Phone::call(&self.station.client, &bot.to_string().try_into()?).await
    }
}

async fn ask(phone: &Phone, question: &[f32]) -> Result<Exchange> {
    let (_, end) = phone.say(question.into()).await?;
    let first = phone.first_sound(PATIENCE).await;
    let played = hear_out(phone).await;
    let underruns = played.windows(2).filter(|pair| pair[1].start > pair[0].end + UNDERRUN).count();
    let gap = first.map(|first| first.saturating_duration_since(end));
    Ok(Exchange { gap, talked_over: first.is_some_and(|first| first < end), underruns })
}

/// All of the reply that is playing.
pub(super) async fn hear_out(phone: &Phone) -> Vec<Played> {
    let (began, mut played) = (Instant::now(), phone.take_played());
    while played.last().map_or(began, |last| last.end) + OVER > Instant::now() {
        sleep(UNDERRUN).await;
        played.extend(phone.take_played());
    }
    played
}
