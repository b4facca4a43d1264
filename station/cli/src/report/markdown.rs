//! The report as Markdown that also reads well in a terminal.

use brain::Ending;
use monitoring::health::{BadTurn, Health, Measure, StageTotal, Unit};
use runtime::Clock;
use url::Url;
use vocabulary::Time;

/// A link shows this much on each side of a turn.
const MARGIN_MS: u32 = 5000;

pub fn section(report: &Health, station: &Url) -> String {
    let Health { bot, from, to, measures, worst, .. } = report;
    let flagged = Vec::from_iter(measures.iter().filter(|row| row.trouble).map(flag));
    let verdict =
        if report.ok { "nothing is flagged".into() } else { format!("{} flagged", flagged.len()) };
    let baseline = report.baseline_from.map_or("Nothing earlier is recorded.".into(), |start| {
        format!("The baseline starts at {}.", date(start))
    });
    let head = format!("## {bot}, {}: {verdict}\n\nSince {}. {baseline}\n", date(*to), date(*from));
    let turns = Vec::from_iter(worst.iter().map(|turn| bad_turn(turn, report, station)));
    let parts = [head, flagged.concat(), table(measures), turns.concat()];
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

fn flag(Measure { label, unit, value, limit, setting, .. }: &Measure) -> String {
    let (value, limit) = (amount(*value, *unit), amount(*limit, *unit));
    format!("- **{label}**: {value}, over {limit} (`{}`)\n", setting.as_deref().unwrap_or_default())
}

fn table(measures: &[Measure]) -> String {
    let line = |[group, label, value, baseline]: [&str; 4]| {
        format!("| {group:8} | {label:31} | {value:>11} | {baseline:>9} |\n")
    };
    let mut text = line(["", "Measure", "Value", "Baseline"]);
    text += &line(["--------", &"-".repeat(31), "----------:", "--------:"]);
    for rows in measures.chunk_by(|a, b| a.group == b.group) {
        for (index, row) in rows.iter().enumerate() {
            let value =
                format!("{}{}", if row.trouble { "! " } else { "" }, amount(row.value, row.unit));
            let group = if index == 0 { &row.group } else { "" };
            text += &line([group, &row.label, &value, &amount(row.baseline, row.unit)]);
        }
    }
    text
}

fn bad_turn(turn: &BadTurn, report: &Health, station: &Url) -> String {
    let mut what = match turn.state {
        Ending::Failed => format!("failed: {}", format_code_span(&turn.why)),
        _ => format!("was slow: {} ms to its first sound", turn.first_audio_ms.unwrap_or_default()),
    };
    if let Some(StageTotal { label, duration_ms }) = &turn.slowest_stage {
        what += &format!(". Its slowest stage was {}, {duration_ms} ms", format_code_span(label));
    }
    let (from, to) = (turn.started_at.before(MARGIN_MS).0, turn.at.after(MARGIN_MS).0);
    let page = station.as_str().trim_end_matches('/');
    let link =
        format!("{page}/?bot={}#timeline?from={from}&to={to}&turn={}", report.bot, turn.turn_id);
    format!("- The turn at {} {what}\n  <{link}>\n", date(turn.started_at))
}

/// An error or a tool's name can be a remote server's own words.
fn format_code_span(text: &str) -> String {
    format!("`{}`", text.replace(|c: char| c == '`' || c.is_control(), " "))
}

fn amount(value: Option<f64>, unit: Unit) -> String {
    let Some(value) = value else { return "-".into() };
    match unit {
        Unit::Count => format!("{}", (value * 10.0).round() / 10.0),
        Unit::Percent => format!("{value:.1} %"),
        Unit::Ms => format!("{value:.0} ms"),
        Unit::Money => format!("{value:.4}"),
    }
}

fn date(at: Time) -> String {
    Clock::starting_at(at).local().strftime("%F %R UTC").to_string()
}
