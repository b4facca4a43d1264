//! Whether the journal is being written.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

#[derive(Default)]
pub struct Outage {
    cause: Mutex<Option<String>>,
    lost: AtomicBool,
}

impl Outage {
    /// Why the latest write failed, if it did.
    pub fn cause(&self) -> Option<String> {
        self.cause.lock().clone()
    }

    /// Whether any write has been lost since this was last asked.
    pub fn take_loss(&self) -> bool {
        self.lost.swap(false, Ordering::Relaxed)
    }

    pub(crate) fn note_loss(&self) {
        self.lost.store(true, Ordering::Relaxed);
    }

    /// Logs only the beginning and the end of an outage.
    pub(crate) fn note_write(&self, result: &sqlx::Result<()>) {
        let cause = result.as_ref().err().map(ToString::to_string);
        let before = std::mem::replace(&mut *self.cause.lock(), cause);
        match (result, before) {
            (Err(error), None) => tracing::error!(
                "nothing is being recorded, because the journal cannot be written ({error}): \
                 conversation goes on, and `station doctor` says what to do"
            ),
            (Ok(()), Some(_)) => tracing::warn!("recording has resumed"),
            _ => {}
        }
        if result.is_err() {
            self.note_loss();
        }
    }
}
