use brain::{Brain, Effect, Input};
use serde::{Deserialize, Serialize};
use vocabulary::{BotId, Time};

use crate::{Journal, JournalError, events::parse_event, prompt::Stored, recorder::FORMAT};

/// A brain as it was, and everything that then happened to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub brain: Brain,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub at: Time,
    pub input: Input,
    /// Events come last.
    pub effects: Vec<Effect>,
}

/// The first step that a replay decided differently.
#[derive(Clone, Debug)]
pub struct Difference {
    pub recorded: Step,
    pub replayed: Vec<Effect>,
}

impl Segment {
    /// Runs the inputs through today's rules. Returns the brain as they leave it.
    pub fn replay(self) -> Result<Brain, Box<Difference>> {
        let Self { mut brain, steps } = self;
        for recorded in steps {
            let replayed = decide(&mut brain, recorded.at, recorded.input.clone());
            if replayed != recorded.effects {
                return Err(Box::new(Difference { recorded, replayed }));
            }
        }
        Ok(brain)
    }
}

/// The effects of an input, in the order of a [`Step`]'s.
pub(crate) fn decide(brain: &mut Brain, at: Time, input: Input) -> Vec<Effect> {
    let mut effects = brain.handle(at, input);
    effects.sort_by_key(|effect| matches!(effect, Effect::Event(_)));
    effects
}

impl Journal {
    /// All of a bot's segments that were not erased, oldest first.
    pub async fn segments(&self, bot: &BotId) -> Result<Vec<Segment>, JournalError> {
        // One transaction, so that a step and its events are both seen or both not.
        let mut db = self.readers.begin().await?;
        let heads: Vec<(i64, u32, String)> =
            sqlx::query_as("SELECT id, format, snapshot FROM segments WHERE bot = ? AND snapshot != '' ORDER BY id")
                .bind(bot.as_str())
                .fetch_all(&mut *db)
                .await?;
        let mut segments = Vec::new();
        for (id, format, snapshot) in heads {
            if format != FORMAT {
                return Err(JournalError::Format(format));
            }
            let brain = serde_json::from_str(&snapshot)?;
            segments.push(Segment { brain, steps: steps(&mut db, id).await? });
        }
        Ok(segments)
    }
}

pub(crate) async fn parts(
    db: &mut sqlx::SqliteConnection,
    segment: i64,
) -> sqlx::Result<Vec<String>> {
    let query = sqlx::query_scalar("SELECT body FROM parts WHERE segment = ? ORDER BY part");
    query.bind(segment).fetch_all(db).await
}

pub(crate) async fn steps(
    db: &mut sqlx::SqliteConnection,
    segment: i64,
) -> Result<Vec<Step>, JournalError> {
    let parts = parts(db, segment).await?;
    let query =
        sqlx::query_as("SELECT at, input, effects FROM steps WHERE segment = ? ORDER BY step");
    let rows: Vec<(i64, String, String)> = query.bind(segment).fetch_all(&mut *db).await?;
    let query = sqlx::query_as("SELECT step, body FROM events WHERE segment = ? ORDER BY seq");
    let events: Vec<(u32, String)> = query.bind(segment).fetch_all(&mut *db).await?;

    let mut steps = Vec::new();
    for (at, input, effects) in rows {
        let stored: Vec<Stored> = serde_json::from_str(&effects)?;
        let effects = stored.into_iter().map(|effect| effect.restore(&parts));
        let effects = effects.collect::<Result<_, _>>()?;
        steps.push(Step { at: Time(at), input: serde_json::from_str(&input)?, effects });
    }
    for (step, body) in events {
        if let Some(step) = steps.get_mut(step as usize) {
            step.effects.push(Effect::Event(parse_event(&body)));
        }
    }
    Ok(steps)
}
