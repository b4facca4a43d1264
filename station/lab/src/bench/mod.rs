//! Times each feature through the interface that its users call, on a station of its own.

mod calls;
mod clarity;
mod journal;
mod model;
mod recall;
mod search;
mod sizes;
mod subject;

use std::{fmt, path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use engines::{Models, PiperVoice, Priority, Voice, Workers, load_voice};
use serde::Serialize;

use self::subject::Subject;

/// Each gets a fresh station, so that none is slowed or swollen by another.
pub const GROUPS: [&str; 9] =
    ["gap", "clarity", "hush", "idle", "hear", "sizes", "journal", "search", "recall"];

#[derive(Debug, Serialize)]
pub struct Figure {
    pub name: String,
    pub value: f64,
    pub unit: &'static str,
}

/// What a group has to work with.
struct Bench<'a> {
    station: Subject,
    /// The person's voice, which is not the bot's.
    voice: Arc<dyn Voice>,
    report: &'a dyn Fn(Figure),
}

/// Runs one of [`GROUPS`] against the station that `binary` starts.
pub async fn run(
    group: &str,
    binary: &Path,
    models: &Models,
    report: &dyn Fn(Figure),
) -> Result<()> {
    let workers = Workers::new();
    let load = |voice| load_voice(models, &workers, voice);
    let voice = load(PiperVoice::John).await?;
    let bench = Bench { station: Subject::start(binary).await?, voice, report };
    match group {
        "gap" => bench.gaps().await,
        "clarity" => bench.clarity(&*load(PiperVoice::default()).await?).await,
        "hush" => bench.hush().await,
        "idle" => bench.idle().await,
        "hear" => bench.hear().await,
        "sizes" => bench.sizes().await,
        "journal" => bench.journal().await,
        "search" => bench.measure_search().await,
        "recall" => bench.recall().await,
        other => anyhow::bail!("there is no benchmark named {other:?}"),
    }
}

impl Bench<'_> {
    fn count(&self, name: impl Into<String>, value: f64, unit: &'static str) {
        (self.report)(Figure { name: name.into(), value: (value * 100.0).round() / 100.0, unit });
    }

    fn time(&self, name: impl Into<String>, time: Duration) {
        self.count(name, time.as_secs_f64() * 1000.0, "ms");
    }

    /// Without the pause that ends it.
    async fn speech(&self, text: &str) -> Result<Vec<f32>> {
        let mut sound = self.voice.speak(text.into(), Priority::Speech).await?;
        sound.truncate(
            sound.iter().rposition(|sample| sample.abs() > 0.01).map_or(0, |last| last + 1),
        );
        Ok(sound)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<60}{:>10} {}", self.name, self.value, self.unit)
    }
}

/// The nearest rank.
fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times.get((times.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or_default()
}

async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<Duration> {
    let began = std::time::Instant::now();
    work.await.map(|_| began.elapsed())
}

/// The median of five runs.
async fn typical<T>(work: impl AsyncFn() -> Result<T>) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..5 {
        times.push(timed(work()).await?);
    }
    Ok(percentile(&times, 50))
}
