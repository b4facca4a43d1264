//! The MCAP export: the events as JSON messages for viewers, and the bundle attached for replay.

use std::{collections::BTreeMap, io, io::Cursor};

use brain::Kind;
use mcap::{
    Attachment, McapResult, Writer,
    read::LinearReader,
    records::{MessageHeader, Metadata, Record},
};
use serde_json::{Value, json};
use vocabulary::Time;

use super::{
    Incident, IncidentError,
    bundle::{check_size, damaged},
};
use crate::{Recorded, describe, recorder::json};

const BUNDLE: &str = "incident.bundle";
/// The levels of `foxglove.Log`.
const INFO: u8 = 2;
const ERROR: u8 = 4;

impl Incident {
    pub fn to_mcap(&self) -> Result<Vec<u8>, IncidentError> {
        let file = self.write_mcap(self.to_bundle()?).map_err(io::Error::other)?;
        check_size(file.len()).map(|()| file)
    }

    fn write_mcap(&self, bundle: Vec<u8>) -> McapResult<Vec<u8>> {
        let mut writer = Writer::new(Cursor::new(Vec::new()))?;
        let about = json!(self.about);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let fields = about.as_object().into_iter().flatten();
        let metadata = fields.map(|(name, value)| (name.clone(), text(value))).collect();
        writer.write_metadata(&Metadata { name: "incident".into(), metadata })?;

        let of_events = writer.add_schema("station.Event", "jsonschema", &event_schema())?;
        let of_log = writer.add_schema("foxglove.Log", "jsonschema", &log_schema())?;
        for (index, recorded) in self.events.iter().enumerate() {
            let lane = format!("/events/{}", text(&json!(recorded.lane)));
            let messages =
                [(of_events, &lane[..], json(recorded)), (of_log, "/log", log(recorded))];
            for (schema, topic, message) in messages {
                // A channel that is already there is only looked up.
                let channel_id = writer.add_channel(schema, topic, "json", &BTreeMap::new())?;
                let (sequence, log_time) = (index as u32, nanoseconds(recorded.at));
                let header =
                    MessageHeader { channel_id, sequence, log_time, publish_time: log_time };
                writer.write_to_known_channel(&header, message.as_bytes())?;
            }
        }
        writer.attach(&Attachment {
            log_time: nanoseconds(self.about.from),
            create_time: nanoseconds(self.about.to),
            name: BUNDLE.into(),
            media_type: "application/zip".into(),
            data: bundle.into(),
        })?;
        writer.finish()?;
        Ok(writer.into_inner().into_inner())
    }
}

/// No chunk is decompressed on the way.
pub(super) fn bundle_in(file: &[u8]) -> Result<Vec<u8>, IncidentError> {
    let mut bundle = None;
    for record in LinearReader::new(file).map_err(damaged)? {
        if let Record::Attachment { header, data, .. } = record.map_err(damaged)?
            && header.name == BUNDLE
        {
            bundle = Some(data.into_owned());
        }
    }
    bundle.ok_or(IncidentError::Foreign)
}

fn nanoseconds(at: Time) -> u64 {
    (at.0.max(0) as u64).saturating_mul(1_000_000)
}

fn log(Recorded { at, lane, event, .. }: &Recorded) -> String {
    let timestamp = json!({"sec": at.0 / 1000, "nsec": at.0 % 1000 * 1_000_000});
    let level = if matches!(event.kind, Kind::Error { .. }) { ERROR } else { INFO };
    let message = describe(event);
    json!({"timestamp": timestamp, "level": level, "message": message, "name": lane, "file": "", "line": 0})
        .to_string()
}

fn log_schema() -> Vec<u8> {
    let mut schema = object(&["message", "name", "file"], &["level", "line"]);
    schema["properties"]["timestamp"] = object(&[], &["sec", "nsec"]);
    schema["properties"]["timestamp"]["title"] = "time".into();
    schema.to_string().into()
}

/// The fields worth plotting or filtering by. Events have others too.
fn event_schema() -> Vec<u8> {
    let texts = ["type", "lane", "bot", "via", "utteranceId", "turnId", "text", "why", "mode"];
    object(&texts, &["seq", "at", "confidence"]).to_string().into()
}

fn object(texts: &[&str], numbers: &[&str]) -> Value {
    let typed = |names: &[&str], kind| {
        Vec::from_iter(names.iter().map(|name| (name.to_string(), json!({"type": kind}))))
    };
    let properties =
        serde_json::Map::from_iter([typed(texts, "string"), typed(numbers, "number")].concat());
    json!({"type": "object", "properties": properties})
}
