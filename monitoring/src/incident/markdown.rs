//! The incident for a reader who has nothing else, be it a person or a language model.

use std::{cmp::Reverse, collections::BTreeMap};

use brain::Kind;
use jiff::Timestamp;
use vocabulary::Time;

use super::{About, Anomaly, Incident, prompts::format_prompts, relative};
use crate::{
    Recorded, describe,
    describe::{brief, inert},
};

/// The most that a report takes: about 15,000 tokens.
pub const MARKDOWN_BYTES: usize = 48_000;
const LISTED: usize = 20;
const LISTED_OF_A_KIND: usize = 5;
const LABELS_IN_A_FOLD: usize = 6;
const FOLD_BYTES: usize = 300;
/// Their turn's `turn:end` says what matters of them.
const ROUTINE: [&str; 7] =
    ["draft:", "llm:request", "llm:first-token", "llm:done", "tts:piece", "tts:end", "face:"];

struct Line<'a> {
    at: Time,
    label: &'a str,
    text: String,
}

impl Incident {
    pub fn to_markdown(&self) -> String {
        let listed = listed(&self.about.anomalies);
        let (lines, routine) = self.lines();
        let head = [
            self.heading(),
            self.anomalies(&listed),
            include_str!("legend.md").into(),
            format_prompts(&self.about.prompts, self.zero()),
            format!(
                "## Chronology\n\nTimes are seconds after {}. Routine events of drafts, model \
                 streams, pieces of speech and the face are left out: {routine}.\n",
                date(self.zero())
            ),
        ];
        let head = Vec::from_iter(head.into_iter().filter(|part| !part.is_empty())).join("\n");
        let room = MARKDOWN_BYTES.saturating_sub(head.len() + FOLD_BYTES * (listed.len() + 2));
        let kept = nearest(&lines, &listed, room);
        let lines = Vec::from_iter(lines.iter().zip(kept));
        let shown = lines.chunk_by(|a, b| a.1 == b.1).map(|run| match run[0].1 {
            true => run.iter().map(|(line, _)| &line.text[..]).collect(),
            false => self.fold(run),
        });
        format!("{head}\n```text\n{}```\n", String::from_iter(shown))
    }

    fn heading(&self) -> String {
        let About { version, bot, from, to, models, settings, holds, .. } = &self.about;
        let list = |items: Vec<String>| match items.is_empty() {
            true => "none".into(),
            false => {
                Vec::from_iter(items.iter().map(|item| format!("`{}`", inert(item)))).join(", ")
            }
        };
        let models = list(models.iter().map(|(role, name)| format!("{role}: {name}")).collect());
        let settings = list(settings.iter().map(|(k, v)| format!("{k}={}", brief(v))).collect());
        format!(
            "# Incident of the bot `{bot}`\n\nFrom {} to {}, on Station {version}. {}\n\n\
             - Models: {models}\n- Settings not at their defaults: {settings}\n",
            date(*from),
            date(*to),
            holds.summary,
        )
    }

    fn anomalies(&self, listed: &[&Anomaly]) -> String {
        let mut text = String::from("## Anomalies\n\n");
        for Anomaly { at, title, detail, .. } in listed {
            text += &format!("- **{title}** at {} s: `{detail}`\n", relative(*at, self.zero()));
        }
        let unlisted = self.about.anomalies.iter().filter(|anomaly| !listed.contains(anomaly));
        for (title, count) in tally(unlisted.map(|anomaly| &anomaly.title[..])) {
            text += &format!("- **{title}**: {count} more, not listed\n");
        }
        if listed.is_empty() { text + "None was detected.\n" } else { text }
    }

    /// The whole chronology, and the count of routine events.
    fn lines(&self) -> (Vec<Line<'_>>, usize) {
        let line = |at, label, text: String| Line {
            at,
            label,
            text: format!("{} {text}\n", relative(at, self.zero())),
        };
        let is_routine = |label: &str| ROUTINE.iter().any(|start| label.starts_with(start));
        let (routine, events): (Vec<_>, Vec<_>) =
            self.events.iter().partition(|event| is_routine(&event.label));
        let restarts = self.about.restarts.iter();
        let mut lines =
            Vec::from_iter(restarts.map(|at| line(*at, "start", "the bot started".into())));
        lines.extend(self.about.changes.iter().map(|change| {
            let text = format!("setting {}={}", change.key, brief(&change.value));
            line(change.at, "setting", inert(&text))
        }));
        lines.extend(events.into_iter().map(|Recorded { at, label, event, .. }| {
            let turn =
                event.turn_id.as_ref().filter(|_| matches!(event.kind, Kind::TurnOpen { .. }));
            let turn = turn.map_or(String::new(), |turn| format!(" turnId={turn}"));
            line(*at, label, describe(event) + &turn)
        }));
        lines.sort_by_key(|line| line.at);
        (lines, routine.len())
    }

    fn fold(&self, run: &[(&Line, bool)]) -> String {
        let labels = tally(run.iter().map(|(line, _)| line.label));
        let commonest = labels.iter().take(LABELS_IN_A_FOLD);
        let commonest = commonest.map(|(label, count)| format!("{count} {label:.24}"));
        let [first, last] = [0, run.len() - 1].map(|end| relative(run[end].0.at, self.zero()));
        let commonest = inert(&Vec::from_iter(commonest).join(", "));
        format!("{first} [folded: {} lines up to {last}, chiefly {commonest}]\n", run.len())
    }
}

/// The latest few of each kind, in order of time.
fn listed(anomalies: &[Anomaly]) -> Vec<&Anomaly> {
    let mut seen = BTreeMap::<&str, usize>::new();
    let mut ranked = Vec::new();
    for anomaly in anomalies.iter().rev() {
        let rank = seen.entry(&anomaly.title).or_default();
        *rank += 1;
        ranked.extend((*rank <= LISTED_OF_A_KIND).then_some((*rank, anomaly)));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut listed = Vec::from_iter(ranked.into_iter().take(LISTED).map(|(_, anomaly)| anomaly));
    listed.sort_by_key(|anomaly| anomaly.at);
    listed
}

/// Which lines fit in `room`, taking first those nearest to an anomaly or to the end.
fn nearest(lines: &[Line], anomalies: &[&Anomaly], mut room: usize) -> Vec<bool> {
    let place = |anomaly: &&Anomaly| lines.partition_point(|line| line.at < anomaly.at);
    let anchors = Vec::from_iter(anomalies.iter().map(place).chain([lines.len()]));
    let mut order = Vec::from_iter(0..lines.len());
    order.sort_by_cached_key(|index| anchors.iter().map(|anchor| anchor.abs_diff(*index)).min());
    let mut kept = vec![false; lines.len()];
    for index in order {
        let Some(left) = room.checked_sub(lines[index].text.len()) else { break };
        (room, kept[index]) = (left, true);
    }
    kept
}

/// How often each name comes, the commonest first.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

fn date(at: Time) -> Timestamp {
    Timestamp::from_millisecond(at.0).unwrap_or_default()
}
