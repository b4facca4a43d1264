use std::{env, fs, path::Path};

use runtime::read_text;
use serde_json::json;
use tempfile::tempdir;

use super::{ROOT, reference};
use crate::process::{Station, command};

/// `docs/refresh` sets `REFRESH`, which has the files written before they are compared.
#[tokio::test]
async fn no_generated_file_is_stale() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let (api, config) = (station.get("/api/openapi.json").await, station.get("/api/config").await);
    assert!(api == json!(server::document()), "the station serves another document");
    let schema = command().args(["scenario", "--schema"]).output().await.unwrap().stdout;
    let mut stale = Vec::new();
    for (file, fresh) in [
        ("openapi.json", server::document().to_pretty_json().unwrap() + "\n"),
        ("scenario.schema.json", String::from_utf8(schema).unwrap()),
        ("reference/routes.md", reference::routes(&api)),
        ("reference/settings.md", reference::settings(&config)),
        ("reference/events.md", reference::events()),
    ] {
        let path = Path::new(ROOT).join("docs").join(file);
        if env::var_os("REFRESH").is_some() {
            fs::write(&path, &fresh).unwrap();
        }
        if read_text(&path).ok() != Some(fresh) {
            stale.push(file);
        }
    }
    assert!(stale.is_empty(), "run docs/refresh, since these are stale: {stale:?}");
}
