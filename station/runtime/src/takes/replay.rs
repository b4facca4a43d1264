//! Runs a take through today's perception, and through a model.

use brain::Origin;
use memory::{Background, Digest, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use vocabulary::{Attachment, ChatRequest, Message, Quote, QuoteKind, Span, Time, millis_of};

use super::{Line, Row, Take, TakeName, compare::rows};
use crate::{
    Error, Station, errand::whole_reply, files::blocking, settings::BotSettings, word_error,
};

/// Spread evenly, with the last among them.
const FRAMES_SHOWN: usize = 4;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = TakeTrial)]
pub struct Trial {
    pub name: TakeName,
    /// For B, on top of the bot's. Nothing is saved.
    #[serde(default)]
    pub settings: Map<String, Value>,
    /// Each side's model is asked this, with the take's snapshots and frames. Without it, no
    /// chat model is called.
    #[schema(min_length = 1, max_length = 8000)]
    pub question: Option<String>,
}

/// A is what was heard at the time, and B is what is heard now.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = TakeComparison)]
pub struct Comparison {
    pub a: Side,
    pub b: Side,
    pub rows: Vec<Row>,
    /// How many of the rows differ.
    pub differences: usize,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = TakeSide)]
pub struct Side {
    pub heard: Vec<Line>,
    /// Against the corrected transcript, if there is one. Dropped lines count as unheard.
    pub word_error_pct: Option<f64>,
    /// The sentences that the summarizer picks from the snapshots.
    pub summary: Vec<String>,
    /// The answer to the question. A's is from the bot's present model and persona.
    pub reply: Option<String>,
}

impl Station {
    pub async fn replay_take(
        &self,
        Trial { name, settings, question }: Trial,
    ) -> Result<Comparison, Error> {
        let (takes, shown) = (self.takes(), if question.is_some() { FRAMES_SHOWN } else { 0 });
        let (take, audio, frames) = blocking(move || {
            let take = takes.load(&name)?;
            let indices = (0..take.frames.len())
                .rev()
                .step_by(take.frames.len().div_ceil(FRAMES_SHOWN).max(1));
            let frames = indices
                .take(shown)
                .rev()
                .map(|index| Ok(Attachment::Jpeg(takes.frame(&name, index)?.into())));
            let frames = frames.collect::<Result<Vec<_>, Error>>()?;
            Ok::<_, Error>((take, takes.audio(&name)?, frames))
        })
        .await?;
        let [present, changed] =
            [self.settings().of_bot(&take.bot), self.settings().trying(&take.bot, settings)?]
                .map(disable_fallbacks);
        let end = Time(millis_of(audio.len()).into());
        let cuts = self.transcriber(&changed).cut(&audio, end, Origin::default()).await?;
        let heard =
            cuts.into_iter().map(|cut| (cut.utterance.span.start.since(Time(0)), cut.utterance));
        let heard =
            heard.map(|(start_ms, utterance)| Line::new(utterance, start_ms, &changed.rules));

        let asked = question.as_deref().map(|question| (question, &frames[..]));
        let a = self.side(&take, take.heard.clone(), &present, asked).await?;
        let b = self.side(&take, heard.collect(), &changed, asked).await?;
        let rows = rows(&a.heard, &b.heard);
        Ok(Comparison {
            differences: rows.iter().filter(|row| row.change.is_some()).count(),
            a,
            b,
            rows,
        })
    }

    async fn side(
        &self,
        take: &Take,
        heard: Vec<Line>,
        settings: &BotSettings,
        asked: Option<(&str, &[Attachment])>,
    ) -> Result<Side, Error> {
        let kept = Vec::from_iter(
            heard.iter().filter(|line| line.dropped.is_none()).map(|line| &line.phrase),
        );
        let word_error_pct = take.truth.as_ref().map(|truth| {
            let truth = Vec::from_iter(truth.iter().map(|phrase| phrase.text.as_str())).join(" ");
            let heard = Vec::from_iter(kept.iter().map(|phrase| phrase.text.as_str())).join(" ");
            let (wrong, all) = word_error::errors(&truth, &heard);
            (1000.0 * wrong as f64 / all.max(1) as f64).round() / 10.0
        });
        let speech = kept.iter().map(|phrase| {
            let [start, end] = [phrase.start_ms, phrase.end_ms].map(|ms| take.started_at.after(ms));
            Snapshot::from(Quote::new(QuoteKind::Speech, &phrase.text, Span { start, end }))
        });
        // Speech from the audio is this side's own. Injected speech has no length, and no audio.
        let others = take
            .snapshots
            .iter()
            .filter(|it| it.quote.kind != QuoteKind::Speech || it.quote.span().millis() == 0);
        let mut snapshots = Vec::from_iter(speech.chain(others.cloned()));
        snapshots.sort_by_key(|snapshot| snapshot.quote.started_at);
        let summary = Digest::extract(&snapshots).lines.into_iter().map(|line| line.text).collect();

        let mut reply = None;
        if let Some((question, frames)) = asked {
            let newest_first = snapshots.into_iter().rev().map(|snapshot| snapshot.quote);
            let quotes = Background::fitting(
                newest_first,
                take.ended_at,
                settings.noticing.grounding_tokens,
            );
            let request = ChatRequest {
                system: settings.rules.system(),
                messages: vec![Message::User { text: question.into() }],
                note: Some(Background::note(&quotes, take.ended_at)),
                attachments: frames.into(),
                ..ChatRequest::default()
            };
            reply =
                Some(whole_reply(&*self.model(settings), request).await.map_err(Error::Remote)?);
        }
        Ok(Side { heard, word_error_pct, summary, reply })
    }
}

/// A fallback's result would be reported as that of the engine under test.
fn disable_fallbacks(mut settings: BotSettings) -> BotSettings {
    settings.stt.fallback = false;
    settings.llm.fallback_url.clear();
    settings.llm.fallback_model.clear();
    settings
}
