use vocabulary::{setting::Kind, settings};

use crate::language::words;

const SHARE: Kind = Kind::Number(0.0, 1.0);
const WAIT: Kind = Kind::Whole(0, 600_000);

settings! {
    /// The settings that the brain reads. They reach it as an input, so a replay can change them.
    pub struct Rules {
        /// The name that wakes the bot, matched by sound.
        "WAKE_NAME" wake_name: String = "orbit".into(), Kind::Text(check_name);
        /// The model's system prompt. {name} stands for WAKE_NAME.
        "PERSONA" persona: String =
            "You are {name}, a friendly robot. Answer in one to three short spoken sentences.".into(),
            Kind::ANY_TEXT;
        /// Open microphone: all speech is addressed, with no wake or tap.
        "CONV_ALWAYS_ADDRESSED" always_addressed: bool = false, Kind::Switch;
        /// How long a tap or a wake opens the window for.
        "CONV_LISTEN_MS" listen_ms: u32 = 8000, WAIT;
        /// How long the window stays open after a reply has been played.
        "CONV_FOLLOWUP_MS" followup_ms: u32 = 8000, WAIT;
        /// Speech that began this long before a tap or palm is still addressed.
        "CONV_GRACE_MS" grace_ms: u32 = 2500, WAIT;
        /// Follow-up turns in a row before a wake or tap is needed again. An open microphone
        /// ignores it.
        "CONV_MAX_CHAIN" max_chain: u32 = 8, Kind::Whole(0, 1000);
        /// A face arriving opens a 5 s window.
        "CONV_FACE_ARRIVAL" face_arrival: bool = false, Kind::Switch;
        /// Queued speech is dropped as stale this long after it ended.
        "CONV_STALE_MS" stale_ms: u32 = 20_000, WAIT;
        /// A turn fails when the model, a tool or the voice keeps it silent for this long.
        "CONV_THINK_TIMEOUT_MS" think_timeout_ms: u32 = 20_000, Kind::Whole(100, 600_000);
        /// The most past turns that the model is shown.
        "CONV_HISTORY_TURNS" history_turns: u32 = 24, Kind::Whole(0, 500);
        /// A session ends after this many minutes with no turn. 0 keeps it until it is ended.
        "CONV_SESSION_MINUTES" session_minutes: u32 = 0, Kind::Whole(0, 43_200);
        /// Kill switch: lower the voice when someone speaks over it, and give way to their words.
        "brainBargeHold" barge_hold: bool = true, Kind::Switch;
        /// Kill switch: "stop" and "wait" end a reply.
        "brainVoiceStop" voice_stop: bool = true, Kind::Switch;
        /// Kill switch: speech during thinking joins the question instead of queueing.
        "brainThinkingMerge" thinking_merge: bool = true, Kind::Switch;
        /// This much speech over a reply silences it, even before any words are known.
        "BARGE_SUSTAIN_MS" barge_sustain_ms: u32 = 700, WAIT;
        /// A lowered voice comes back after this long if nothing shows what the sound was.
        "BARGE_DUCK_RELEASE_MS" duck_release_ms: u32 = 1500, WAIT;
        /// The confidence that one or two words need to interrupt a reply. Noises and hums are
        /// often transcribed as a word.
        "BARGE_MIN_CONFIDENCE" barge_min_confidence: f64 = 0.7, SHARE;
        /// Transcripts below this confidence are recorded as dropped, and never become turns.
        "STT_MIN_CONFIDENCE" min_confidence: f64 = 0.5, SHARE;
        /// Transcripts below this confidence are dropped as garbage.
        "STT_GARBAGE_CONFIDENCE" garbage_confidence: f64 = 0.15, SHARE;
        /// The lenient confidence that "stop" and "wait" need.
        "STT_STOP_CONFIDENCE" stop_confidence: f64 = 0.1, SHARE;
        /// A short sound that scores this as "stop" counts as one, whatever its transcript.
        "STT_STOP_SCORE" stop_score: f64 = 0.01, SHARE;
        /// Speech is the bot's own echo when this share of its words lines up with the reply.
        "STT_ECHO_MATCH_PCT" echo_match_pct: u32 = 60, Kind::Whole(1, 100);
        /// The voiced share that an utterance needs while the bot speaks. 0 turns the gate off.
        "STT_MIN_VOICED_PCT" min_voiced_pct: u32 = 35, Kind::Whole(0, 100);
        /// The voiced share that an utterance needs otherwise. 0 turns the gate off.
        "STT_MIN_VOICED_PCT_IDLE" min_voiced_pct_idle: u32 = 10, Kind::Whole(0, 100);
        /// The least voiced time worth transcribing.
        "STT_MIN_UTTERANCE_MS" min_utterance_ms: u32 = 90, Kind::Whole(0, 10_000);
        /// The silence waited for when speech sounds finished.
        "STT_HOLD_MS" hold_ms: u32 = 400, Kind::Whole(0, 10_000);
        /// A pause is transcribed once more, with the quiet end of its last word, if the first
        /// transcript took less than this. 0 spares the recogniser that, and mishears more.
        "STT_RECHECK_MS" recheck_ms: u32 = 250, Kind::Whole(0, 10_000);
        /// The longest silence waited for, when speech sounds unfinished.
        "STT_ENDPOINT_MS" endpoint_ms: u32 = 1300, Kind::Whole(100, 10_000);
    }
}

impl Rules {
    /// The system prompt.
    pub fn system(&self) -> String {
        let mut letters = self.wake_name.trim().chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        self.persona.replace("{name}", &first.chain(letters).collect::<String>())
    }
}

fn check_name(name: &str) -> Result<(), String> {
    match name.split([' ', '-']).filter(|part| !words(part).is_empty()).count() {
        1..=3 if name.len() <= 64 => Ok(()),
        _ => Err("a name of one to three words".into()),
    }
}
