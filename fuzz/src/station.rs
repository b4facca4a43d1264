use std::sync::Arc;

use engines::{EngineError, Priority, Recognizer, Speech, Voice};
use futures::future::BoxFuture;
use lab::{Rig, Scripted};
use perception::Detector;
use runtime::{Bot, Station};
use vocabulary::{BotId, Recognition};

/// Runs a whole station on virtual time, with no models.
pub fn run<T>(trial: impl AsyncFnOnce(Station, Bot) -> T) -> T {
    let (recognizer, voice) = (Arc::new(Mute), Arc::new(Mute));
    let speech = Speech { detector: Detector::earshot(), recognizer, voice };
    let model = Scripted::new(|_| "Fine, [nod] thank you.".into());
    let trial = async |station: Station| {
        let bot = station.bot(&BotId::default())?;
        Ok(trial(station, bot).await)
    };
    Rig { speech, model, settings: Default::default() }.run(trial).unwrap()
}

struct Mute;

type Later<T> = BoxFuture<'static, Result<T, EngineError>>;

impl Voice for Mute {
    fn speak(&self, _: String, _: Priority) -> Later<Vec<f32>> {
        Box::pin(async { Ok(vec![0.0; 800]) })
    }
}

impl Recognizer for Mute {
    fn recognize(&self, _: Vec<f32>, _: String, _: Priority) -> Later<Recognition> {
        Box::pin(async { Ok(Recognition::default()) })
    }
}
