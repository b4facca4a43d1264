//! The rows of the report.

use brain::Ending;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vocabulary::get_serialized_name;

use super::{
    BadTurn, Limits, Stage,
    tally::{RETRY_TYPE, Tally, Totals, Turn},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = HealthMeasure)]
pub struct Measure {
    pub key: String,
    pub group: String,
    pub label: String,
    pub unit: Unit,
    /// Null if there was nothing to measure.
    pub value: Option<f64>,
    /// The same over the days before. Counts and money are scaled down to the report's range.
    pub baseline: Option<f64>,
    /// More than this is trouble.
    pub limit: Option<f64>,
    /// The key of the setting that gives the limit.
    pub setting: Option<String>,
    pub trouble: bool,
    /// The types of the events behind it.
    pub events: Option<String>,
    /// The turn that adds most to it; of equal ones, the latest. Null if no turn does.
    #[serde(default)]
    pub worst: Option<BadTurn>,
    /// What a share is a share of.
    #[serde(skip)]
    samples: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = HealthUnit)]
pub enum Unit {
    #[default]
    Count,
    Percent,
    Ms,
    Money,
}

impl Measure {
    fn new(key: &str, label: &str, unit: Unit, value: Option<f64>) -> Self {
        Self { key: key.into(), label: label.into(), unit, value, ..Self::default() }
    }

    fn share(key: &str, label: &str, part: f64, whole: f64) -> Self {
        let value = (whole > 0.0).then(|| 100.0 * part / whole);
        Self { samples: Some(whole), ..Self::new(key, label, Unit::Percent, value) }
    }

    fn of(self, events: &str) -> Self {
        Self { events: Some(events.into()), ..self }
    }

    /// Sets `worst` to the turn with the highest `score`, if that is above 0.
    fn with_worst_turn(self, tally: &Tally, score: impl Fn(&Turn) -> f64) -> Self {
        let scored = tally.turns.iter().map(|turn| (score(turn), turn));
        let worst = scored.filter(|(score, _)| *score > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
        Self { worst: worst.map(|(_, turn)| turn.into()), ..self }
    }

    fn at_most(self, setting: &str, limit: impl Into<f64>) -> Self {
        Self { setting: Some(setting.into()), limit: Some(limit.into()), ..self }
    }
}

pub(super) fn measures(tally: &Tally, limits: &Limits) -> Vec<Measure> {
    let totals = &tally.totals;
    let sum = |key, label, get_value: &dyn Fn(&Totals) -> f64| {
        Measure::new(key, label, Unit::Count, Some(get_value(totals)))
            .with_worst_turn(tally, |turn| get_value(&turn.totals))
    };
    let count = |key, label, events| sum(key, label, &|totals| totals.count(events)).of(events);
    let share = |key, label, events, whole| {
        Measure::share(key, label, totals.count(events), totals.count(whole))
            .of(events)
            .with_worst_turn(tally, |turn| turn.totals.count(events))
    };
    let heard =
        |key, label, events| Measure { worst: None, ..share(key, label, events, "stt:final") };
    let fault = |key, label, events| {
        count(key, label, events).at_most("HEALTH_MAX_FAULTS", limits.max_faults)
    };
    let ended = |key, label, state| {
        let turn_count = tally.turns.iter().filter(|turn| turn.end.state == state).count();
        Measure::share(key, label, turn_count as f64, totals.count("turn:end"))
            .with_worst_turn(tally, |turn| (turn.end.state == state).into())
    };

    let hearing = vec![
        count("utterances", "Utterances", "stt:final"),
        heard("answered", "Answered", "turn:start,drain:ran,merge:supersede,wake"),
        heard("noise", "Dropped as noise", "skip:too-short,skip:unvoiced,skip:no-words"),
        heard("unclear", "Dropped as unclear", "skip:garbage,skip:low-confidence")
            .at_most("HEALTH_UNCLEAR_PCT", limits.unclear_pct),
        heard("ignored", "Ignored as not addressed", "skip:not-addressed")
            .at_most("HEALTH_IGNORED_PCT", limits.ignored_pct),
        heard("stale", "Went stale in the queue", "skip:stale")
            .at_most("HEALTH_STALE_PCT", limits.stale_pct),
    ];
    let barge = vec![
        count("barges", "Sounds over a reply", "barge:hold"),
        count("barge_stops", "Replies stopped", "barge:stop"),
        count("barge_yields", "Replies that gave way", "barge:yield"),
        share(
            "false_barges",
            "False alarms",
            "barge:resume",
            "barge:resume,barge:stop,barge:yield",
        )
        .at_most("HEALTH_FALSE_BARGE_PCT", limits.false_barge_pct),
        share("echo", "Replies heard as echo", "skip:self-echo", "tts:start")
            .at_most("HEALTH_ECHO_PCT", limits.echo_pct),
    ];
    let turns = vec![
        count("turns", "Turns", "turn:end")
            .with_worst_turn(tally, |turn| turn.latency.wait_ms.into()),
        ended("interrupted", "Interrupted", Ending::Interrupted),
        ended("silent", "Silent", Ending::Silent),
        ended("failed", "Failed", Ending::Failed).at_most("HEALTH_FAILED_PCT", limits.failed_pct),
    ];
    let faults = vec![
        fault("errors", "Errors", "error:*"),
        sum("retries", "Requests tried again", &|totals| totals.count(RETRY_TYPE)),
        count("fallbacks", "Second provider used", "fallback:*"),
        fault("body_faults", "Body faults", "body:fault"),
        fault("dead_microphones", "Dead microphones", "mic:silent"),
        fault("journal_gaps", "Journal gaps", "journal:gap"),
    ];
    let model = vec![
        count("requests", "Requests", "llm:request"),
        sum("unmetered", "Answers with no token count", &|totals| totals.unmetered as f64),
        sum("prompt_tokens", "Prompt tokens", &|totals| totals.prompt_tokens as f64),
        sum("completion_tokens", "Completion tokens", &|totals| totals.completion_tokens as f64),
        cost(tally, limits),
    ];
    let groups = [
        ("Hearing", hearing),
        ("Barge-in", barge),
        ("Turns", turns),
        ("Latency", latency(tally, limits)),
        ("Faults", faults),
        ("Model", model),
    ];
    let judge = |group: &str, measure: Measure| {
        let enough = measure.samples.is_none_or(|samples| samples >= limits.min_samples.into());
        let trouble = enough && measure.limit.is_some() && measure.value > measure.limit;
        Measure { group: group.into(), trouble, ..measure }
    };
    groups
        .into_iter()
        .flat_map(|(group, rows)| rows.into_iter().map(move |row| judge(group, row)))
        .collect()
}

fn latency(tally: &Tally, limits: &Limits) -> Vec<Measure> {
    let row = |stage: Stage, percent: usize| {
        let (key, label) = (get_serialized_name(stage), stage.get_label());
        let (key, label) = (format!("{key}_p{percent}"), format!("{label}, p{percent}"));
        let row = Measure::new(&key, &label, Unit::Ms, tally.percentile(stage, percent))
            .with_worst_turn(tally, |turn| turn.latency.get_duration_ms(stage).unwrap_or(0).into());
        match (stage, percent) {
            (Stage::FirstAudio, 95) => row.at_most("HEALTH_SLOW_MS", limits.slow_ms),
            _ => row,
        }
    };
    Stage::ALL.into_iter().flat_map(|stage| [row(stage, 50), row(stage, 95)]).collect()
}

/// With no prices it is unknown, which is not the same as free.
fn cost(tally: &Tally, limits: &Limits) -> Measure {
    let Limits { price_in, price_out, max_cost, .. } = *limits;
    let get_cost = |totals: &Totals| {
        (totals.prompt_tokens as f64 * price_in + totals.completion_tokens as f64 * price_out) / 1e6
    };
    let cost = (price_in + price_out > 0.0).then(|| get_cost(&tally.totals));
    let row = Measure::new("cost", "Cost", Unit::Money, cost)
        .with_worst_turn(tally, |turn| get_cost(&turn.totals));
    if max_cost > 0.0 { row.at_most("HEALTH_MAX_COST", max_cost) } else { row }
}
