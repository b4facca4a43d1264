//! Puts speech and events into a brain, and answers with what it decided.

use axum::{Json, extract::State};
use brain::{Brain, Control, Conversation, Judgement, Output, Report, Verdict};
use runtime::{Injection, MAX_UTTERANCE_CHARS, Station};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vocabulary::{BotId, SessionId, Time, TurnId, UtteranceId};

use crate::{
    Server,
    error::{Answer, ApiError},
    extract::{ForBot, Known, Nothing, Params, Ready, flag},
};

/// How far a caller's clock may be ahead of the station's.
const CLOCK_SLACK_MS: u32 = 5000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Wait {
    /// Answer when the turn has settled, with its report.
    #[serde(default, deserialize_with = "flag")]
    wait: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Words {
    #[schema(min_length = 1, max_length = 8000)]
    pub text: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Thought {
    #[schema(max_length = 8000)]
    text: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Transcript {
    #[schema(max_length = 8000)]
    text: String,
    /// By default 1,500 ms before `endedAt`, or the last change of mode if that is later.
    started_at: Option<Time>,
    /// By default, now.
    ended_at: Option<Time>,
    conf_tier: Option<Tier>,
    /// An exact confidence from 0 to 1, in place of a tier.
    #[schema(minimum = 0, maximum = 1)]
    confidence: Option<f32>,
}

/// Confidences of 1, 0.3 and 0.1.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Good,
    Shaky,
    Garbage,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct RawEvent {
    event: EventName,
    /// For `utterance`.
    ended_at: Option<Time>,
    /// For `utterance`.
    #[schema(max_length = 8000)]
    text: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
enum EventName {
    Tap,
    Palm,
    Vad,
    Utterance,
    FaceArrival,
    FaceLeft,
    TtsStart,
    TtsEnd,
    Connected,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Hold {
    hold: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Rerun {
    turn_id: TurnId,
    /// Not needed, since a turn's id is unique.
    #[serde(rename = "sessionId")]
    _session_id: Option<SessionId>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Injected {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    utterance_id: Option<UtteranceId>,
    #[serde(flatten)]
    #[schema(value_type = Judged)]
    judgement: Option<Judgement>,
    /// What became of queued speech, with `wait`.
    #[serde(skip_serializing_if = "Option::is_none")]
    final_verdict: Option<Verdict>,
    turn_id: Option<TurnId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<Report>,
    #[serde(flatten)]
    receipt: Receipt,
}

/// The verdict and its grounds, if what was injected is speech.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes a `Judgement` that may be absent")]
struct Judged {
    verdict: Option<Verdict>,
    why: Option<String>,
    gate: Option<String>,
    value: Option<f64>,
    threshold: Option<f64>,
}

/// What every injection's answer says.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Receipt {
    bot: BotId,
    /// Whether this call created the bot.
    created: bool,
    session_id: Option<SessionId>,
    conversation: Conversation,
    output: Output,
    /// The stages that it went through: `perception`, `ring` and `brain`.
    reached: Vec<&'static str>,
    /// Whether it is in the journal.
    recorded: bool,
}

impl Receipt {
    pub async fn new(
        bot: &runtime::Bot,
        created: bool,
        reached: &[&'static str],
    ) -> Result<Self, ApiError> {
        let conversation = bot.read(Brain::conversation).await?;
        Ok(Self {
            bot: bot.id().clone(),
            created,
            session_id: conversation.session_id.clone(),
            output: conversation.output,
            conversation,
            reached: reached.into(),
            recorded: bot.recorded().await?,
        })
    }
}

/// Addressed speech. It ends quiet mode, interrupts any reply, and runs a real turn.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/say", params(("bot" = BotId, Path), Wait),
    request_body = Words, responses((status = 200, body = Injected)),
    operation_id = "say")]
pub(super) async fn say(
    Ready(station): Ready,
    Params(Wait { wait }): Params<Wait>,
    ForBot(bot, Words { text }): ForBot<Words>,
) -> Answer<Injected> {
    inject(&station, bot, Injection::Say(spoken(text)?), wait).await
}

/// A final transcript with no tap, judged exactly as a microphone's is.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/hear", params(("bot" = BotId, Path), Wait),
    request_body = Transcript, responses((status = 200, body = Injected)),
    operation_id = "hear")]
pub(super) async fn hear(
    Ready(station): Ready,
    Params(Wait { wait }): Params<Wait>,
    ForBot(bot, transcript): ForBot<Transcript>,
) -> Answer<Injected> {
    inject(&station, bot, transcript.checked(station.clock().now())?, wait).await
}

/// A raw event, as a device would report it.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/event", params(("bot" = BotId, Path), Wait),
    request_body = RawEvent, responses((status = 200, body = Injected)),
    operation_id = "event")]
pub(super) async fn event(
    Ready(station): Ready,
    Params(Wait { wait }): Params<Wait>,
    ForBot(bot, RawEvent { event, ended_at, text }): ForBot<RawEvent>,
) -> Answer<Injected> {
    let text = bounded(text.unwrap_or_default())?;
    let control = match event {
        EventName::Utterance => {
            let transcript = Transcript { text, ended_at, ..Transcript::default() };
            return inject(&station, bot, transcript.checked(station.clock().now())?, wait).await;
        }
        EventName::Connected => return inject(&station, bot, Injection::Connected, wait).await,
        EventName::Tap => Control::Tap,
        EventName::Palm => Control::Palm,
        EventName::Vad => Control::Sound,
        EventName::FaceArrival => Control::FaceArrived,
        EventName::FaceLeft => Control::FaceLeft,
        EventName::TtsStart => Control::PlaybackStarted,
        EventName::TtsEnd => Control::PlaybackEnded,
    };
    inject(&station, bot, Injection::Control(control), wait).await
}

/// Pauses or resumes playback.
#[utoipa::path(post, path = "/api/brain/{bot}/debug/tts-hold", params(("bot" = BotId, Path)),
    request_body = Hold, responses((status = 200, body = Injected)),
    operation_id = "hold")]
pub(super) async fn hold(
    Ready(station): Ready,
    _: Params<Nothing>,
    ForBot(bot, Hold { hold }): ForBot<Hold>,
) -> Answer<Injected> {
    inject(&station, bot, Injection::Control(Control::Hold { on: hold }), false).await
}

/// A self-started turn. It waits until the bot is idle, and always yields to a person.
#[utoipa::path(post, path = "/api/brain/{bot}/think", params(("bot" = BotId, Path), Wait),
    request_body = Thought, responses((status = 200, body = Injected)),
    operation_id = "think")]
pub(super) async fn think(
    Ready(station): Ready,
    Params(Wait { wait }): Params<Wait>,
    ForBot(bot, Thought { text }): ForBot<Thought>,
) -> Answer<Injected> {
    let text = text.map(bounded).transpose()?.filter(|text| !text.trim().is_empty());
    inject(&station, bot, Injection::Control(Control::Think { text }), wait).await
}

/// Says exactly this, with no model, and keeps it in history. 409 in quiet mode.
#[utoipa::path(post, path = "/api/brain/{bot}/speak", params(("bot" = BotId, Path), Wait),
    request_body = Words, responses((status = 200, body = Injected)),
    operation_id = "speak")]
pub(super) async fn speak(
    State(server): State<Server>,
    Ready(station): Ready,
    Params(Wait { wait }): Params<Wait>,
    ForBot(bot, Words { text }): ForBot<Words>,
) -> Answer<Injected> {
    crate::xiaozhi::check_awake(&server, bot.as_ref()).await?;
    inject(&station, bot, Injection::Control(Control::Speak { text: spoken(text)? }), wait).await
}

/// Plays a recorded turn through the live voice, face and body, with no model. Other tools give
/// their recorded results, and history is left alone.
#[utoipa::path(post, path = "/api/brain/{bot}/replay", params(("bot" = BotId, Path), Wait),
    request_body = Rerun, responses((status = 200, body = Injected)),
    operation_id = "replay_turn")]
pub(super) async fn replay_turn(
    Ready(station): Ready,
    Known(bot): Known,
    Params(Wait { wait }): Params<Wait>,
    ForBot(_, Rerun { turn_id, .. }): ForBot<Rerun>,
) -> Answer<Injected> {
    let replay = Control::Replay(bot.recital(turn_id.as_str()).await?);
    inject(&station, Some(bot.id().clone()), Injection::Control(replay), wait).await
}

/// Ends the session, so that the next turn starts with no history.
#[utoipa::path(post, path = "/api/brain/{bot}/session/end", params(("bot" = BotId, Path)),
    responses((status = 200, body = Injected)),
    operation_id = "end_session")]
pub(super) async fn end_session(
    Ready(station): Ready,
    _: Known,
    _: Params<Nothing>,
    ForBot(bot, Nothing {}): ForBot<Nothing>,
) -> Answer<Injected> {
    inject(&station, bot, Injection::Control(Control::EndSession), false).await
}

async fn inject(
    station: &Station,
    bot: Option<BotId>,
    injection: Injection,
    wait: bool,
) -> Answer<Injected> {
    let (bot, created) = station.bot_or_new(&bot.unwrap_or_default())?;
    let mut outcome = bot.inject(injection, wait).await?;
    let receipt = Receipt::new(&bot, created, &["brain"]).await?;
    let (turn_id, turn) = outcome.planned.map(|planned| (planned.id, planned.report)).unzip();
    let turn = turn.flatten();
    let (utterance_id, judgement, final_verdict) = (None, None, None);
    let bare =
        Injected { ok: true, utterance_id, judgement, final_verdict, turn_id, turn, receipt };
    Ok(Json(match outcome.heard.pop() {
        None => bare,
        Some(heard) => Injected {
            utterance_id: Some(heard.utterance_id),
            judgement: Some(heard.judgement),
            final_verdict: heard.final_verdict,
            turn_id: heard.turn_id,
            turn: heard.turn,
            ..bare
        },
    }))
}

impl Transcript {
    fn checked(self, now: Time) -> Result<Injection, ApiError> {
        let Self { text, started_at, ended_at, conf_tier, confidence } = self;
        let confidence = match (conf_tier, confidence) {
            (None, Some(exact)) if (0.0..=1.0).contains(&exact) => exact,
            (_, Some(_)) => {
                return Err(ApiError::bad_request("give confTier, or a confidence from 0 to 1"));
            }
            (None | Some(Tier::Good), None) => 1.0,
            (Some(Tier::Shaky), None) => 0.3,
            (Some(Tier::Garbage), None) => 0.1,
        };
        let end = ended_at.unwrap_or(now);
        if started_at.max(ended_at).is_some_and(|at| at > now.after(CLOCK_SLACK_MS)) {
            let why =
                format!("the speech is in the future: it is now {} (epoch milliseconds)", now.0);
            return Err(ApiError::bad_request(why));
        } else if started_at.is_some_and(|start| start > end) && ended_at.is_some() {
            return Err(ApiError::bad_request("startedAt must not be after endedAt"));
        }
        let (started_at, ended_at) = (started_at.min(Some(now)), ended_at.min(Some(now)));
        Ok(Injection::Hear { text: bounded(text)?, confidence, started_at, ended_at })
    }
}

pub(super) fn spoken(text: String) -> Result<String, ApiError> {
    match text.trim() {
        "" => Err(ApiError::bad_request("text is empty: give the words to say")),
        _ => bounded(text),
    }
}

fn bounded(text: String) -> Result<String, ApiError> {
    match text.chars().count() {
        0..=MAX_UTTERANCE_CHARS => Ok(text),
        count => Err(ApiError::bad_request(format!(
            "text has {count} characters: the most is {MAX_UTTERANCE_CHARS}"
        ))),
    }
}
