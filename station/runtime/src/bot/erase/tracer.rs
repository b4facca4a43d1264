//! Follows erased content through a bot's events, by their recorded sources.
//!
//! An utterance belongs to the turn that its verdict names. A later turn was given erased content
//! if history had it, if its grounding quotes it, or if it reads out an erased timer or turn.

use std::collections::{HashMap, HashSet};

use brain::{Act, Cause, Ending, Event, Kind, Report, Rules, Verdict};
use memory::{ERASED_MARKER, Outcome};
use monitoring::Recorded;
use vocabulary::{QuoteKind, Span, Time, TurnId, UtteranceId};

use super::{
    trace::{Exposure, MAX_LISTED, Trace},
    turn::{OpenTurn, redact_turn_event},
};

/// A turn with no event for this long has lost its end. It exceeds every timeout of a turn.
pub(super) const MAX_TURN_GAP_MS: u32 = 15 * 60_000;
/// The longest timer, and a day for its announcement to be late.
const TIMER_LIFE_MS: u32 = 8 * 86_400_000;
/// A word that replies keep using without any person saying it is a habit of the model, and
/// following it further would redact the rest of the session.
const MAX_RENEWALS: u32 = 8;
/// Speech begins before its onset is detected, and fades out after its end.
const AUDIO_PADDING_MS: u32 = 200;

/// Takes events in order of `seq`. It may be spared those that no [`Lead`] points to, as long as
/// it has no open turn and history has no erased content.
pub(super) struct Tracer {
    trace: Trace,
    pub erased_utterances: HashSet<UtteranceId>,
    /// The events of each utterance that has no transcript yet.
    early_events: HashMap<UtteranceId, Vec<Recorded>>,
    last_transcript: Option<Recorded>,
    open_turns: HashMap<TurnId, OpenTurn>,
    history_turns: u32,
    /// For how many more turns history has erased content.
    turns_left_in_history: u32,
    /// How many more times a repetition may put erased content back into history.
    renewals_left: u32,
    timer_labels: Vec<String>,
    leads: Vec<Lead>,
}

/// Where further events with erased content may be.
pub(super) enum Lead {
    /// Those that derive from this time.
    Source(Span),
    /// Those during the span that have the words of this text.
    Text(String, Span),
}

impl Tracer {
    pub fn new(trace: Trace, history_turns: u32) -> Self {
        Self {
            trace,
            erased_utterances: HashSet::new(),
            early_events: HashMap::new(),
            last_transcript: None,
            open_turns: HashMap::new(),
            // The setting may have been lowered since.
            history_turns: history_turns.max(Rules::default().history_turns),
            turns_left_in_history: 0,
            renewals_left: MAX_RENEWALS,
            timer_labels: Vec::new(),
            leads: Vec::new(),
        }
    }

    pub fn has_open_turn(&self) -> bool {
        !self.open_turns.is_empty()
    }

    pub fn is_in_history(&self) -> bool {
        self.turns_left_in_history > 0
    }

    /// Takes a transcript or a turn's end from before the range.
    pub fn add_earlier_event(&mut self, event: &Event) {
        let text = if let Kind::TurnEnd(report) = &event.kind {
            Some(&report.reply)
        } else {
            event.text.as_ref()
        };
        self.trace.selection.redactor.add_known_text(text.map_or("", String::as_str));
    }

    pub fn take_leads(&mut self) -> Vec<Lead> {
        std::mem::take(&mut self.leads)
    }

    pub fn follow(&mut self, mut recorded: Recorded) {
        let stale_before = recorded.at.before(MAX_TURN_GAP_MS);
        self.close_turns(|turn| turn.get_span().end < stale_before);
        let has_erased_quote = self.redact_quotes(&mut recorded);
        if let Kind::SessionEnd { .. } = recorded.event.kind {
            self.turns_left_in_history = 0;
        }
        if let Some(id) = recorded.event.utterance_id.clone() {
            self.follow_utterance(id, recorded);
        } else if let Some(id) = recorded.event.turn_id.clone() {
            let is_last = matches!(recorded.event.kind, Kind::TurnEnd(_) | Kind::DraftDiscard);
            let mut turn = self.open_turns.remove(&id).unwrap_or_default();
            turn.has_erased_quote |= has_erased_quote;
            turn.events.push(recorded);
            if is_last {
                self.close_turn(id, turn);
            } else {
                self.open_turns.insert(id, turn);
            }
        }
    }

    pub fn finish(mut self) -> Trace {
        self.close_turns(|_| true);
        self.trace
    }

    /// Returns whether `recorded` had erased content in a quote.
    fn redact_quotes(&mut self, recorded: &mut Recorded) -> bool {
        let Event { kind: Kind::Memory { act, quotes, .. }, utterance_id, .. } =
            &mut recorded.event
        else {
            return false;
        };
        let (selection, mut is_changed) = (&mut self.trace.selection, false);
        quotes.retain_mut(|quote| {
            let outcome = selection.redact_quote(quote, utterance_id.as_ref());
            if outcome == Outcome::Deleted && selection.range.is_some() {
                selection.redactor.add_erased_text(&quote.text);
                if *act == Act::Snapshot && quote.kind == QuoteKind::Speech {
                    push_capped(&mut self.trace.preview.utterances, quote.text.clone());
                }
            }
            is_changed |= outcome != Outcome::Kept;
            outcome != Outcome::Deleted
        });
        if is_changed {
            self.trace.replace_event(recorded);
        }
        is_changed
    }

    fn follow_utterance(&mut self, id: UtteranceId, mut recorded: Recorded) {
        let is_erased = self.erased_utterances.contains(&id);
        match &recorded.event.kind {
            Kind::Onset { .. } | Kind::DraftStart if !is_erased => {
                return self.early_events.entry(id).or_default().push(recorded);
            }
            Kind::Transcript { .. } => return self.follow_transcript(id, recorded),
            Kind::Verdict(judgement) if judgement.verdict == Verdict::SelfEcho => {
                self.follow_echo(&id);
            }
            Kind::Verdict(_) if is_erased => {
                self.trace.erased_turns.extend(recorded.event.turn_id.clone());
            }
            _ => {}
        }
        if self.erased_utterances.contains(&id) {
            self.trace.delete_event(&recorded);
        } else if let Some(text) = &mut recorded.event.text
            && self.trace.selection.redact_speech(text, Some(&id))
        {
            self.trace.replace_event(&recorded);
        } else {
            return;
        }
        self.trace.add_input_span(Span::at(recorded.at));
    }

    fn follow_transcript(&mut self, id: UtteranceId, mut recorded: Recorded) {
        let early_events = self.early_events.remove(&id).unwrap_or_default();
        let selection = &self.trace.selection;
        if self.erased_utterances.contains(&id) || selection.overlaps(get_heard_span(&recorded)) {
            early_events.iter().for_each(|event| self.trace.delete_event(event));
            if let Some(text) = recorded.event.text.clone().filter(|text| !text.is_empty()) {
                self.add_erased_text(&text);
                push_capped(&mut self.trace.preview.utterances, text);
            }
            self.erase_utterance(id, &recorded);
        } else if let Some(text) = &mut recorded.event.text
            && selection.redact_speech(text, Some(&id))
        {
            self.trace.replace_event(&recorded);
            self.erase_audio(&recorded);
            // A draft has a partial transcript, in which the fact may not be recognised.
            for mut draft in early_events.into_iter().filter(|it| it.event.text.is_some()) {
                draft.event.text = Some(ERASED_MARKER.into());
                self.trace.replace_event(&draft);
            }
        } else {
            self.last_transcript = Some(recorded);
        }
    }

    /// The bot's own voice can come back with a reply that repeats erased content.
    fn follow_echo(&mut self, id: &UtteranceId) {
        let is_informed =
            self.is_in_history() || self.open_turns.values().any(|turn| turn.has_erased_quote);
        let is_same = |it: &Recorded| is_informed && it.event.utterance_id.as_ref() == Some(id);
        if let Some(mut echo) = self.last_transcript.take().filter(is_same)
            && let Some(text) = &mut echo.event.text
            && self.trace.selection.redactor.redact_reply(text, "")
        {
            self.erase_utterance(id.clone(), &echo);
        }
    }

    fn erase_utterance(&mut self, id: UtteranceId, transcript: &Recorded) {
        self.erased_utterances.insert(id);
        self.trace.delete_event(transcript);
        self.erase_audio(transcript);
        if let Some(spoken) = get_spoken_span(transcript) {
            self.add_erased_item(spoken);
        }
    }

    fn erase_audio(&mut self, transcript: &Recorded) {
        self.trace.add_input_span(get_heard_span(transcript));
        let Some(Span { start, end }) = get_spoken_span(transcript) else { return };
        let padded =
            Span { start: start.before(AUDIO_PADDING_MS), end: end.after(AUDIO_PADDING_MS) };
        if !self.trace.is_inside_range(padded) {
            self.trace.journal.deleted_clips.push(start);
            self.trace.audio_spans.push(padded);
        }
    }

    fn close_turns(&mut self, is_selected: impl Fn(&OpenTurn) -> bool) {
        let mut turns = Vec::from_iter(self.open_turns.extract_if(|_, turn| is_selected(turn)));
        turns.sort_by_key(|(_, turn)| turn.events[0].seq);
        turns.into_iter().for_each(|(id, turn)| self.close_turn(id, turn));
    }

    fn close_turn(&mut self, id: TurnId, turn: OpenTurn) {
        let began_in_range = turn.events.iter().any(|it| {
            matches!(it.event.kind, Kind::TurnOpen { .. } | Kind::Planned { .. })
                && self.trace.selection.overlaps(Span::at(it.at))
        });
        let is_erased = began_in_range || self.trace.erased_turns.contains(&id);
        let exposure = self.get_exposure(&turn);
        if turn.get_report().is_none() && (is_erased || exposure != Exposure::None) {
            self.trace.unfinished_turns.insert(id.clone());
        }
        // Counting too few turns errs on the side of redacting.
        let entered_history = turn.get_report().is_some_and(|it| it.state == Ending::Done)
            && matches!(turn.get_cause(), Some(Cause::Person | Cause::Thought));
        self.turns_left_in_history =
            self.turns_left_in_history.saturating_sub(entered_history.into());
        if is_erased {
            self.erase_turn(id, &turn);
        } else {
            self.redact_turn(id, turn, exposure);
        }
    }

    fn get_exposure(&self, turn: &OpenTurn) -> Exposure {
        let reads_timer = turn.get_report().is_some_and(|Report { reply, tools, .. }| {
            let results = tools.iter().filter(|tool| tool.name.contains("timer"));
            let announcement = (turn.get_cause() == Some(Cause::Timer)).then_some(reply);
            let mut texts = results.map(|tool| &tool.result).chain(announcement);
            texts.any(|text| self.timer_labels.iter().any(|label| text.contains(label)))
        });
        let is_replay = turn.get_cause() == Some(Cause::Replay);
        if self.trace.selection.overlaps(turn.get_span()) {
            Exposure::InRange
        } else if self.is_in_history() || turn.has_erased_quote || reads_timer || is_replay {
            Exposure::Informed
        } else {
            Exposure::None
        }
    }

    fn erase_turn(&mut self, id: TurnId, turn: &OpenTurn) {
        let cause = turn.get_cause();
        for recorded in &turn.events {
            self.trace.delete_event(recorded);
            let Recorded { at, event, .. } = recorded;
            match &event.kind {
                Kind::TurnOpen { cause: Cause::Thought } => {
                    let text = event.text.as_deref().unwrap_or_default();
                    self.add_erased_text(text.split_once(']').map_or(text, |(_note, text)| text));
                }
                Kind::TurnEnd(report) if cause == Some(Cause::Speak) => {
                    self.add_erased_text(&report.reply);
                }
                Kind::Memory { act: Act::Remember, quotes, .. } if self.trace.has_range() => {
                    quotes.iter().for_each(|quote| self.add_erased_item(quote.span()));
                }
                Kind::Picture { taken_at, .. } => self.add_erased_item(Span::at(*taken_at)),
                Kind::ToolCall { name, arguments } if name == "set_timer" => {
                    let label = arguments["label"].as_str().unwrap_or_default().trim();
                    self.add_timer_label(label, *at);
                }
                _ => {}
            }
        }
        self.trace.erased_turns.insert(id);
        self.turns_left_in_history = self.history_turns;
        if !self.trace.is_inside_range(turn.get_span()) {
            self.trace.turn_spans.push(turn.get_span());
            self.trace.add_input_span(turn.get_span());
        }
    }

    fn redact_turn(&mut self, id: TurnId, mut turn: OpenTurn, exposure: Exposure) {
        let span = turn.get_span();
        let whole_reply = turn.get_report().map(|it| it.reply.clone()).unwrap_or_default();
        let mut is_changed = false;
        for recorded in &mut turn.events {
            if let (Kind::TurnOpen { cause: Cause::Person }, Some(question)) =
                (&recorded.event.kind, &recorded.event.text)
            {
                self.trace.selection.redactor.add_known_text(question);
            }
            let redactor = &self.trace.selection.redactor;
            if redact_turn_event(&mut recorded.event, redactor, exposure, &whole_reply) {
                self.trace.replace_event(recorded);
                is_changed = true;
            }
        }
        if is_changed {
            self.trace.redacted_turns.insert(id);
            self.trace.reply_spans.push(span);
            self.trace.reply_count += 1;
            push_capped(&mut self.trace.preview.replies, whole_reply);
            // A quote, or a forgotten fact, is a source of its own.
            if turn.has_erased_quote || !self.trace.has_range() || self.renewals_left > 0 {
                self.renewals_left = self.renewals_left.saturating_sub(1);
                self.turns_left_in_history = self.history_turns;
            }
        }
        if is_changed || turn.has_erased_quote && turn.is_cut_short() {
            self.trace.add_input_span(span);
        }
    }

    fn add_timer_label(&mut self, label: &str, set_at: Time) {
        if !label.is_empty() {
            self.trace.selection.redactor.add_erased_text(label);
            self.timer_labels.push(label.into());
            let life = Span { start: set_at, end: set_at.after(TIMER_LIFE_MS) };
            self.leads.push(Lead::Text(label.into(), life));
        }
    }

    /// Forgetting a fact removes only that fact, whatever else its source said.
    fn add_erased_text(&mut self, text: &str) {
        if self.trace.has_range() {
            self.trace.selection.redactor.add_erased_text(text);
        }
    }

    fn add_erased_item(&mut self, span: Span) {
        if !self.trace.is_inside_range(span) {
            self.trace.selection.item_spans.push(span);
            self.leads.push(Lead::Source(span));
        }
    }
}

/// Returns `None` for typed text, which was never spoken, whatever time it claims.
fn get_spoken_span(transcript: &Recorded) -> Option<Span> {
    match transcript.event.kind {
        Kind::Transcript { started_at: start, ended_at: end, voiced_ms: Some(_), .. } => {
            Some(Span { start, end })
        }
        _ => None,
    }
}

/// From the start of the speech to its transcript.
fn get_heard_span(transcript: &Recorded) -> Span {
    let start = get_spoken_span(transcript).map_or(transcript.at, |spoken| spoken.start);
    Span { start, end: transcript.at }
}

fn push_capped(list: &mut Vec<String>, text: String) {
    if list.len() < MAX_LISTED {
        list.push(text);
    }
}
