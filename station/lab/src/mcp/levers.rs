//! The calls on the station behind each tool.

use std::{fs::File, io::Write};

use anyhow::{Context, Result};
use monitoring::incident;
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::{
    Levers,
    arguments::{Audio, Events, Incident, Moment, Replay, Request, Settings},
};

/// An agent's context is small.
const USUAL_EVENTS: u32 = 100;
/// How long after a turn's first request its grounding is looked for.
const GROUNDING_SEARCH_MS: i64 = 120_000;

impl Levers {
    pub async fn inject(&self, lever: &str, body: &impl Serialize) -> Result<Value> {
        let mut body = json!(body);
        body.as_object_mut().context("no fields")?.retain(|_, value| !value.is_null());
        self.0.post(&format!("/debug/{lever}?wait=true"), &body).await
    }

    pub async fn play(&self, audio: &Audio) -> Result<Value> {
        let file = tokio::fs::File::open(&audio.path).await;
        let file = file.with_context(|| format!("cannot read {}", audio.path.display()))?;
        let request = self.0.request(Method::POST, "/api/perception/debug/audio?wait=true");
        self.json(request.query(audio).body(file)).await
    }

    pub async fn timeline(&self, filter: Events) -> Result<Value> {
        let filter = Events { limit: filter.limit.or(Some(USUAL_EVENTS)), ..filter };
        let request = self.0.request(Method::GET, "/api/observability/events?newest=true");
        Ok(self.json(request.query(&filter)).await?["events"].take())
    }

    pub async fn fetch_requests(&self, Request { bot, turn_id }: Request) -> Result<Value> {
        let build_filter = |types: &str, limit| Events {
            bot: bot.clone(),
            types: Some(types.into()),
            limit: Some(limit),
            ..Events::default()
        };
        let turn_id = match turn_id {
            Some(turn_id) => turn_id,
            None => {
                let last = self.timeline(build_filter("llm:request", 1)).await?;
                last[0]["turnId"].as_str().context("the bot has not asked a model yet")?.into()
            }
        };
        let request = self.0.request(Method::GET, "/api/observability/requests");
        let query = Request { bot: bot.clone(), turn_id: Some(turn_id.clone()) };
        let requests = self.json(request.query(&query)).await?["requests"].take();
        let first_at = requests[0]["at"].as_i64().with_context(|| {
            format!("no request of {turn_id} is recorded: it asked no model, or it was erased")
        })?;
        let (from, to) = (first_at, first_at + GROUNDING_SEARCH_MS);
        let filter = Events {
            from: Some(Moment::Epoch(from)),
            to: Some(Moment::Epoch(to)),
            ..build_filter("memory:grounding,tool:picture", USUAL_EVENTS)
        };
        let mut grounding: Vec<Value> = serde_json::from_value(self.timeline(filter).await?)?;
        grounding.retain(|event| event["turnId"] == turn_id);
        Ok(json!({"turnId": turn_id, "requests": requests, "grounding": grounding}))
    }

    pub async fn report(&self, range: &Incident) -> Result<Value> {
        let mut report = String::from_utf8(self.export(range, "md").await?)?;
        if let Some(path) = &range.save_to {
            let bundle = self.export(range, "bundle").await?;
            let saved = File::create_new(path).and_then(|mut file| file.write_all(&bundle));
            saved.with_context(|| format!("cannot write {}", path.display()))?;
            report += &format!("\nThe bundle is saved as {}.\n", path.display());
        }
        Ok(report.into())
    }

    pub async fn rerun(&self, replay: Replay) -> Result<Value> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let set = replay.set.iter().map(|(key, value)| (key.clone(), text(value)));
        let changes = crate::sweep::what_if(set.collect())?;
        let live =
            if replay.path.is_none() { self.export(&replay, "bundle").await? } else { vec![] };
        let rerun = move || {
            let incident = match &replay.path {
                Some(path) => incident::Incident::open(path)?,
                None => incident::Incident::read(&live)?,
            };
            Ok(crate::sweep::replay(&incident, &changes)?.to_string().into())
        };
        spawn_blocking(rerun).await?
    }

    /// Answers a change with only the settings that it changed.
    pub async fn configure(&self, settings: &Settings) -> Result<Value> {
        let Settings { set, q, .. } = settings;
        let request = match set.is_empty() {
            true => self.0.request(Method::GET, "/api/config"),
            false => self.0.request(Method::PATCH, "/api/config").json(set),
        };
        let entries = self.json(request.query(settings)).await?["entries"].take();
        let words = q.as_deref().unwrap_or_default().to_lowercase();
        let wanted = |entry: &Value| {
            let [key, help] =
                ["key", "help"].map(|field| entry[field].as_str().unwrap_or_default());
            (set.is_empty() || set.keys().any(|changed| changed.eq_ignore_ascii_case(key)))
                && format!("{key} {help}").to_lowercase().contains(&words)
        };
        Ok(serde_json::from_value::<Vec<Value>>(entries)?.into_iter().filter(wanted).collect())
    }

    async fn export(&self, range: &impl Serialize, format: &str) -> Result<Vec<u8>> {
        let path = format!("/api/observability/incident?format={format}");
        let response = self.0.send(self.0.request(Method::GET, &path).query(range)).await?;
        Ok(response.bytes().await?.into())
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value> {
        Ok(self.0.send(request).await?.json().await?)
    }
}
