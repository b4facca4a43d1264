//! Ends the turn that a crash left open on the timeline.

use brain::{Event, Kind, Report};
use monitoring::EventQuery;
use vocabulary::TurnId;

use super::Bot;
use crate::Error;

/// After a turn opens, only the plans that are dropped meanwhile end before it does.
const LOOK_BACK: u32 = 64;

impl Bot {
    /// Call it before the bot has had a turn of its own.
    pub(crate) async fn end_open_turn(&self) -> Result<(), Error> {
        let types = vec!["turn:*".into()];
        let query = EventQuery {
            bot: self.id.clone(),
            types,
            limit: LOOK_BACK,
            newest: true,
            ..EventQuery::default()
        };
        let mut open = None;
        for recorded in self.shared.journal.events(&query).await? {
            match recorded.event {
                Event { kind: Kind::TurnOpen { .. }, turn_id, .. } => open = turn_id,
                Event { kind: Kind::TurnEnd(_), turn_id, .. } if turn_id == open => open = None,
                _ => {}
            }
        }
        match open {
            Some(turn) => self.note(lost(turn, "the station stopped without warning")).await,
            None => Ok(()),
        }
    }
}

pub(super) fn lost(turn: TurnId, why: &str) -> Event {
    Event { turn_id: Some(turn), ..Kind::TurnEnd(Report::lost(why)).into() }
}
