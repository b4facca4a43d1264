//! Bundles and MCAP exports. Random bytes never pass a checksum, so the input says how to spoil a
//! real export: first its bytes, and then the values inside it.

use std::{
    io::{Cursor, Write},
    sync::LazyLock,
    time::Duration,
};

use monitoring::incident::{Incident, Wanted};
use runtime::Injection;
use serde_json::{Value, json};
use vocabulary::Time;
use zip::{CompressionMethod::Stored, ZipWriter, write::SimpleFileOptions};

struct Original {
    files: [Vec<u8>; 2],
    /// `incident.json` and `segments.json`, and a pointer to each value in them.
    values: Value,
    places: Vec<String>,
}

static ORIGINAL: LazyLock<Original> = LazyLock::new(|| {
    let incident = crate::station::run(async |station, bot| {
        for injection in [Injection::Say("Hello.".into()), Injection::Say("Stop.".into())] {
            bot.inject(injection, false).await.unwrap();
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let to = station.clock().now();
        let wanted = Wanted { bot: bot.id().clone(), from: Time(0), to, ..Wanted::default() };
        station.journal().incident(wanted).await.unwrap()
    });
    let (values, mut places) = (json!([incident, incident.segments]), Vec::new());
    list(&values, String::new(), &mut places);
    Original { files: [incident.to_bundle().unwrap(), incident.to_mcap().unwrap()], values, places }
});

fn list(value: &Value, place: String, places: &mut Vec<String>) {
    let items = value.as_array().into_iter().flatten().zip(0..);
    let items = items.map(|(item, index): (_, u32)| (index.to_string(), item));
    let fields = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
    for (key, inner) in items.chain(fields) {
        places.push(format!("{place}/{key}"));
        list(inner, format!("{place}/{key}"), places);
    }
}

/// Each three bytes are a place and what to put there.
pub fn bundle(bytes: &[u8]) {
    let edits = bytes.as_chunks().0.iter().take(8);
    let edits = edits.map(|&[low, high, new]| (usize::from(u16::from_le_bytes([low, high])), new));
    for mut file in ORIGINAL.files.clone() {
        let length = file.len();
        edits.clone().for_each(|(at, new)| file[at % length] = new);
        Incident::read(&file).ok();
    }

    let (mut values, places) = (ORIGINAL.values.clone(), &ORIGINAL.places);
    for (at, new) in edits {
        if let Some(value) = values.pointer_mut(&places[at % places.len()]) {
            spoil(value, new);
        }
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (index, name) in ["incident.json", "segments.json"].into_iter().enumerate() {
        zip.start_file(name, SimpleFileOptions::default().compression_method(Stored)).unwrap();
        zip.write_all(values[index].to_string().as_bytes()).unwrap();
    }
    if let Ok(incident) = Incident::read(zip.finish().unwrap().get_ref()) {
        incident.to_markdown();
        incident.replay(&Default::default()).to_string();
        lab::scenario::from_incident(&incident).ok();
    }
}

/// Mostly keeps the type, so that the bundle still parses.
fn spoil(value: &mut Value, how: u8) {
    let extremes = [0, 1, -1, 1000, u32::MAX.into(), i64::MAX, i64::MIN];
    let how = usize::from(how);
    match value {
        _ if how == 0 => *value = Value::Null,
        Value::Number(number) => {
            let near = number.as_i64().unwrap_or(0).wrapping_add((how as i64 - 128).pow(3));
            *value = extremes.get(how / 8).copied().unwrap_or(near).into();
        }
        Value::Bool(on) => *on = !*on,
        Value::String(text) => *text = ["", "é", "Orbit, stop."][how % 3].repeat(how / 32),
        Value::Array(items) if !items.is_empty() => {
            let at = how / 2 % items.len();
            match how % 2 {
                0 => drop(items.remove(at)),
                _ => items.push(items[at].clone()),
            }
        }
        _ => *value = how.into(),
    }
}
