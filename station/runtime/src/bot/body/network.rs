use bodylink::{Driver, FaultKind, Feedback, Order};
use serde_json::json;
use tokio::sync::mpsc;

use crate::bot::link::{Unanswered, Wire};

/// Drives a peer, which is sent whole moves and interpolates by itself.
pub(super) struct Network {
    pub wire: Wire,
    pub report: mpsc::UnboundedSender<Feedback>,
}

impl Driver for Network {
    fn perform(&mut self, order: Order) {
        let hold_id = if let Order::Hold { id, .. } = order { Some(id) } else { None };
        // A peer need not know the optional commands.
        let (name, arguments, required) = match order {
            Order::Begin(parts) => ("move", json!({"parts": parts}), true),
            Order::Hold { .. } => ("stop", json!({}), true),
            Order::Relax(part) => ("relax", json!({"part": part}), false),
            Order::Recover => ("recover", json!({}), false),
            Order::Follow(_) => return,
        };
        let (answer, report) = (self.wire.command(name, arguments), self.report.clone());
        tokio::spawn(async move {
            let feedback = match (answer.await.map(|answer| answer.ack.error), hold_id) {
                (Ok(None), Some(id)) => Feedback::Held { id },
                (Ok(Some(error)), _) if required => Feedback::Fault(
                    FaultKind::Device.because(format!("it refused {name}: {error}")),
                ),
                (Err(error @ Unanswered::TimedOut(_)), _) => {
                    Feedback::Fault(FaultKind::Link.because(format!("{name}: {error}")))
                }
                _ => return,
            };
            report.send(feedback).ok();
        });
    }
}
