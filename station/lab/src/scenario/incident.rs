//! Turns an incident into a scenario that expects what happened in it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use brain::{Control, Effect, Event, Input, Kind, Mode, Rules};
use monitoring::{Step as Recorded, incident::Incident};
use serde_json::json;
use vocabulary::{ChatEvent, PieceId, RequestId, Time, TurnId, UtteranceId};

use super::{
    Call, Expect, Fail, Hear, Many, Millis, Pattern, Quiet, Reply, Scenario, Short, Step, Voice,
    changes_between, is_decision, unplaced,
};

/// Any pause shorter than this is only the time that things take.
const SHORTEST_WAIT_MS: u32 = 20;
const LONGEST_WAIT_MS: u32 = 24 * 3_600_000;
/// An event that took longer than this gets a deadline of its own.
const PROMPT_MS: u32 = 5000;

#[derive(Default)]
struct Draft {
    rules: Rules,
    /// Steps, after the times at which they begin and end.
    moments: Vec<(Time, Time, Step)>,
    answers: BTreeMap<RequestId, Answer>,
    /// When each turn took the floor, and after how many moments. A draft's answer waits for that.
    opened: BTreeMap<TurnId, (Time, usize)>,
    sounds: BTreeMap<UtteranceId, Sound>,
    /// The length of each piece that the voice is working on.
    letters: BTreeMap<PieceId, usize>,
    /// The milliseconds and the letters of all that it has made.
    spoken: (u64, u64),
}

enum Sound {
    Live { tap: bool },
    Recorded,
}

struct Answer {
    turn: Option<TurnId>,
    began: Option<Time>,
    reply: Reply,
}

pub fn from_incident(incident: &Incident) -> Result<Scenario> {
    let mut brain = incident.segments.first().context("the incident is empty")?.brain.clone();
    let mut steps = incident.steps().peekable();
    // A scenario starts with an idle bot.
    while let Some(step) = steps.next_if(|step| brain.conversation(step.at).mode != Mode::Idle) {
        brain.handle(step.at, step.input.clone());
    }
    let settings = changes_between(&Rules::default(), brain.rules());
    let mut draft = Draft { rules: brain.rules().clone(), ..Draft::default() };
    let began = steps.peek().map(|step| step.at).unwrap_or_default();
    if let brain::QuietState { quiet: true, until } = brain.quiet() {
        draft.add(began, quiet_until(until, began));
    }
    steps.for_each(|step| draft.read(step));
    let (ms, letters) = draft.spoken;
    let letter = ms.checked_div(letters).map(|ms| Millis(ms.clamp(1, 500) as u32));
    let steps = draft.steps();
    ensure!(steps.iter().any(Step::is_input), "nothing in the incident reached an idle bot");
    let from = jiff::Timestamp::from_millisecond(incident.about.from.0)?;
    let about = Some(format!("What happened to {} from {from}", incident.about.bot));
    let steps = steps.into_iter().map(unplaced).collect();
    Ok(Scenario { about, settings, letter, steps, ..Scenario::default() })
}

impl Draft {
    fn add(&mut self, at: Time, step: Step) {
        self.moments.push((at, at, step));
    }

    fn read(&mut self, Recorded { at, input, effects }: &Recorded) {
        self.input(*at, input);
        let mut askers = effects.iter().filter_map(|effect| match effect {
            Effect::Event(Event { kind: Kind::Request { .. }, turn_id, .. }) => turn_id.clone(),
            _ => None,
        });
        for effect in effects {
            match effect {
                Effect::Ask { request, .. } => {
                    let reply = Reply { fail: Some(Fail::Hang), ..Reply::default() };
                    self.answers
                        .insert(*request, Answer { turn: askers.next(), began: None, reply });
                }
                Effect::Synthesize { piece, text, .. } => {
                    self.letters.extend([(*piece, text.len())])
                }
                Effect::Event(event) => self.event(*at, event),
                _ => {}
            }
        }
    }

    fn input(&mut self, at: Time, input: &Input) {
        match input {
            Input::Say(typed) => self.add(at, Step::Say(typed.text.clone())),
            Input::Hear(typed) => {
                let length =
                    typed.started_at.map(|start| typed.ended_at.unwrap_or(at).since(start));
                let ago = typed.ended_at.map(|end| at.since(end));
                self.add(at, hear(&typed.text, typed.confidence, ago, length));
            }
            Input::Recorded(speech) if speech.origin.tapped && !speech.heard.text.is_empty() => {
                self.add(at, Step::Say(speech.heard.text.clone()));
            }
            Input::Recorded(speech) => self.sounds.extend([(speech.id.clone(), Sound::Recorded)]),
            Input::Voice { utterance, origin, .. } => {
                self.sounds.insert(utterance.clone(), Sound::Live { tap: origin.tapped });
            }
            Input::Control { control, .. } => {
                self.moments.extend(step_for(control, at).map(|step| (at, at, step)));
            }
            Input::Rules(new) => {
                let old = std::mem::replace(&mut self.rules, *new.clone());
                self.add(at, Step::Set(changes_between(&old, new)));
            }
            Input::Model { request, event } => {
                self.answers.entry(*request).and_modify(|answer| answer.take(at, event));
            }
            Input::Synthesized { piece, result: Ok(ms) } => {
                if let Some(letters) = self.letters.remove(piece) {
                    self.spoken = (self.spoken.0 + u64::from(*ms), self.spoken.1 + letters as u64);
                }
            }
            _ => {}
        }
    }

    fn event(&mut self, at: Time, event: &Event) {
        let text = event.text.clone().unwrap_or_default();
        let sound = event.utterance_id.as_ref().and_then(|id| self.sounds.get(id));
        match (&event.kind, sound) {
            (&Kind::Transcript { started_at, ended_at, confidence, .. }, Some(sound)) => {
                let ms = ended_at.since(started_at).clamp(1, 60_000);
                let &Sound::Live { tap } = sound else {
                    return self
                        .add(at, hear(&text, confidence, Some(at.since(ended_at)), Some(ms)));
                };
                let confidence = (!text.is_empty()).then(|| rounded(confidence));
                let voice = Voice { text, confidence, length: Some(Millis(ms)), tap };
                self.moments.push((started_at, at, Step::Voice(Short(voice))));
            }
            (Kind::TurnOpen { .. }, _) => {
                self.opened.extend(event.turn_id.clone().zip(Some((at, self.moments.len()))))
            }
            // A draft that was already answered calls its tool before the mode changes. A scripted
            // reply comes after the turn opens, so the mode is expected first.
            (Kind::Mode { mode: Mode::Thinking, .. }, _) => {
                let step = Step::Expect(Many::from_iter([Pattern::like(event).into()]));
                let opened_now = self.opened.values_mut().filter(|(opened_at, _)| *opened_at == at);
                match opened_now.map(|(_, index)| index).max() {
                    Some(index) => {
                        self.moments.insert(*index, (at, at, step));
                        *index += 1;
                    }
                    None => self.add(at, step),
                }
            }
            (Kind::Refused { why, .. }, _) => {
                self.moments.extend(why.clone().try_into().map(|why| (at, at, Step::Refused(why))));
            }
            // These turn on a few milliseconds of sound, which a hum does not repeat.
            (Kind::BargeHold | Kind::BargeSilence { .. } | Kind::BargeResume { .. }, _) => {}
            _ if is_decision(event) => {
                let pattern = match &event.kind {
                    Kind::ToolCall { name, .. } => Pattern::like(event).with("name", json!(name)),
                    _ => Pattern::like(event),
                };
                self.add(at, Step::Expect(Many::from_iter([pattern.into()])));
            }
            _ => {}
        }
    }

    /// Each wait counts from what was last expected, so a reply of another length shifts nothing.
    fn steps(mut self) -> Vec<Step> {
        // The last first, so that inserting one does not move the places of the others.
        for Answer { turn, began, reply } in self.answers.into_values().rev() {
            if let Some((began, &(opened, first))) =
                began.zip(turn.and_then(|id| self.opened.get(&id)))
            {
                // It follows whatever led to it in the same millisecond, and precedes its effects.
                let at = began.max(opened);
                let before = self.moments.iter().rposition(|(when, ..)| *when < at);
                let place = before.filter(|_| at > opened).map_or(first, |last| last + 1);
                self.moments.insert(place, (at, at, Step::Reply(Short(reply))));
            }
        }
        self.moments.sort_by_key(|(start, ..)| *start);
        let (mut steps, mut now) = (Vec::new(), None);
        for (start, end, mut step) in self.moments {
            let gap = start.since(now.unwrap_or(start)).min(LONGEST_WAIT_MS);
            match (&mut step, steps.last_mut()) {
                (Step::Expect(_), None) => continue,
                (Step::Expect(Many(next)), Some(last)) => {
                    let late: &mut Expect = &mut next[0].0;
                    late.within =
                        (gap > PROMPT_MS).then(|| Millis((gap + gap / 2).next_multiple_of(1000)));
                    match last {
                        Step::Expect(Many(all)) => all.append(next),
                        _ => steps.push(step),
                    }
                }
                _ if gap >= SHORTEST_WAIT_MS => steps.extend([Step::Wait(Millis(gap)), step]),
                _ => steps.push(step),
            }
            now = now.max(Some(end));
        }
        steps
    }
}

impl Answer {
    fn take(&mut self, at: Time, event: &ChatEvent) {
        self.began.get_or_insert(at);
        match event {
            ChatEvent::Text(text) => self.reply.text += text,
            ChatEvent::Failed { retry_after_ms: None, .. } => {
                self.reply.fail = Some(Fail::Permanent)
            }
            ChatEvent::Failed { .. } => self.reply.fail = Some(Fail::Temporary),
            ChatEvent::Done { calls, .. } => {
                let each = calls.iter().map(|call| Call {
                    name: call.name.clone(),
                    with: serde_json::from_str(&call.arguments).unwrap_or_default(),
                });
                let (text, call) = (self.reply.text.trim().into(), Many::from_iter(each));
                self.reply = Reply { text, call: (!calls.is_empty()).then_some(call), fail: None };
            }
        }
    }
}

fn step_for(control: &Control, now: Time) -> Option<Step> {
    Some(match control.clone() {
        Control::Hold { on } => Step::Hold(on),
        Control::Quiet { on: true, minutes: Some(minutes) } => {
            quiet_until(Some(now.after((minutes * 60_000.0) as u32)), now)
        }
        Control::Quiet { on, .. } => Step::Quiet(Quiet::On(on)),
        Control::QuietHours { until: until @ Some(_) } => quiet_until(until, now),
        Control::Think { text } => Step::Think(text.unwrap_or_default()),
        Control::Speak { text } => Step::Speak(text),
        Control::Summon | Control::Talk { held: true } => Step::Palm,
        simple => {
            use Step::{EndSession, FaceArrival, FaceLeft, Palm, Tap, TtsEnd, TtsStart, Vad};
            let steps = [Tap, Palm, FaceArrival, FaceLeft, Vad, TtsStart, TtsEnd, EndSession];
            steps.into_iter().find(|step| step.control().as_ref() == Some(&simple))?
        }
    })
}

fn quiet_until(until: Option<Time>, now: Time) -> Step {
    let left = until.map(|until| until.since(now)).filter(|ms| (1..=LONGEST_WAIT_MS).contains(ms));
    Step::Quiet(left.map_or(Quiet::On(true), |ms| Quiet::For(Millis(ms))))
}

fn hear(text: &str, confidence: f32, ago: Option<u32>, length: Option<u32>) -> Step {
    let time = |ms: u32| Millis(ms.min(LONGEST_WAIT_MS));
    let confidence = (confidence < 1.0).then(|| rounded(confidence));
    Step::Hear(Short(Hear {
        text: text.into(),
        confidence,
        ago: ago.map(time),
        length: length.map(time),
    }))
}

/// Downwards, so that it stays on its side of a threshold.
fn rounded(confidence: f32) -> f64 {
    (f64::from(confidence) * 1000.0 + 0.001).floor() / 1000.0
}
