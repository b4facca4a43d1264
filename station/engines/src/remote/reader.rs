use std::mem;

use serde_json::Value;
use vocabulary::ChatEvent;

use super::{answer::Answer, failure::Failure};

/// The most that is kept of one line, one event, or a body that is not a stream.
const MAX_BYTES: usize = 1 << 20;

/// Adds one event's JSON to the answer.
pub type Dialect = fn(&Value, &mut Answer) -> Result<(), Failure>;

/// Turns the bytes of an answer into events, however they are split.
///
/// `feed` it until it is done or fails. If the body ends first, call `end`.
pub struct Reader {
    line: Vec<u8>,
    /// The lines of an event that is not complete yet.
    data: String,
    /// Lines that are not part of any event: the whole body, if the server does not stream.
    plain: String,
    streaming: bool,
    dialect: Dialect,
    answer: Answer,
}

impl Reader {
    pub fn new(dialect: Dialect, answer: Answer) -> Self {
        let (line, data, plain) = Default::default();
        Self { line, data, plain, streaming: false, dialect, answer }
    }

    pub fn is_done(&self) -> bool {
        self.answer.done
    }

    pub fn take_events(&mut self) -> Vec<ChatEvent> {
        mem::take(&mut self.answer.events)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.is_done() {
                break;
            }
            self.line.extend_from_slice(part);
            if self.line.len() + self.data.len() + self.plain.len() > MAX_BYTES {
                return Err(Failure::Oversized);
            }
            if part.ends_with(b"\n") {
                self.read_line()?;
            }
        }
        Ok(())
    }

    pub fn end(&mut self) -> Result<(), Failure> {
        self.read_line()?;
        if self.is_done() {
            return Ok(());
        }
        if !self.streaming && !self.plain.is_empty() {
            let plain = mem::take(&mut self.plain);
            let whole = serde_json::from_str(&plain).unwrap_or_default();
            self.read_chunk(&whole)?;
            if !whole["choices"].is_array() && self.answer.stop.is_none() {
                return Err(Failure::NotAnAnswer(plain));
            }
        } else if self.answer.stop.is_none() {
            return Err(Failure::Truncated);
        }
        self.answer.finish();
        Ok(())
    }

    fn read_line(&mut self) -> Result<(), Failure> {
        let bytes = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        match line.split_once(':') {
            Some(("data", data)) => return self.read_data(data.trim_start()),
            Some(("error", error)) => {
                return Err(Failure::Reported(serde_json::from_str(error).unwrap_or(error.into())));
            }
            Some(("" | "event" | "id" | "retry", _)) => {}
            _ if line.is_empty() && self.data.starts_with('{') => {
                let data = mem::take(&mut self.data);
                let chunk = serde_json::from_str(&data).map_err(|_| Failure::NotAnAnswer(data))?;
                return self.read_chunk(&chunk);
            }
            _ if line.is_empty() => self.data.clear(),
            _ if self.streaming => {}
            _ => self.plain += line,
        }
        Ok(())
    }

    /// An event is nearly always one line, and is read without waiting for the blank one after it.
    fn read_data(&mut self, data: &str) -> Result<(), Failure> {
        self.streaming = true;
        if !self.data.is_empty() {
            self.data += data;
        } else if data == "[DONE]" {
            self.answer.finish();
        } else if let Ok(chunk) = serde_json::from_str(data) {
            self.read_chunk(&chunk)?;
        } else {
            self.data = data.into();
        }
        Ok(())
    }

    fn read_chunk(&mut self, chunk: &Value) -> Result<(), Failure> {
        let chunk = chunk.get(0).unwrap_or(chunk);
        if !chunk["error"].is_null() || chunk["object"] == "error" {
            return Err(Failure::Reported(chunk.clone()));
        }
        (self.dialect)(chunk, &mut self.answer)
    }
}
