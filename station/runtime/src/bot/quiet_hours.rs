use brain::Control;
use jiff::{ZonedDateTime, civil};
use vocabulary::Time;

use crate::Clock;

/// Tells the brain when `QUIET_HOURS` begin. The brain ends them, since a tap can too.
#[derive(Default)]
pub(super) struct QuietSchedule {
    hours: String,
    next_start: Option<Time>,
}

impl QuietSchedule {
    pub fn deadline(&self) -> Option<Time> {
        self.next_start
    }

    pub fn poll(&mut self, hours: &str, clock: &Clock) -> Option<Control> {
        if self.hours == hours && self.next_start.is_none_or(|start| clock.now() < start) {
            return None;
        }
        let now = clock.local();
        let times = parse(hours).and_then(|(start, end)| next(&now, start).zip(next(&now, end)));
        *self = Self { hours: hours.into(), next_start: times.map(|(start, _)| start) };
        let until = times.filter(|(start, end)| end < start).map(|(_, end)| end);
        Some(Control::QuietHours { until })
    }
}

pub(super) fn check(hours: &str) -> Result<(), String> {
    let none = ["", "none", "off"].contains(&hours.trim().to_lowercase().as_str());
    match none || parse(hours).is_some() {
        true => Ok(()),
        false => Err("two different times of day, such as 22:00-07:00 or 10pm-7am".into()),
    }
}

fn parse(hours: &str) -> Option<(civil::Time, civil::Time)> {
    let hours = hours.to_uppercase().replace("TO", "-").replace(' ', "").replace("24:00", "0:00");
    let (start, end) = hours.split_once(['-', '–', '—'])?;
    let time = |text: &str| {
        let formats = ["%H:%M", "%H.%M", "%H", "%I:%M%p", "%I.%M%p", "%I%p"];
        formats.into_iter().find_map(|format| civil::Time::strptime(format, text).ok())
    };
    time(start).zip(time(end)).filter(|(start, end)| start != end)
}

/// When the clock next shows this time.
fn next(now: &ZonedDateTime, time: civil::Time) -> Option<Time> {
    let days = [now.date(), now.date().tomorrow().ok()?];
    let on =
        |day: civil::Date| day.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok();
    let at = days.into_iter().filter_map(on).find(|at| at > now)?;
    Some(Time(at.timestamp().as_millisecond()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hours_are_read_as_people_write_them() {
        let night = Some((civil::time(22, 0, 0, 0), civil::time(7, 0, 0, 0)));
        for hours in ["22:00-07:00", "22-7", "10pm-7am", "10:00 PM to 7 AM", "22.00 – 7.00"] {
            assert_eq!(parse(hours), night, "{hours}");
        }
        for hours in ["22:00", "25-7", "7-7", "night"] {
            assert!(check(hours).is_err(), "{hours}");
        }
    }
}
