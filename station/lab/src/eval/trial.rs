//! Plays one recording to a fresh station, as a live microphone.

use std::mem;

use brain::{Control, Ending, Event, Kind, Verdict};
use engines::Speech;
use runtime::Injection;
use serde::Serialize;
use serde_json::{Map, Value};
use vocabulary::{BotId, Span, Time, samples_in};

use crate::{Echo, Rig, Room, Scripted, room::FRAME};

/// Long enough for any utterance to be judged once the sound is over, at the default settings.
const SETTLE_MS: u32 = 2500;
const LONGEST_REPLY_MS: u32 = 120_000;
const GREETING: &str = "Hello there, it is good to see you.";
pub(super) const REPLIES: [&str; 4] = [
    "The lighthouse keeper climbed the stairs every evening, lit the great lamp, and watched the \
     fishing boats come home. One night a small green robot washed up on the rocks.",
    "Bread needs only flour, water, salt and time. Mix them in the morning, fold the dough twice \
     before lunch, and bake it in a very hot oven when the sun goes down.",
    "Yes, I can help with that. First check that the battery is charged, then hold the round \
     button until the light turns blue. Would you like me to wait while you try?",
    "Honey bees tell each other where the flowers are by dancing. The angle of the dance shows \
     the direction, and its length shows how far they have to fly.",
];

pub(crate) struct Trials {
    speech: Speech,
    settings: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Utterance {
    pub text: String,
    pub confidence: f32,
    pub stop_score: f32,
    pub verdict: Verdict,
}

/// An utterance, with its times in milliseconds from the start of the recording.
pub(crate) struct Timed {
    pub utterance: Utterance,
    pub span: Span,
    pub judged_at: Time,
}

/// What a sound did to a reply.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OverReply {
    pub ended: bool,
    /// Whether the voice was lowered or silenced for a while.
    pub disturbed: bool,
    pub utterances: Vec<Utterance>,
}

impl Trials {
    pub fn new(speech: Speech, mut settings: Map<String, Value>) -> Self {
        settings.insert("CONV_ALWAYS_ADDRESSED".into(), true.into());
        Self { speech, settings }
    }

    /// What the bot makes of a sound when it is silent and all speech is addressed.
    pub fn open_microphone(&self, sound: &[f32]) -> anyhow::Result<Vec<Timed>> {
        self.rig("").run(async |station| {
            let bot = station.bot(&BotId::default())?;
            let mut room = Room::connect(&bot, None).await?;
            room.pause(1000).await;
            let (start, endpoint_ms) =
                bot.read(|brain, now| (now, brain.rules().endpoint_ms)).await?;
            let offset = |at: Time| Time(at.0 - start.0);
            let silence = vec![0.0; samples_in(endpoint_ms + SETTLE_MS)];
            let mut heard = Vec::new();
            for frame in sound.chunks(FRAME).chain(silence.chunks(FRAME)) {
                room.say(frame).await;
                let judged_at = offset(station.clock().now());
                heard.extend(judged(&mem::take(&mut room.events)).map(|(utterance, span)| {
                    let span = Span { start: offset(span.start), end: offset(span.end) };
                    Timed { utterance, span, judged_at }
                }));
            }
            Ok(heard)
        })
    }

    /// Makes the sound two to three seconds into a reply. `index` varies the moment, the reply,
    /// and whether it is the bot's first.
    pub fn over_reply(
        &self,
        sound: &[f32],
        echo: Option<&Echo>,
        index: usize,
    ) -> anyhow::Result<OverReply> {
        self.rig(REPLIES[index % REPLIES.len()]).run(async |station| {
            let bot = station.bot(&BotId::default())?;
            let mut room = Room::connect(&bot, echo).await?;
            room.pause(1000).await;
            if index % 8 >= 4 {
                bot.inject(Injection::Control(Control::Speak { text: GREETING.into() }), false)
                    .await?;
                room.pause(5000).await;
                room.events.retain(|event| event.turn_id.is_none() || event.via.is_none());
            }
            bot.inject(Injection::Say("Tell me something.".into()), false).await?;
            room.wait_for(LONGEST_REPLY_MS, |event| event.kind == Kind::PlaybackStart).await;
            room.pause(2000 + 140 * (index % 7) as u32).await;
            room.say(sound).await;
            let ending = |event: &Event| match &event.kind {
                Kind::TurnEnd(report) => Some(report.state),
                _ => None,
            };
            let end = room.wait_for(LONGEST_REPLY_MS, |event| ending(event).is_some()).await;
            let ended = end.and_then(ending) != Some(Ending::Done);
            room.pause(SETTLE_MS).await;
            let heard = Vec::from_iter(room.events.iter().filter(|e| e.via.is_none()).cloned());
            let gave_way =
                |event: &Event| matches!(event.kind, Kind::BargeHold | Kind::BargeSilence { .. });
            Ok(OverReply {
                ended,
                disturbed: room.events.iter().any(gave_way),
                utterances: judged(&heard).map(|(utterance, _)| utterance).collect(),
            })
        })
    }

    fn rig(&self, reply: &'static str) -> Rig {
        let model = Scripted::new(|_| reply.into());
        Rig { speech: self.speech.clone(), model, settings: self.settings.clone() }
    }
}

/// Each transcript is directly followed by its verdict.
fn judged(events: &[Event]) -> impl Iterator<Item = (Utterance, Span)> {
    events.windows(2).filter_map(|pair| match (&pair[0].kind, &pair[1].kind) {
        (
            &Kind::Transcript { started_at, ended_at, confidence, stop_score, .. },
            Kind::Verdict(judgement),
        ) => {
            let (text, verdict) = (pair[0].text.clone().unwrap_or_default(), judgement.verdict);
            Some((
                Utterance { text, confidence, stop_score, verdict },
                Span { start: started_at, end: ended_at },
            ))
        }
        _ => None,
    })
}
