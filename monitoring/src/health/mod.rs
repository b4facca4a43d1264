//! How well the bots have been doing: a report from the journal, and counters for Prometheus.

mod latency;
mod measures;
mod metrics;
mod report;
mod stage;
mod tally;

use vocabulary::{setting::Kind, settings};

pub(crate) use self::latency::LatencyTracker;
pub use self::{
    latency::{StageSpan, StageTotal, TurnLatency},
    measures::{Measure, Unit},
    metrics::Metrics,
    report::{BadTurn, Health},
    stage::Stage,
};

const PERCENT: Kind = Kind::Whole(0, 100);
const COUNT: Kind = Kind::Whole(0, 1_000_000);
const MONEY: Kind = Kind::Number(0.0, 1e9);

settings! {
    /// What the health report counts as trouble, and what tokens cost.
    pub struct Limits {
        /// A reply is slow if its first sound comes this long after the speech. The report flags
        /// it when more than one in twenty are.
        "HEALTH_SLOW_MS" slow_ms: u32 = 2000, Kind::Whole(1, 600_000);
        /// The share of utterances that may be dropped as unclear.
        "HEALTH_UNCLEAR_PCT" unclear_pct: u32 = 30, PERCENT;
        /// The share of utterances that may be ignored as not addressed to the bot.
        "HEALTH_IGNORED_PCT" ignored_pct: u32 = 80, PERCENT;
        /// The share of utterances that may go stale in the queue.
        "HEALTH_STALE_PCT" stale_pct: u32 = 5, PERCENT;
        /// The share of barge-ins that may turn out to be nothing.
        "HEALTH_FALSE_BARGE_PCT" false_barge_pct: u32 = 60, PERCENT;
        /// How often the bot may transcribe its own voice, in each hundred replies.
        "HEALTH_ECHO_PCT" echo_pct: u32 = 20, PERCENT;
        /// The share of turns that may fail.
        "HEALTH_FAILED_PCT" failed_pct: u32 = 5, PERCENT;
        /// A share is not flagged until it is a share of this many.
        "HEALTH_MIN_SAMPLES" min_samples: u32 = 5, COUNT;
        /// How many there may be of each of: errors, body faults, dead microphones and journal gaps.
        "HEALTH_MAX_FAULTS" max_faults: u32 = 0, COUNT;
        /// The price of a million prompt tokens, in any currency.
        "HEALTH_PRICE_IN" price_in: f64 = 0.0, MONEY;
        /// The price of a million completion tokens.
        "HEALTH_PRICE_OUT" price_out: f64 = 0.0, MONEY;
        /// What a bot may cost over the report's range. 0 sets no limit.
        "HEALTH_MAX_COST" max_cost: f64 = 0.0, MONEY;
    }
}
