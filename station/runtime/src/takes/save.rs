//! Makes a take out of a capture, or out of the recent past.

use brain::{Kind, Origin, Utterance};
use monitoring::{EventQuery, Recorded};
use perception::audio::decode;
use vocabulary::{Recognition, Span, Time, millis_of, samples_in};

use super::{AudioRun, LONGEST_MS, Line, Take, TakeName, Takes, take::FORMAT};
use crate::{
    Bot, Error, Station,
    bot::{Sound, Tape},
    files::blocking,
};

const USUAL_MS: u32 = 30_000;
/// Each file was heard by itself. With less silence before it, it would continue the last speech.
const FILES_APART_MS: u32 = 1500;
/// Speech that is going on when a capture stops is judged within this long.
const JUDGED_MS: u32 = 5000;

/// A tape's runs on one track. Those that overlap in time are put one after the other.
struct Track {
    audio: Vec<f32>,
    start: Time,
    /// When each run came, its time, and where it begins on the track.
    runs: Vec<(Time, Span, u32)>,
}

impl Station {
    pub fn takes(&self) -> Takes {
        self.shared.takes()
    }

    /// Saves the last `window_ms`. Without it, the bot's capture, or else the last half minute.
    pub async fn save_take(
        &self,
        bot: &Bot,
        name: TakeName,
        window_ms: Option<u32>,
    ) -> Result<Take, Error> {
        if window_ms.is_some_and(|ms| !(1..=LONGEST_MS).contains(&ms)) {
            return Err(Error::Invalid(format!("windowMs must be from 1 to {LONGEST_MS}")));
        }
        let _no_erasure = self.shared.erasures.exclusive.lock().await;
        let capture = bot.captured().await?.filter(|_| window_ms.is_none());
        let (captured, now) = (capture.is_some(), self.clock().now());
        let (mut tape, mut span) = match capture {
            Some(capture) => capture,
            None => (
                bot.recent_tape().await?,
                Span { start: now.before(window_ms.unwrap_or(USUAL_MS)), end: now },
            ),
        };
        let transcripts = self.transcripts(bot, span).await?;
        if captured {
            // A file is dated to end when it came, which may be just after the capture began.
            span.start = tape.runs.iter().map(|run| run.span().start).fold(span.start, Time::min);
        } else {
            self.add_older_clips(bot, &mut tape, &transcripts).await?;
            tape.drop_before(span.start);
        }
        let track = Track::new(&tape, span);
        let mut pictures = Vec::from(tape.pictures);
        pictures.retain(|picture| picture.taken_at >= span.start);
        let snapshots = self.memory().snapshots(bot.id().clone(), span).await?;
        if track.runs.is_empty() && pictures.is_empty() && snapshots.is_empty() {
            let what = if captured { "during the capture" } else { "in that time" };
            return Err(Error::Refused(format!(
                "{} heard and saw nothing {what}: typed text makes no take",
                bot.id()
            )));
        }

        let rules = self.settings().of_bot(bot.id()).rules;
        let lines = transcripts.into_iter().filter(|(_, heard)| heard.span.touches(&[span]));
        let lines = lines.map(|(at, heard)| (track.place(at, heard.span.start), heard));
        let mut heard =
            Vec::from_iter(lines.map(|(start_ms, heard)| Line::new(heard, start_ms, &rules)));
        heard.sort_by_key(|line| line.phrase.start_ms);
        let changed = self.settings().entries(Some(bot.id())).into_iter();
        let changed = changed.filter(|it| {
            it.key.starts_with("STT_") && it.kind != "secret" && it.value != it.default
        });
        let to_audio_run = |&(_, span, start_ms): &(Time, Span, u32)| AudioRun {
            started_at: span.start,
            ended_at: span.end,
            start_ms,
        };
        let take = Take {
            format: FORMAT,
            bot: bot.id().clone(),
            captured,
            started_at: span.start,
            ended_at: span.end,
            duration_ms: millis_of(track.audio.len()),
            settings: changed.map(|entry| (entry.key.to_string(), entry.value)).collect(),
            heard,
            truth: None,
            snapshots,
            frames: pictures.iter().map(|it| track.place(it.taken_at, it.taken_at)).collect(),
            runs: Some(track.runs.iter().map(to_audio_run).collect()),
        };
        let (takes, frames) =
            (self.takes(), Vec::from_iter(pictures.into_iter().map(|it| it.jpeg)));
        blocking(move || takes.add(&name, &take, &track.audio, &frames).map(|()| take)).await
    }

    /// The utterances from audio that came in during the span, each with when it was judged.
    async fn transcripts(&self, bot: &Bot, span: Span) -> Result<Vec<(Time, Utterance)>, Error> {
        bot.recorded().await?;
        let query = EventQuery {
            bot: bot.id().clone(),
            from: Some(span.start),
            to: Some(span.end.after(JUDGED_MS)),
            types: vec!["stt:final".into()],
            limit: u32::MAX,
            ..EventQuery::default()
        };
        let read = |Recorded { at, event, .. }: Recorded| {
            let Kind::Transcript {
                started_at: start,
                ended_at: end,
                confidence,
                voiced_ms,
                stop_score,
            } = event.kind
            else {
                return None;
            };
            let heard = Recognition { text: event.text?, confidence, finished: 1.0, stop_score };
            let (id, origin) = (event.utterance_id?, Origin::default());
            // A file that came afterwards is dated back into the span.
            let inside = voiced_ms.is_some() && (at <= span.end || event.via.is_none());
            inside.then_some((
                at,
                Utterance { id, origin, span: Span { start, end }, voiced_ms, heard },
            ))
        };
        Ok(self.journal().events(&query).await?.into_iter().filter_map(read).collect())
    }

    /// The tape holds half a minute. Of the time before that, only the utterances' clips are left.
    async fn add_older_clips(
        &self,
        bot: &Bot,
        tape: &mut Tape,
        transcripts: &[(Time, Utterance)],
    ) -> Result<(), Error> {
        let first = tape.runs.iter().map(|run| run.span().start).min().unwrap_or(Time(i64::MAX));
        let mut older = Tape::default();
        for (_, Utterance { span, .. }) in
            transcripts.iter().filter(|(_, it)| it.span.start < first)
        {
            let wav = self.journal().clip(bot.id(), span.start).await?;
            if let Some(clip) = blocking(|| decode(wav?).ok()).await {
                older.hear(span.start.after(millis_of(clip.len())), &clip, Sound::File, LONGEST_MS);
            }
        }
        if let Some(last) = older.runs.back() {
            tape.drop_before(last.span().end);
        }
        older.runs.append(&mut tape.runs);
        tape.runs = older.runs;
        Ok(())
    }
}

impl Track {
    fn new(tape: &Tape, span: Span) -> Self {
        let (mut audio, mut runs) = (Vec::new(), Vec::new());
        for run in &tape.runs {
            if run.sound == Sound::File && !audio.is_empty() {
                audio.resize(audio.len() + samples_in(FILES_APART_MS), 0.0);
            }
            audio.resize(audio.len().max(samples_in(run.span().start.since(span.start))), 0.0);
            runs.push((run.came_at, run.span(), millis_of(audio.len())));
            audio.extend(run.samples());
        }
        audio.resize(audio.len().max(samples_in(span.millis().max(1))), 0.0);
        Self { audio, start: span.start, runs }
    }

    /// Where on the track a moment is, given when it was reported.
    fn place(&self, reported_at: Time, moment: Time) -> u32 {
        let has = |(came_at, span, _): &&(Time, Span, u32)| {
            *came_at <= reported_at && span.contains(moment)
        };
        match self.runs.iter().rfind(has) {
            Some((_, span, begins_ms)) => begins_ms + moment.since(span.start),
            None => moment.since(self.start),
        }
    }
}
