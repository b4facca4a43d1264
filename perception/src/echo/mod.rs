//! Keeps the bot from hearing itself.
//!
//! Removing an echo takes work and costs some speech, so it starts only once the voice has been
//! found in the microphone. Frames are held back for the 750 ms that the first search takes.

mod canceller;
mod fourier;
mod probe;
mod reference;
mod residue;

use vocabulary::Time;

use self::canceller::Canceller;
use self::probe::{Finding, Probe};
use self::reference::Reference;
use self::residue::Residue;
use crate::Hearing;
use crate::frame::{FRAME, Frame, frames_in};

/// How long the voice can still be heard after it was played: the way back, and the room's ring.
const TAIL: usize = frames_in(1_200);
/// The echo gate's tail is shorter, or it would swallow a prompt answer.
const GATE_TAIL: usize = frames_in(400);

#[derive(Default)]
pub(crate) struct Echo {
    pub reference: Reference,
    /// Frames left of the voice's tail.
    tail: usize,
    /// Made when the voice first plays, and kept so that the next reply starts adapted.
    room: Option<Box<Room>>,
}

impl Echo {
    pub fn arrived(&mut self, now: Time, samples: usize) {
        self.reference.arrived(now, samples);
    }

    /// Takes the microphone's next frame, and returns those that are ready.
    pub fn remove(&mut self, start: Time, samples: [f32; FRAME], hearing: &Hearing) -> Vec<Frame> {
        let voice = self.reference.next_frame();
        let restarted = voice.is_some() && self.tail < TAIL;
        self.tail = if voice.is_some() { TAIL } else { self.tail.saturating_sub(1) };
        let over_voice = self.tail > TAIL - GATE_TAIL;
        let mut frame = Frame { start, samples, over_voice };
        if hearing.echo_gate && over_voice {
            frame.samples.fill(0.0);
        } else if hearing.echo_cancel && !hearing.echo_gate && self.tail > 0 {
            let room = self.room.get_or_insert_with(|| Box::new(Room::new()));
            if restarted {
                room.doubt();
            }
            return room.remove(&voice.unwrap_or([0.0; FRAME]), frame);
        }
        let mut frames = self.release();
        frames.push(frame);
        frames
    }

    /// Gives up the frames that are being held back.
    pub fn release(&mut self) -> Vec<Frame> {
        self.room.as_mut().map(|room| room.release()).unwrap_or_default()
    }
}

/// What is known of the way from the speaker to the microphone.
struct Room {
    probe: Probe,
    /// Present while the probe finds an echo.
    remover: Option<(Canceller, Residue)>,
    held: Vec<Frame>,
}

impl Room {
    fn new() -> Self {
        Self { probe: Probe::new(), remover: None, held: Vec::new() }
    }

    /// A speaker starts each run of audio a little earlier or later, which moves the whole echo.
    fn doubt(&mut self) {
        if let Some((canceller, residue)) = &mut self.remover {
            canceller.doubt();
            residue.doubt();
        }
    }

    fn remove(&mut self, voice: &[f32; FRAME], mut frame: Frame) -> Vec<Frame> {
        self.probe.push(voice, &frame.samples);
        let finding = self.probe.finding();
        self.remover.take_if(|(canceller, _)| {
            finding != Finding::Echo || !canceller.reaches(self.probe.delay())
        });
        if let Some((canceller, residue)) = &mut self.remover {
            frame.samples = residue.gate(canceller.cancel(voice, &frame.samples));
        }
        self.held.push(frame);
        match finding {
            Finding::Pending => return Vec::new(),
            Finding::Echo if self.remover.is_none() => self.start_cancelling(),
            _ => {}
        }
        self.release()
    }

    /// Learns from all that the probe remembers, which ends with the frames being held.
    fn start_cancelling(&mut self) {
        let mut canceller = Canceller::new(self.probe.delay(), self.probe.gain());
        let mut residue = Residue::new();
        let cleaned: Vec<_> = (self.probe.frames())
            .map(|(voice, microphone)| residue.gate(canceller.cancel(voice, microphone)))
            .collect();
        for (frame, samples) in self.held.iter_mut().rev().zip(cleaned.into_iter().rev()) {
            frame.samples = samples;
        }
        self.remover = Some((canceller, residue));
    }

    fn release(&mut self) -> Vec<Frame> {
        std::mem::take(&mut self.held)
    }
}
