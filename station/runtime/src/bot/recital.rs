//! Playing a recorded turn again.

use brain::Recital;

use super::Bot;
use crate::Error;

/// These are the turn's own face and gestures. Any other tool might act on the world.
const ACTED_AGAIN: [&str; 3] = ["move", "gesture", "set_face"];

impl Bot {
    pub async fn recital(&self, turn: &str) -> Result<Recital, Error> {
        let recorded = self.shared.journal.responses(&self.id, turn).await?;
        let (report, mut steps) = recorded.ok_or_else(|| {
            let turn: String = turn.chars().take(80).collect();
            Error::Missing(format!(
                "{} has no ended turn {turn:?}: take turnId from a turn:end event",
                self.id
            ))
        })?;
        if report.reply.is_empty() && report.tools.is_empty() {
            return Err(Error::Refused(format!("{turn} said and did nothing: {}", report.why)));
        } else if steps.is_empty() {
            steps.push((report.reply, Vec::new()));
        }
        // An interruption leaves calls that were never made.
        let mut left = report.tools.len();
        for (_, calls) in &mut steps {
            calls.truncate(left);
            left -= calls.len();
        }
        let results = report.tools.into_iter();
        let results =
            results.map(|tool| (!ACTED_AGAIN.contains(&&*tool.name)).then_some(tool.result));
        Ok(Recital { steps: steps.into(), results: results.collect() })
    }
}
