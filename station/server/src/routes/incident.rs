//! Incidents out of this station and from others, and the experience trace.

use std::{collections::BTreeMap, io::ErrorKind};

use axum::{
    Json,
    extract::Request,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use monitoring::{
    EventQuery, Recorded,
    incident::{Depth, Diagnosis, Incident, IncidentError, MAX_MIB, Replayed, Wanted},
    trace::{Appraisals, Experience, Trace},
};
use runtime::{
    Bot, Station,
    settings::{Entry, Scope},
};
use serde::{Deserialize, Serialize};
use serde_json::Map;
use tokio::{sync::Semaphore, task::spawn_blocking};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use vocabulary::{BotId, Time};

use crate::{
    Server,
    error::{Answer, ApiError},
    extract::{Known, Nothing, Params, Ready, flag, moment},
    room::Room,
};

/// The experience trace and the diagnosis of a longer range cover its latest events only.
const MAX_EVENT_COUNT: u32 = 50_000;

/// An incident is held in memory whole, so few are worked on at once.
static WORKING: Semaphore = Semaphore::const_new(2);

pub(crate) fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new()
        .routes(routes!(export))
        .routes(routes!(open))
        .routes(routes!(experience))
        .routes(routes!(get_diagnosis))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Export {
    /// By default, 15 minutes before `to`.
    from: Option<String>,
    /// By default, now.
    to: Option<String>,
    #[serde(default)]
    #[param(inline)]
    format: Format,
    /// Leave out overheard speech and all clips.
    #[serde(default, deserialize_with = "flag")]
    redact: bool,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Md,
    #[default]
    Json,
    Bundle,
    Mcap,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Range {
    /// By default, 15 minutes before `to`.
    from: Option<String>,
    /// By default, now.
    to: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenedIncident)]
struct Opened {
    #[serde(flatten)]
    incident: Incident,
    replay: Replay,
    clips: Vec<Clip>,
    experience: Experience,
    diagnosis: Diagnosis,
}

#[derive(Serialize, ToSchema)]
#[schema(as = IncidentReplay)]
struct Replay {
    #[serde(flatten)]
    replayed: Replayed,
    /// As `station replay` prints it.
    report: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = IncidentClip)]
struct Clip {
    started_at: Time,
    /// Base64.
    wav: String,
}

/// A stretch of a bot's past: as JSON, as a Markdown report, or as a file that can be replayed.
#[utoipa::path(get, path = "/api/observability/incident", operation_id = "export_incident",
    params(("bot" = Option<BotId>, Query), Export),
    responses((status = 200, content((Incident = "application/json"), (String = "text/markdown"),
        ("application/zip"), ("application/octet-stream")))))]
async fn export(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Export { from, to, format, redact }): Params<Export>,
) -> Result<Response, ApiError> {
    bot.recorded().await?;
    let (from, to) = Range { from, to }.resolve(station.clock().now())?;
    let depth = match format {
        Format::Md | Format::Json => Depth::Events,
        Format::Bundle | Format::Mcap => Depth::Replay,
    };
    let wanted = Wanted { from, to, depth, redact, ..setup(&station, bot.id()) };
    let _turn = WORKING.acquire().await;
    let incident = station.journal().incident(wanted).await?;
    spawn_blocking(move || respond(incident, format)).await.map_err(ApiError::internal)?
}

/// Reads and replays a bundle or an MCAP export, which may be another station's. Stores nothing.
#[utoipa::path(post, path = "/api/observability/incident/open", operation_id = "open_incident",
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 200, body = Opened)))]
async fn open(Ready(station): Ready, _: Params<Nothing>, request: Request) -> Answer<Opened> {
    let (parts, body) = request.into_parts();
    let (file, _room) = Room::read(&parts, body, MAX_MIB, "a bundle").await?;
    let (appraisals, _turn) = (appraisals(&station)?, WORKING.acquire().await);
    let opened = spawn_blocking(move || {
        let incident = Incident::read(&file)?;
        let replayed = incident.replay(&Map::new());
        let clip =
            |(at, wav): (&Time, _)| Clip { started_at: *at, wav: BASE64_STANDARD.encode(wav) };
        Ok(Json(Opened {
            replay: Replay { report: replayed.to_string(), replayed },
            clips: incident.clips.iter().map(clip).collect(),
            experience: appraisals.experience(Trace::of(String::new(), &incident.events).events),
            diagnosis: Diagnosis::from_events(&incident.events),
            incident,
        }))
    });
    opened
        .await
        .map_err(|_| ApiError::bad_request("the bundle's state crashes this version's brain"))?
}

/// A heuristic guess at how the person talking felt. The first points may precede the range.
#[utoipa::path(get, path = "/api/observability/experience",
    params(("bot" = Option<BotId>, Query), Range), responses((status = 200, body = Experience)),
    operation_id = "experience")]
async fn experience(
    Ready(station): Ready,
    Known(bot): Known,
    Params(range): Params<Range>,
) -> Answer<Experience> {
    let ((from, to), appraisals) = (range.resolve(station.clock().now())?, appraisals(&station)?);
    let events = read_events(&station, &bot, (from.before(appraisals.memory_ms()), to)).await?;
    Ok(Json(appraisals.experience(Trace::of(String::new(), &events).events)))
}

/// The stages of each turn in a range, and the setting and unit of each verdict's gate.
#[utoipa::path(get, path = "/api/observability/diagnosis",
    params(("bot" = Option<BotId>, Query), Range), responses((status = 200, body = Diagnosis)),
    operation_id = "get_diagnosis")]
async fn get_diagnosis(
    Ready(station): Ready,
    Known(bot): Known,
    Params(range): Params<Range>,
) -> Answer<Diagnosis> {
    let events = read_events(&station, &bot, range.resolve(station.clock().now())?).await?;
    Ok(Json(Diagnosis::from_events(&events)))
}

async fn read_events(
    station: &Station,
    bot: &Bot,
    (from, to): (Time, Time),
) -> Result<Vec<Recorded>, ApiError> {
    bot.recorded().await?;
    let query = EventQuery {
        bot: bot.id().clone(),
        from: Some(from),
        to: Some(to),
        limit: MAX_EVENT_COUNT,
        newest: true,
        ..EventQuery::default()
    };
    Ok(station.journal().events(&query).await?)
}

impl Range {
    fn resolve(self, now: Time) -> Result<(Time, Time), ApiError> {
        let to = self.to.map_or(Ok(now), |to| moment(&to, now))?;
        let from = self.from.map_or(Ok(to.min(now).before(900_000)), |from| moment(&from, now))?;
        match from <= to {
            true => Ok((from, to.min(now).max(from))),
            false => Err(ApiError::bad_request("from must not be after to")),
        }
    }
}

fn respond(incident: Incident, format: Format) -> Result<Response, ApiError> {
    let file = |extension: &str, media_type: &str, bytes: Vec<u8>| {
        let name = format!("{}-{}.{extension}", incident.about.bot, incident.about.from.0);
        let saved_as = format!("attachment; filename=\"{name}\"");
        ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &saved_as)], bytes).into_response()
    };
    Ok(match format {
        Format::Json => Json(&incident).into_response(),
        Format::Md => ([(CONTENT_TYPE, "text/markdown; charset=utf-8")], incident.to_markdown())
            .into_response(),
        Format::Bundle => file("bundle", "application/zip", incident.to_bundle()?),
        Format::Mcap => file("mcap", "application/octet-stream", incident.to_mcap()?),
    })
}

/// The bot's models and settings.
fn setup(station: &Station, bot: &BotId) -> Wanted {
    let entries = station.settings().entries(Some(bot));
    let text = |key: String| {
        let entry = entries.iter().find(|entry| entry.key == key);
        entry.and_then(|entry| entry.value.as_str()).filter(|text| !text.is_empty())
    };
    let model = |role: &str| {
        let url = text(format!("{role}_URL")).unwrap_or("built in");
        let name = text(format!("{role}_MODEL")).unwrap_or("default");
        (role.to_lowercase(), format!("{name} ({url})"))
    };
    let mut models = BTreeMap::from(["LLM", "STT", "TTS"].map(model));
    models.insert("vad".into(), station.speech().detector.name().into());
    let shared = |entry: &&Entry| {
        entry.value != entry.default && entry.kind != "secret" && entry.scope != Scope::Startup
    };
    let settings =
        entries.iter().filter(shared).map(|entry| (entry.key.into(), entry.value.clone()));
    let slow_ms = station.settings().health().slow_ms;
    Wanted { bot: bot.clone(), slow_ms, models, settings: settings.collect(), ..Wanted::default() }
}

/// The data folder's table, if it has one.
fn appraisals(station: &Station) -> Result<Appraisals, ApiError> {
    match runtime::read_text(&station.settings().folder().join("experience.toml")) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Appraisals::default()),
        text => {
            text.map_err(|error| error.to_string()).and_then(|text| text.parse()).map_err(|why| {
                ApiError::internal(format!(
                    "the data folder's experience.toml cannot be read: {why}"
                ))
            })
        }
    }
}

impl From<IncidentError> for ApiError {
    fn from(error: IncidentError) -> Self {
        let unopened = format!("the file cannot be opened, because {error}");
        match error {
            IncidentError::Journal(error) => error.into(),
            IncidentError::Io(error) => Self::internal(error),
            IncidentError::TooMuch(_) => Self::too_large(error.to_string()),
            IncidentError::TooLarge | IncidentError::TooIntricate => Self::too_large(unopened),
            _ => Self::bad_request(unopened),
        }
    }
}
