//! Reads requests by the API's conventions.

use std::collections::HashMap;

use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{StatusCode, header::CONTENT_LENGTH, request::Parts},
};
use futures::StreamExt;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use runtime::{Bot, Station};
use serde::{Deserialize, Deserializer, de, de::DeserializeOwned};
use serde_json::{Map, Value};
use tokio::time::timeout;
use url::form_urlencoded;
use utoipa::ToSchema;
use vocabulary::{BotId, Time};

use crate::{
    Server,
    access::{Caller, forbidden},
    error::ApiError,
    routes::socket::PATIENCE,
};

const MIB: usize = 1 << 20;

/// The station, once it has started.
pub(crate) struct Ready(pub Station);

/// The query, apart from `bot` and `create`. An empty value means its default.
pub(crate) struct Params<T>(pub T);

/// The bot that the path or the query names, if either does. For a device, always its own.
pub(crate) struct Named(pub Option<BotId>);

/// The query's `create`, which is true by default. With false, [`Named`] and [`ForBot`] reject an
/// unknown bot, so that a client that reconnects cannot recreate a deleted one.
pub(crate) struct MayCreate(pub bool);

/// The bot that is named, or the default one. It must exist.
pub(crate) struct Known(pub Bot);

/// The one parameter in the path.
pub(crate) struct Id<T>(pub T);

/// A JSON object, whatever the `Content-Type`, and the bot that it or the address names.
pub(crate) struct ForBot<T>(pub Option<BotId>, pub T);

impl FromRequestParts<Server> for Ready {
    type Rejection = ApiError;

    async fn from_request_parts(_: &mut Parts, server: &Server) -> Result<Self, ApiError> {
        server.station().cloned().map(Self)
    }
}

impl<T: DeserializeOwned> FromRequestParts<Server> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Server) -> Result<Self, ApiError> {
        let pairs = query(parts).filter(|(name, _)| name != "bot" && name != "create");
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        let reader = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        read(reader, "query").map(Self)
    }
}

impl FromRequestParts<Server> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, ApiError> {
        let path = Path::<HashMap<String, String>>::from_request_parts(parts, server).await;
        let in_path =
            path.map_err(|error| ApiError::bad_request(error.body_text()))?.0.remove("bot");
        let in_query = query(parts).filter(|(name, _)| name == "bot").map(|(_, bot)| bot);
        let named = in_path.into_iter().chain(in_query).try_fold(Self(None), Self::and)?;
        let named = match parts.extensions.get::<Caller>().and_then(|caller| caller.only.clone()) {
            Some(only) if named.0.as_ref().is_some_and(|bot| *bot != only) => {
                return Err(forbidden(format!("this token is only for the bot {only}")));
            }
            only => Self(only.or(named.0)),
        };
        named.check_existence(parts, server).await
    }
}

impl FromRequestParts<Server> for MayCreate {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Server) -> Result<Self, ApiError> {
        let text = query(parts).find(|(name, _)| name == "create").map(|(_, text)| text);
        let value = text.map_or(Ok(true), |text| flag(Value::String(text)));
        value
            .map(Self)
            .map_err(|error| ApiError::bad_request(format!("bad query: create: {error}")))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Server> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, ApiError> {
        let path = Path::from_request_parts(parts, server).await;
        path.map(|Path(id)| Self(id)).map_err(|error| ApiError::bad_request(error.body_text()))
    }
}

impl Named {
    async fn check_existence(self, parts: &mut Parts, server: &Server) -> Result<Self, ApiError> {
        let MayCreate(may_create) = MayCreate::from_request_parts(parts, server).await?;
        if let Some(bot) = self.0.as_ref().filter(|_| !may_create) {
            server.station()?.bot(bot)?;
        }
        Ok(self)
    }

    fn and(self, name: String) -> Result<Self, ApiError> {
        let bot = BotId::try_from(name).map_err(ApiError::bad_request)?;
        match self.0.filter(|other| *other != bot) {
            Some(other) => {
                Err(ApiError::bad_request(format!("name one bot, not {other} and {bot}")))
            }
            None => Ok(Self(Some(bot))),
        }
    }
}

impl FromRequestParts<Server> for Known {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, ApiError> {
        let Named(bot) = Named::from_request_parts(parts, server).await?;
        Ok(Self(server.station()?.bot(&bot.unwrap_or_default())?))
    }
}

impl<T: DeserializeOwned> FromRequest<Server> for ForBot<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, server: &Server) -> Result<Self, ApiError> {
        let (mut parts, body) = request.into_parts();
        let mut named = Named::from_request_parts(&mut parts, server).await?;
        let bytes = read_body(&parts, body, 1, "a JSON body").await?;
        let not_json = |why| ApiError::bad_request(format!("the body is not a JSON object: {why}"));
        let text = runtime::decode_text(&bytes).map_err(|error| not_json(error.to_string()))?;
        let mut fields: Map<String, Value> = match text.trim() {
            "" => Map::new(),
            text => serde_json::from_str(text).map_err(|error| not_json(error.to_string()))?,
        };
        if let Some(bot) =
            read::<Option<String>, _>(fields.remove("bot").unwrap_or_default(), "bot")?
        {
            named = named.and(bot)?.check_existence(&mut parts, server).await?;
        }
        fields.values_mut().for_each(make_integers);
        Ok(Self(named.0, read(Value::Object(fields), "body")?))
    }
}

/// To JSON Schema, `1500.0` is an integer.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        _ => {
            let float = value.as_f64().filter(|_| value.is_f64());
            if let Some(whole) = float.filter(|it| it.fract() == 0.0 && it.abs() < i64::MAX as f64)
            {
                *value = (whole as i64).into();
            }
        }
    }
}

/// Refuses a body that says it is too large before reading any of it, and one that stalls.
pub(crate) async fn read_body(
    parts: &Parts,
    body: Body,
    max_mib: usize,
    what: &str,
) -> Result<Bytes, ApiError> {
    let too_large = || ApiError::too_large(format!("{what} may have at most {max_mib} MiB"));
    let length =
        parts.headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    if length.is_some_and(|length: usize| length > max_mib * MIB) {
        return Err(too_large());
    }
    let stalled = |_| {
        ApiError(StatusCode::REQUEST_TIMEOUT, format!("no more of {what} came for {PATIENCE:?}"))
    };
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = timeout(PATIENCE, chunks.next()).await.map_err(stalled)? {
        let chunk =
            chunk.map_err(|why| ApiError::bad_request(format!("{what} broke off: {why}")))?;
        if bytes.len() + chunk.len() > max_mib * MIB {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes.into())
}

fn query(parts: &Parts) -> impl Iterator<Item = (String, String)> {
    let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    pairs.into_owned().filter(|(_, value)| !value.is_empty())
}

fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
    what: &str,
) -> Result<T, ApiError> {
    serde_path_to_error::deserialize(from)
        .map_err(|error| ApiError::bad_request(format!("bad {what}: {error}")))
}

/// For a route that takes no parameters, or no fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// A switch in a query.
pub(crate) fn flag<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    match String::deserialize(from)?.to_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        other => Err(de::Error::custom(format!("use true or false, not {other:?}"))),
    }
}

/// Epoch milliseconds, RFC 3339, or a time before now such as `-15m`.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes what `moment` reads")]
pub(crate) enum Moment {
    Epoch(u64),
    Written(String),
}

/// Reads a [`Moment`].
pub(crate) fn moment(text: &str, now: Time) -> Result<Time, ApiError> {
    let ago = || {
        let span = text.parse::<Span>().ok().filter(|span| !span.is_positive())?;
        let ago: SignedDuration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Some(now.0 + ago.as_millis() as i64)
    };
    // A plus sign in a query arrives as a space.
    let dated = |text: &str| Some(text.parse::<Timestamp>().ok()?.as_millisecond());
    let offset = || text.rsplit_once(' ').and_then(|(time, zone)| dated(&format!("{time}+{zone}")));
    let epoch = text.parse().ok().filter(|ms| *ms >= 0);
    // Arithmetic on a later time could overflow.
    let epoch = epoch.map(|ms: i64| ms.min(Timestamp::MAX.as_millisecond()));
    epoch.or_else(|| dated(text)).or_else(offset).or_else(ago).map(Time).ok_or_else(|| {
        ApiError::bad_request(format!(
            "{text:?} is not a time: use epoch milliseconds, 2027-01-31T09:00:00Z or -15m"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_body_that_stalls_is_given_up_on() {
        let body = Body::from_stream(futures::stream::pending::<std::io::Result<Bytes>>());
        let (parts, body) = Request::new(body).into_parts();
        let refusal = read_body(&parts, body, 1, "it").await.unwrap_err();
        assert_eq!(refusal.0, StatusCode::REQUEST_TIMEOUT);
    }

    #[test]
    fn a_moment_has_three_spellings() {
        let now = Time(86_400_000);
        for (text, expected) in [
            ("1500", Some(1500)),
            ("1970-01-01T00:00:01Z", Some(1000)),
            ("1970-01-01T01:00:01 01:00", Some(1000)),
            ("-15m", Some(85_500_000)),
            ("-1d", Some(0)),
            ("9223372036854775807", Some(253_402_207_200_999)),
            ("15m", None),
            ("-15", None),
            ("1970-01-01T00:00:01", None),
        ] {
            assert_eq!(moment(text, now).ok(), expected.map(Time), "{text}");
        }
    }
}
