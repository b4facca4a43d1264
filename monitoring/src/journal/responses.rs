//! What a turn's model wrote, read back from the brain's inputs.

use brain::{Input, Kind, Report};
use vocabulary::{BotId, ChatEvent, RequestId, ToolCall};

use crate::{Journal, JournalError, events::parse_event};

/// One step's text, with its cues, and the calls that followed it.
type Response = (String, Vec<ToolCall>);

impl Journal {
    /// An ended turn's report and its model's steps. A turn with no model, or whose inputs were
    /// erased, has no steps.
    pub async fn responses(
        &self,
        bot: &BotId,
        turn: &str,
    ) -> Result<Option<(Report, Vec<Response>)>, JournalError> {
        let mut db = self.readers.begin().await?;
        let marks = sqlx::query_as(
            "SELECT segment, body, input FROM events LEFT JOIN steps USING (segment, step)
             WHERE bot = ? AND type IN ('llm:first-token', 'turn:end')
                 AND iif(json_valid(body), body ->> 'turnId') = ? ORDER BY seq",
        );
        let marks: Vec<(i64, String, Option<String>)> =
            marks.bind(bot.as_str()).bind(turn).fetch_all(&mut *db).await?;
        let (mut report, mut steps) = (None, Vec::<(RequestId, Response)>::new());
        for (_, event, input) in &marks {
            let input = input.as_deref().map(serde_json::from_str).transpose()?;
            match (parse_event(event).kind, input) {
                (Kind::FirstToken { step }, Some(Input::Model { request, .. })) => {
                    // A retry or a merge begins a step again.
                    steps.truncate(step.saturating_sub(1) as usize);
                    steps.push((request, Response::default()));
                }
                (Kind::TurnEnd(ended), _) => report = Some(ended),
                _ => {}
            }
        }
        let (Some(report), Some((first, ..)), Some((last, ..))) =
            (report, marks.first(), marks.last())
        else {
            return Ok(None);
        };
        let inputs = sqlx::query_scalar(
            "SELECT input FROM segments JOIN steps ON segment = id
             WHERE bot = ? AND id BETWEEN ? AND ? ORDER BY segment, step",
        );
        let inputs: Vec<String> =
            inputs.bind(bot.as_str()).bind(first).bind(last).fetch_all(&mut *db).await?;
        for input in inputs {
            if let Input::Model { request, event } = serde_json::from_str(&input)?
                && let Some((_, (text, calls))) = steps.iter_mut().find(|(id, _)| *id == request)
            {
                match event {
                    ChatEvent::Text(more) => *text += &more,
                    ChatEvent::Done { calls: made, .. } => *calls = made,
                    ChatEvent::Failed { .. } => {}
                }
            }
        }
        Ok(Some((report, steps.into_iter().map(|(_, response)| response).collect())))
    }
}
