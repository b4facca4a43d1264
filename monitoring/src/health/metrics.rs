use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use brain::{Event, Kind, Report};
use parking_lot::Mutex;
use prometheus_client::{
    encoding::prometheus_text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};
use vocabulary::{BotId, Time, get_serialized_name};

use super::{LatencyTracker, Stage};

const BUCKETS_S: [f64; 11] = [0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0];
/// Prometheus sees no increase in a counter that first appears at 1, so those that are worth an
/// alert at their first event start at 0.
const ALARMING: [&str; 7] = [
    "body:fault",
    "journal:gap",
    "mic:silent",
    "error:stt",
    "error:llm",
    "error:tts",
    "error:watchdog",
];

type Labels = [(&'static str, String); 2];

/// Counts events as they happen, so that a scrape never reads the journal.
#[derive(Clone)]
pub struct Metrics(Arc<Counters>);

struct Counters {
    events: Family<Labels, Counter>,
    turns: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    stages: Family<Labels, Histogram>,
    /// A family cannot list its own.
    used: Mutex<BTreeSet<Labels>>,
    trackers: Mutex<BTreeMap<BotId, LatencyTracker>>,
}

impl Default for Metrics {
    fn default() -> Self {
        let (events, turns, tokens, used, trackers) = Default::default();
        let histogram: fn() -> Histogram = || Histogram::new(BUCKETS_S);
        Self(Arc::new(Counters {
            events,
            turns,
            tokens,
            used,
            trackers,
            stages: Family::new_with_constructor(histogram),
        }))
    }
}

impl Metrics {
    /// Takes each of a bot's events, in order.
    pub fn count_event(&self, bot: &BotId, at: Time, event: &Event) {
        let latency =
            self.0.trackers.lock().entry(bot.clone()).or_default().handle_event(at, event);
        for stage in Stage::ALL {
            if let Some(ms) = latency.as_ref().and_then(|latency| latency.get_duration_ms(stage)) {
                let labels = self.labels(bot, "stage", &get_serialized_name(stage));
                self.0.stages.get_or_create(&labels).observe(f64::from(ms) / 1000.0);
            }
        }
        self.0.events.get_or_create(&self.labels(bot, "type", &event.kind.label().1)).inc();
        match &event.kind {
            Kind::TurnEnd(Report { state, .. }) => {
                let state = get_serialized_name(state);
                self.0.turns.get_or_create(&self.labels(bot, "state", &state)).inc();
            }
            Kind::Answered { usage: Some(usage), .. } => {
                for (kind, tokens) in
                    [("prompt", usage.prompt_tokens), ("completion", usage.completion_tokens)]
                {
                    self.0
                        .tokens
                        .get_or_create(&self.labels(bot, "kind", kind))
                        .inc_by(tokens.into());
                }
            }
            _ => {}
        }
    }

    /// Drops every series of a bot.
    pub fn forget(&self, bot: &BotId) {
        let Counters { events, turns, tokens, stages, used, trackers } = &*self.0;
        trackers.lock().remove(bot);
        for labels in used.lock().extract_if(.., |[(_, name), _]| name == bot.as_str()) {
            for counters in [events, turns, tokens] {
                counters.remove(&labels);
            }
            stages.remove(&labels);
        }
    }

    /// Prometheus text, given each bot and how many peers it has now.
    pub fn scrape(&self, bots: impl IntoIterator<Item = (BotId, usize)>) -> String {
        let Counters { events, turns, tokens, stages, .. } = &*self.0;
        let peers = Family::<[(&str, String); 1], Gauge>::default();
        for (bot, count) in bots {
            peers.get_or_create(&[("bot", bot.to_string())]).set(count as i64);
            ALARMING
                .iter()
                .for_each(|label| drop(events.get_or_create(&self.labels(&bot, "type", label))));
            drop(turns.get_or_create(&self.labels(&bot, "state", "failed")));
        }
        let tasks = Gauge::<i64>::default();
        tasks.set(tokio::runtime::Handle::current().metrics().num_alive_tasks() as i64);
        let mut registry = Registry::with_prefix("station");
        registry.register("peers", "Connected peers", peers);
        registry.register("tasks", "Tasks that the station is running", tasks);
        registry.register("events", "Events on the timeline, by type", events.clone());
        registry.register("turns", "Turns, by how they ended", turns.clone());
        registry.register("tokens", "Tokens that the model reported using", tokens.clone());
        registry.register("stage_seconds", "The wait for an answer, by stage", stages.clone());
        let mut text = String::new();
        encode(&mut text, &registry).expect("a string takes any text");
        text
    }

    fn labels(&self, bot: &BotId, name: &'static str, value: &str) -> Labels {
        let labels = [("bot", bot.to_string()), (name, value.into())];
        self.0.used.lock().insert(labels.clone());
        labels
    }
}
