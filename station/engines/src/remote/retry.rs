//! Whether asking again can help, and when.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822};
use reqwest::header::HeaderMap;
use serde_json::Value;

/// The wait when the server names none. Someone is waiting for the answer, so it is short.
pub const SOON_MS: u32 = 300;

pub fn delay_ms(status: u16, headers: &HeaderMap, error: &Value, now: Timestamp) -> Option<u32> {
    let header = |name| headers.get(name)?.to_str().ok();
    let passing = match header("x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => matches!(status, 408 | 409 | 429 | 500..) && !out_of_credit(error),
    };
    let seconds = header("retry-after-ms")
        .and_then(|ms| Some(ms.parse::<f64>().ok()? / 1000.0))
        .or_else(|| retry_after_seconds(header("retry-after")?, now))
        .or_else(|| retry_delay_seconds(error));
    let asked = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    passing.then(|| asked.map_or(SOON_MS, |wait| wait.as_millis().try_into().unwrap_or(u32::MAX)))
}

pub fn out_of_credit(error: &Value) -> bool {
    error["code"] == "insufficient_quota" || error["type"] == "insufficient_quota"
}

fn retry_after_seconds(value: &str, now: Timestamp) -> Option<f64> {
    value.parse().ok().or_else(|| {
        let date = rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(date.duration_since(now).as_secs_f64().max(0.0))
    })
}

fn retry_delay_seconds(error: &Value) -> Option<f64> {
    let mut details = error["details"].as_array()?.iter();
    details.find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_server_decides_whether_and_when() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (status, header, error, expected) in [
            (503, None, json!({}), Some(SOON_MS)),
            (400, Some(("retry-after", "1")), json!({}), None),
            (400, Some(("x-should-retry", "true")), json!({}), Some(SOON_MS)),
            (500, Some(("x-should-retry", "false")), json!({}), None),
            (429, Some(("retry-after-ms", "125")), json!({}), Some(125)),
            (429, Some(("retry-after", "1.5")), json!({}), Some(1500)),
            (429, Some(("retry-after", "-1")), json!({}), Some(SOON_MS)),
            (429, Some(("retry-after", "Thu, 01 Jan 2026 00:00:04 GMT")), json!({}), Some(4000)),
            (429, None, json!({"details": [{}, {"retryDelay": "7s"}]}), Some(7000)),
            (429, None, json!({"code": "insufficient_quota"}), None),
        ] {
            let parsed =
                header.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            let delay = delay_ms(status, &HeaderMap::from_iter(parsed), &error, now);
            assert_eq!(delay, expected, "{status} {header:?} {error}");
        }
    }
}
