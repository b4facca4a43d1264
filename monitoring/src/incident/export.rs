//! Reads an incident out of the journal.

use std::collections::BTreeMap;

use brain::{Kind, Rules};
use serde_json::{Map, Value, json};
use vocabulary::{BotId, Time};

use super::{
    About, Change, Holds, Incident, IncidentError, anomalies, bundle,
    excerpt::Excerpt,
    overheard::{MARGIN_MS, Overheard},
};
use crate::{EventQuery, Journal, JournalError, Segment, recorder::FORMAT, replay::steps};

const MAX_EVENTS: u32 = 200_000;
const MAX_STEPS: usize = 100_000;
/// About half an hour of speech.
const MAX_CLIP_BYTES: usize = 60 << 20;

/// What to export, and what only the running station knows.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub bot: BotId,
    /// Both ends are included.
    pub from: Time,
    pub to: Time,
    pub depth: Depth,
    pub redact: bool,
    /// A reply is slow if its first sound comes later than this after the speech.
    pub slow_ms: u32,
    pub models: BTreeMap<String, String>,
    /// The settings that are now not at their defaults, without any secret.
    pub settings: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Depth {
    Events,
    /// Also the starting state, the inputs and the clips.
    #[default]
    Replay,
}

/// A segment that may reach into the range.
#[derive(sqlx::FromRow)]
struct Head {
    id: i64,
    format: u32,
    started_at: i64,
    /// `None` if it was erased, as are the rules.
    boot: Option<i64>,
    rules: Option<String>,
    steps: u32,
}

impl Journal {
    pub async fn incident(&self, wanted: Wanted) -> Result<Incident, IncidentError> {
        let Wanted { from, to, redact, .. } = wanted;
        let heads = self.heads(&wanted).await?;
        // Steps are read first, so that the events account for all the speech in them.
        let (recorded, unreadable) = match wanted.depth {
            Depth::Events => Default::default(),
            Depth::Replay => self.readable(&heads).await?,
        };
        let mut events = self
            .events(&EventQuery {
                bot: wanted.bot.clone(),
                from: Some(from.before(MARGIN_MS)),
                to: Some(to.after(MARGIN_MS)),
                limit: MAX_EVENTS + 1,
                ..EventQuery::default()
            })
            .await?;
        if events.len() > MAX_EVENTS as usize {
            return Err(IncidentError::TooMuch(format!("{MAX_EVENTS} events")));
        }
        let overheard = Overheard::among(&events, &wanted);
        events.retain(|event| (from..=to).contains(&event.at));
        events.iter_mut().for_each(|recorded| overheard.veil(&mut recorded.event));
        let quoted = events.iter().any(|recorded| overheard.is_quoted_in(&recorded.event));
        let audible = wanted.depth == Depth::Replay && !redact;
        let overheard_speech = quoted || audible && overheard.during(from, to);
        let cut = move || Excerpt::cut(recorded, (from, to), &overheard);
        let excerpt = tokio::task::spawn_blocking(cut).await.map_err(std::io::Error::other)?;

        let (mut clips, mut clips_left_out, mut clip_bytes) = (BTreeMap::new(), 0, 0);
        for recorded in events.iter().rev().filter(|_| audible) {
            if let Kind::Transcript { started_at, voiced_ms: Some(_), .. } = recorded.event.kind
                && let Some(wav) = self.clip(&wanted.bot, started_at).await?
            {
                clip_bytes += wav.len();
                match clip_bytes <= MAX_CLIP_BYTES {
                    true => drop(clips.insert(started_at, wav)),
                    false => clips_left_out += 1,
                }
            }
        }
        let holds = Holds {
            overheard_speech,
            redacted: redact,
            clips: clips.len(),
            clips_left_out,
            steps: excerpt.segments.iter().map(|segment| segment.steps.len()).sum(),
            steps_left_out: excerpt.left_out + unreadable,
            earlier_turns: excerpt.earlier_turns(&events),
            erased: heads.iter().any(|head| head.boot.is_none()),
            summary: String::new(),
        };
        let (settings, changes) = settings(&wanted, self.rules(&heads, to).await?);
        let mut restarts = Vec::from_iter(heads.iter().filter_map(|head| head.boot).map(Time));
        restarts.retain(|boot| *boot >= from);
        restarts.dedup();
        let prompts = self.list_prompts(&wanted.bot, (from, to)).await?;
        let mut about = About {
            format: bundle::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            bot: wanted.bot,
            from,
            to,
            models: wanted.models,
            settings,
            changes,
            restarts,
            holds: holds.summarized(),
            anomalies: Vec::new(),
            prompts,
        };
        about.anomalies = anomalies::among(&events, &about, wanted.slow_ms);
        Ok(Incident { about, events, segments: excerpt.segments, clips })
    }

    async fn heads(&self, wanted: &Wanted) -> Result<Vec<Head>, JournalError> {
        let query = sqlx::query_as(
            "SELECT id, format, started_at, nullif(snapshot, '') ->> '$.cx.boot' AS boot,
                    nullif(snapshot, '') -> '$.rules' AS rules,
                    (SELECT count(*) FROM steps WHERE segment = id) AS steps
             FROM segments WHERE bot = ?1 AND started_at <= ?3 AND started_at >= coalesce(
                 (SELECT max(started_at) FROM segments WHERE bot = ?1 AND started_at < ?2), ?2)
             ORDER BY id",
        );
        let query = query.bind(wanted.bot.as_str()).bind(wanted.from.0).bind(wanted.to.0);
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// The segments that this version can read, and the count of steps in the others.
    async fn readable(&self, heads: &[Head]) -> Result<(Vec<Segment>, usize), IncidentError> {
        let count = |heads: &[&Head]| heads.iter().map(|head| head.steps as usize).sum::<usize>();
        let (known, unknown): (Vec<_>, Vec<_>) = heads.iter().partition(|h| h.format == FORMAT);
        if count(&known) > MAX_STEPS {
            return Err(IncidentError::TooMuch(format!("{MAX_STEPS} steps")));
        }
        let mut segments = Vec::new();
        for head in known {
            segments.extend(self.segment(head.id).await?);
        }
        Ok((segments, count(&unknown)))
    }

    /// `None` if it has just been removed or erased.
    async fn segment(&self, id: i64) -> Result<Option<Segment>, JournalError> {
        let mut db = self.readers.begin().await?;
        let query = sqlx::query_scalar("SELECT snapshot FROM segments WHERE id = ? AND format = ?")
            .bind(id)
            .bind(FORMAT);
        let snapshot: Option<String> = query.fetch_optional(&mut *db).await?;
        let Some(snapshot) = snapshot else { return Ok(None) };
        let brain = serde_json::from_str(&snapshot)?;
        Ok(Some(Segment { brain, steps: steps(&mut db, id).await? }))
    }

    /// The brain's settings, each time that they may have changed.
    async fn rules(&self, heads: &[Head], to: Time) -> Result<Vec<(Time, Value)>, JournalError> {
        let mut rules = Vec::new();
        for head in heads {
            let query = sqlx::query_as(
                r#"SELECT at, input -> '$.rules' FROM steps
                   WHERE segment = ? AND at <= ? AND input GLOB '{"rules":*' ORDER BY step"#,
            );
            let changed: Vec<(i64, String)> =
                query.bind(head.id).bind(to.0).fetch_all(&self.readers).await?;
            let first = head.rules.clone().map(|rules| (head.started_at, rules));
            for (at, text) in first.into_iter().chain(changed) {
                rules.push((Time(at), serde_json::from_str(&text)?));
            }
        }
        Ok(rules)
    }
}

/// The settings that were not at their defaults when the range began, and the changes since.
fn settings(wanted: &Wanted, rules: Vec<(Time, Value)>) -> (Map<String, Value>, Vec<Change>) {
    let differing = |before: &Value, after: &Value| {
        let mut after = after.as_object().cloned().unwrap_or_default();
        after.retain(|key, value| before[key] != *value);
        after
    };
    let start = rules.iter().rposition(|(at, _)| *at < wanted.from).unwrap_or(0);
    let (mut settings, defaults) = (wanted.settings.clone(), json!(Rules::default()));
    if let Some((_, first)) = rules.get(start) {
        settings.retain(|key, _| defaults.get(key).is_none());
        settings.extend(differing(&defaults, first));
    }
    let changes = rules[start..].windows(2).flat_map(|pair| {
        let at = pair[1].0;
        differing(&pair[0].1, &pair[1].1).into_iter().map(move |(key, value)| Change {
            at,
            key,
            value,
        })
    });
    (settings, changes.collect())
}
