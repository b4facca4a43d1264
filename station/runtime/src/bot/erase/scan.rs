//! Feeds the tracer only the parts of the journal that an erasure can affect.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use brain::Kind;
use memory::Keywords;
use monitoring::{EventQuery, Journal, JournalError, Recorded};
use vocabulary::{BotId, Span, Time};

use super::{
    trace::Trace,
    tracer::{Lead, MAX_TURN_GAP_MS, Tracer},
};
use crate::station::erasures::Scope;

const EVENTS_PER_PAGE: u32 = 128;
const MATCHES_PER_PAGE: u32 = 1000;
/// How much of what was said before a range tells which of its words are everyday ones.
const EARLIER_EVENTS: u32 = 2000;
const EARLIER_MS: u32 = 7 * 86_400_000;
/// Longer than an utterance and its transcription.
const UTTERANCE_MARGIN_MS: u32 = 90_000;

struct Scanner<'a> {
    journal: &'a Journal,
    bot: &'a BotId,
    /// The first and last `seq` of each stretch of events that is still to be read.
    windows: BinaryHeap<Reverse<(i64, i64)>>,
}

/// Completes `trace` from the bot's events. History holds up to `history_turns` turns.
pub(super) async fn scan_journal(
    journal: &Journal,
    bot: &BotId,
    scope: &Scope,
    trace: Trace,
    history_turns: u32,
) -> Result<Trace, JournalError> {
    let mut scanner = Scanner { journal, bot, windows: BinaryHeap::new() };
    let mut tracer = Tracer::new(trace, history_turns);
    scanner.add_scope(scope, &mut tracer).await?;
    let (mut page, mut last_seq, mut last_at) = (VecDeque::new(), 0, Time(0));
    loop {
        for lead in tracer.take_leads() {
            scanner.add_lead(lead).await?;
        }
        let Some(next_seq) = scanner.find_next_seq(&tracer, last_seq, last_at).await? else {
            break;
        };
        while page.pop_front_if(|it: &mut Recorded| it.seq < next_seq).is_some() {}
        if page.is_empty() {
            let query = EventQuery { after: next_seq - 1, ..scanner.build_query(EVENTS_PER_PAGE) };
            page = journal.events(&query).await?.into();
        }
        let Some(recorded) = page.pop_front() else { break };
        (last_seq, last_at) = (recorded.seq, recorded.at);
        tracer.follow(recorded);
    }
    Ok(tracer.finish())
}

impl Scanner<'_> {
    async fn add_scope(&mut self, scope: &Scope, tracer: &mut Tracer) -> Result<(), JournalError> {
        match scope {
            Scope::Range(range) => {
                self.add_window(Span { end: range.end.after(UTTERANCE_MARGIN_MS), ..*range })
                    .await?;
                self.add_lead(Lead::Source(*range)).await?;
                let earlier = EventQuery {
                    from: Some(range.start.before(EARLIER_MS)),
                    to: Some(range.start.before(1)),
                    types: ["stt:final", "turn:end"].map(String::from).into(),
                    newest: true,
                    ..self.build_query(EARLIER_EVENTS)
                };
                for recorded in self.journal.events(&earlier).await? {
                    tracer.add_earlier_event(&recorded.event);
                }
            }
            Scope::Facts(facts) => {
                for text in &facts.texts {
                    self.add_lead(Lead::Text(text.clone(), Span::ALWAYS)).await?;
                }
                for source in &facts.sources {
                    let end = source.ended_at.after(UTTERANCE_MARGIN_MS);
                    self.add_window(Span { end, ..source.get_span() }).await?;
                    let Some(turn) = &source.turn_id else { continue };
                    let verdicts = EventQuery {
                        from: Some(source.started_at.before(MAX_TURN_GAP_MS)),
                        to: Some(source.ended_at),
                        types: ["turn:start", "merge:*", "drain:*"].map(String::from).into(),
                        ..self.build_query(u32::MAX)
                    };
                    for verdict in self.journal.events(&verdicts).await? {
                        if verdict.event.turn_id.as_ref() == Some(turn) {
                            tracer.erased_utterances.extend(verdict.event.utterance_id);
                            self.add_window(Span::at(verdict.at)).await?;
                        }
                    }
                }
            }
            Scope::Bot | Scope::Remnants => {}
        }
        Ok(())
    }

    async fn add_lead(&mut self, lead: Lead) -> Result<(), JournalError> {
        let (text, span) = match lead {
            Lead::Source(span) => {
                let seqs = self.journal.find_derived_events(self.bot, span).await?;
                self.windows.extend(seqs.into_iter().map(|seq| Reverse((seq, seq))));
                return Ok(());
            }
            Lead::Text(text, span) => (Vec::from_iter(Keywords::spelled(&text)).join(" "), span),
        };
        let (from, to) = (span != Span::ALWAYS).then_some((span.start, span.end)).unzip();
        let search = Some(text).filter(|text| !text.is_empty());
        let mut query = EventQuery { from, to, search, ..self.build_query(MATCHES_PER_PAGE) };
        while query.search.is_some()
            && let page @ [.., last] = &self.journal.events(&query).await?[..]
        {
            for found in page {
                match found.event.kind {
                    Kind::Memory { .. } => self.windows.push(Reverse((found.seq, found.seq))),
                    _ => self.add_window(Span::at(found.at)).await?,
                }
            }
            query.after = last.seq;
        }
        Ok(())
    }

    /// Adds `span`, with the start of any utterance that runs into it.
    async fn add_window(&mut self, span: Span) -> Result<(), JournalError> {
        let span = Span { start: span.start.before(UTTERANCE_MARGIN_MS), ..span };
        let seqs = self.journal.find_seq_range(self.bot, span).await?;
        self.windows.extend(seqs.map(|seqs| Reverse(seqs.into_inner())));
        Ok(())
    }

    /// Returns the least `seq` worth reading after the event with `last_seq` and `last_at`.
    async fn find_next_seq(
        &mut self,
        tracer: &Tracer,
        last_seq: i64,
        last_at: Time,
    ) -> Result<Option<i64>, JournalError> {
        while self.windows.peek().is_some_and(|Reverse((_, last))| *last <= last_seq) {
            self.windows.pop();
        }
        let window = self.windows.peek().map(|Reverse((first, _))| *first);
        if tracer.has_open_turn() || window.is_some_and(|first| first <= last_seq + 1) {
            return Ok(Some(last_seq + 1));
        } else if !tracer.is_in_history() {
            return Ok(window);
        }
        let turn = self.journal.find_next_turn_event(self.bot, last_seq, last_at).await?;
        Ok(window.into_iter().chain(turn).min())
    }

    fn build_query(&self, limit: u32) -> EventQuery {
        EventQuery { bot: self.bot.clone(), limit, ..EventQuery::default() }
    }
}
