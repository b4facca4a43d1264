//! Every line of the manual that starts with `curl` is run, and must be answered with success.

use std::{
    fs,
    path::{Path, PathBuf},
};

use perception::audio::to_wav;
use reqwest::Method;
use runtime::read_text;
use serde_json::json;
use tempfile::tempdir;
use tokio::process::Command;

use super::ROOT;
use crate::process::{Station, expect, spoken};

/// The station's address, as the manual writes it.
const ADDRESSES: [&str; 2] = ["localhost:8099/", "127.0.0.1:8099/"];

#[tokio::test]
async fn every_curl_example_works() {
    let (data, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let station = Station::start(data.path()).await;
    let question = to_wav(&spoken("What time is it?").await);
    fs::write(folder.path().join("question.wav"), &question).unwrap();
    station.configure("?bot=kitchen", json!({"VOLUME": 50})).await;

    let mut count = 0;
    for page in ["README.md", "docs", "monitoring/README.md"].into_iter().flat_map(pages) {
        let text = read_text(&page).unwrap();
        for line in text.lines().map(str::trim).filter(|line| line.starts_with("curl ")) {
            let place = format!("{}: {line}", page.display());
            let filled = fill_in(line, &station, &question).await;
            let arguments = aimed(&filled, &station.address).expect(&place);
            let mut curl = Command::new("curl");
            curl.args(["--disable", "--noproxy", "*", "--fail-with-body", "--no-progress-meter"]);
            let output = curl.args(arguments).current_dir(&folder).output().await.unwrap();
            let said = [output.stderr, output.stdout].concat();
            assert!(output.status.success(), "{place}\n{}", String::from_utf8_lossy(&said));
            count += 1;
        }
    }
    assert!(count >= 30, "only {count} examples were found");
}

#[test]
fn an_example_runs_only_if_it_calls_the_station_and_nothing_else() {
    let aim = |line| aimed(line, "here");
    assert_eq!(
        aim("curl -d '{\"a\": 1}' 'localhost:8099/b?c&d'  # e").unwrap(),
        ["-d", "{\"a\": 1}", "http://here/b?c&d"]
    );
    for line in [
        "curl example.com/localhost:8099/",
        "curl localhost:8099@example.com/",
        "curl localhost:8099/a example.com",
        "curl --proxy example.com localhost:8099/a",
        "curl localhost:8099/a | sh",
        "curl -o ../a localhost:8099/a",
        "curl -d @/a localhost:8099/a",
    ] {
        assert!(aim(line).is_err(), "{line}");
    }
}

/// The Markdown files at a path, in order.
fn pages(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = Path::new(ROOT).join(path);
    let Ok(folder) = path.read_dir() else {
        return Vec::from_iter(path.extension().is_some_and(|it| it == "md").then_some(path));
    };
    let mut found = Vec::from_iter(folder.flat_map(|entry| pages(entry.unwrap().path())));
    found.sort();
    found
}

/// Replaces the words that stand for something in an earlier answer.
async fn fill_in(line: &str, station: &Station, question: &[u8]) -> String {
    if line.contains("STARTED_AT") {
        let feed = station.request(Method::POST, "/api/perception/debug/audio");
        let heard = expect(200, feed.body(question.to_vec())).await;
        line.replace("STARTED_AT", &heard["utterances"][0]["startedAt"].to_string())
    } else if line.contains("CODE") {
        let boot = station.request(Method::POST, "/xiaozhi/ota/");
        let boot = boot.header("device-id", "aa:bb:cc:00:11:22").header("client-id", "manual");
        line.replace("CODE", expect(200, boot).await["activation"]["code"].as_str().unwrap())
    } else {
        line.into()
    }
}

/// The example's arguments, for the station at `address`. Files must be in the working folder.
fn aimed(line: &str, address: &str) -> Result<Vec<String>, String> {
    let mut words = shlex::split(line).ok_or("a quote is left open")?.into_iter().skip(1);
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        if let Some(path) = ADDRESSES.iter().find_map(|known| word.strip_prefix(known)) {
            arguments.push(format!("http://{address}/{path}"));
        } else if ["-X", "-d", "--data-binary", "-o"].contains(&word.as_str()) {
            let value = words.next().ok_or("an option has no value")?;
            if (word == "-o" || value.starts_with('@')) && value.contains(['/', '\\']) {
                return Err(format!("{value} is in another folder"));
            }
            arguments.extend([word, value]);
        } else {
            return Err(format!("{word} is neither the station nor a known option"));
        }
    }
    Ok(arguments)
}
