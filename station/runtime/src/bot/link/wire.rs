use std::{collections::HashMap, sync::Arc};

use bodylink::protocol::{Ack, ToPeer};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Duration, timeout},
};

/// How long after an acknowledgement the telemetry that shows its effect is waited for.
const TELEMETRY_PATIENCE: Duration = Duration::from_millis(500);
/// The most telemetry that is kept, as JSON. It goes into each prompt.
const MAX_VALUES_BYTES: usize = 4096;

/// Sends a peer commands, and pairs them with their acknowledgements.
#[derive(Clone)]
pub(crate) struct Wire(Arc<Inner>);

struct Inner {
    outgoing: mpsc::Sender<ToPeer>,
    timeout_ms: u32,
    /// The last id given out, and who is waiting on which.
    pending: Mutex<(u64, HashMap<u64, oneshot::Sender<Answer>>)>,
    /// How many reports there have been, and their merged values.
    telemetry: watch::Sender<(u64, Map<String, Value>)>,
}

pub(crate) struct Answer {
    pub ack: Ack,
    reports_before: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    #[error("the peer did not acknowledge within {0} ms, and may or may not have acted")]
    TimedOut(u32),
    #[error("the peer has gone")]
    Gone,
}

impl Wire {
    pub fn new(outgoing: mpsc::Sender<ToPeer>, timeout_ms: u32) -> Self {
        let (pending, telemetry) = Default::default();
        Self(Arc::new(Inner { outgoing, timeout_ms, pending, telemetry }))
    }

    pub fn send(&self, message: ToPeer) {
        // A peer that is this far behind misses its pings too, and is dropped for that.
        self.0.outgoing.try_send(message).ok();
    }

    /// Sends it now, whether or not the answer is awaited.
    pub fn command(
        &self,
        name: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<Answer, Unanswered>> + use<> {
        let (sender, answer) = oneshot::channel();
        let (id, waiting) = &mut *self.0.pending.lock();
        *id += 1;
        waiting.retain(|_, sender| !sender.is_closed());
        waiting.insert(*id, sender);
        self.send(ToPeer::Command { id: *id, name: name.into(), arguments });
        let (outgoing, timeout_ms) = (self.0.outgoing.clone(), self.0.timeout_ms);
        async move {
            tokio::select! {
                biased;
                answer = timeout(Duration::from_millis(timeout_ms.into()), answer) => {
                    answer.map_err(|_| Unanswered::TimedOut(timeout_ms))?.map_err(|_| Unanswered::Gone)
                }
                () = outgoing.closed() => Err(Unanswered::Gone),
            }
        }
    }

    pub fn acknowledge(&self, ack: Ack) {
        let reports_before = self.0.telemetry.borrow().0;
        if let Some(waiting) = self.0.pending.lock().1.remove(&ack.id) {
            waiting.send(Answer { ack, reports_before }).ok();
        }
    }

    pub fn report(&self, values: Map<String, Value>) -> Result<(), String> {
        let mut merged = self.values();
        merged.extend(values);
        if serde_json::to_vec(&merged).is_ok_and(|json| json.len() > MAX_VALUES_BYTES) {
            return Err(format!("telemetry values may take {MAX_VALUES_BYTES} bytes in all"));
        }
        self.0
            .telemetry
            .send_modify(|(reports, values)| (*reports, *values) = (*reports + 1, merged));
        Ok(())
    }

    pub fn values(&self) -> Map<String, Value> {
        self.0.telemetry.borrow().1.clone()
    }

    /// The first telemetry after an answer, if the peer sends any in time.
    pub async fn values_after(&self, answer: &Answer) -> Option<Map<String, Value>> {
        let mut telemetry = self.0.telemetry.subscribe();
        let newer = telemetry.wait_for(|(reports, _)| *reports > answer.reports_before);
        let patience = if answer.reports_before == 0 { Duration::ZERO } else { TELEMETRY_PATIENCE };
        let values = timeout(patience, newer).await.ok()?.ok()?.1.clone();
        Some(values).filter(|values| !values.is_empty())
    }
}
