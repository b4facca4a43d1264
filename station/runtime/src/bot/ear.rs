use brain::{Input, Origin};
use perception::Listener;
use vocabulary::{Activity, Time, UtteranceId, millis_of};

use super::{tape::Sound, task::Task};
use crate::settings::BotSettings;

/// A stream that is this late with its next chunk has stopped, and any voice in it with it.
/// Less would cut words at a hiccup in the network.
const STALL_MS: u32 = 300;

/// A bot's microphone, and the recording that may be playing in its place.
#[derive(Default)]
pub(super) struct Ears {
    pub microphone: Option<Ear>,
    pub recording: Option<Ear>,
}

pub(super) struct Ear {
    pub listener: Listener,
    origin: Origin,
    /// When the stream will count as stalled; `None` if it has.
    stalls_at: Option<Time>,
}

impl Ear {
    pub fn new(listener: Listener, origin: Origin, settings: &BotSettings) -> Self {
        let mut ear = Self { listener, origin, stalls_at: None };
        ear.configure(settings);
        ear
    }

    pub fn hear(&mut self, now: Time, samples: &[f32]) -> Vec<Input> {
        self.stalls_at = Some(now.after(millis_of(samples.len()) + STALL_MS));
        let activity = self.listener.hear(now, samples);
        self.inputs(activity)
    }

    pub fn flush(&mut self, now: Time) -> Vec<Input> {
        self.stalls_at = None;
        let activity = self.listener.flush(now);
        self.inputs(activity)
    }

    pub fn is_streaming(&self) -> bool {
        self.stalls_at.is_some()
    }

    fn configure(&mut self, settings: &BotSettings) {
        self.listener.configure(settings.hearing.clone());
        self.listener.set_longest_pause(settings.rules.endpoint_ms);
    }

    fn inputs(&self, activity: Vec<(UtteranceId, Activity)>) -> Vec<Input> {
        let input =
            |(utterance, activity)| Input::Voice { utterance, activity, origin: self.origin };
        activity.into_iter().map(input).collect()
    }
}

impl Task {
    pub fn hear_microphone(&mut self, now: Time, samples: &[f32]) {
        if self.settings.noticing.mute
            || self.ears.recording.as_ref().is_some_and(Ear::is_streaming)
        {
            return;
        }
        self.tapes.hear(now, samples, Sound::Stream);
        let ear = self.ears.microphone.get_or_insert_with(|| {
            let detector = &self.shared.engines.speech.detector;
            let listener = Listener::new(detector, self.settings.hearing.clone());
            Ear::new(listener, Origin::default(), &self.settings)
        });
        for input in ear.hear(now, samples) {
            self.handle(input);
        }
    }
}

impl Ears {
    pub fn configure(&mut self, settings: &BotSettings) {
        self.both().for_each(|ear| ear.configure(settings));
    }

    pub fn deadline(&self) -> Option<Time> {
        self.microphone.iter().chain(&self.recording).filter_map(|ear| ear.stalls_at).min()
    }

    pub fn flush_stalled(&mut self, now: Time) -> Vec<Input> {
        let stalled = self.both().filter(|ear| ear.stalls_at.is_some_and(|at| at <= now));
        stalled.flat_map(|ear| ear.flush(now)).collect()
    }

    pub fn clip(&mut self, id: &UtteranceId) -> Vec<f32> {
        self.both().find_map(|ear| ear.listener.clip(id)).unwrap_or_default()
    }

    pub fn close(&mut self, id: &UtteranceId) -> Vec<f32> {
        self.both().find_map(|ear| ear.listener.close(id)).unwrap_or_default()
    }

    pub fn both(&mut self) -> impl Iterator<Item = &mut Ear> {
        self.microphone.iter_mut().chain(&mut self.recording)
    }
}
