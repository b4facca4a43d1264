use std::{io, sync::Arc};

use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;
use vocabulary::Time;

use crate::access::Device;

/// Anyone on the network can ask to be listed, so the longest silent makes way.
const MAX_WAITING: usize = 64;
/// A waiting device asks again at least every two minutes.
const FORGET_MS: u32 = 600_000;

/// The devices that have asked for a token, and wait for the owner's approval.
#[derive(Clone, Default)]
pub(crate) struct Pending(Arc<Mutex<Vec<(Device, Waiting)>>>);

#[derive(Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = XiaozhiPending)]
pub(super) struct Waiting {
    /// What the device shows and speaks.
    code: String,
    device_id: String,
    board: String,
    /// Where it called from.
    address: String,
    seen_at: Time,
}

impl Pending {
    /// Returns the device's code, which stays the same while it waits.
    pub(super) fn add(&self, now: Time, device: Device, address: String) -> io::Result<String> {
        let mut list = self.0.lock();
        let known = list.extract_if(.., |(other, _)| other.is(&device)).next();
        let mut code = known.map(|(_, waiting)| waiting.code).unwrap_or_default();
        while code.is_empty() || list.iter().any(|(_, other)| other.code == code) {
            code = (100_000 + getrandom::u32().map_err(io::Error::other)? % 900_000).to_string();
        }
        if list.len() >= MAX_WAITING {
            list.remove(0);
        }
        let Device { device_id, board, .. } = device.clone();
        list.push((
            device,
            Waiting { code: code.clone(), device_id, board, address, seen_at: now },
        ));
        Ok(code)
    }

    pub(super) fn list(&self, now: Time) -> Vec<Waiting> {
        let mut list = self.0.lock();
        list.retain(|(_, waiting)| now.since(waiting.seen_at) < FORGET_MS);
        let mut waiting = Vec::from_iter(list.iter().map(|(_, waiting)| waiting.clone()));
        waiting.sort_by(|a, b| a.code.cmp(&b.code));
        waiting
    }

    /// Takes the device with this code off the list, if `approve` succeeds.
    pub(super) fn approve<T, E>(
        &self,
        code: &str,
        approve: impl FnOnce(Device) -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let mut list = self.0.lock();
        let index = list.iter().position(|(_, waiting)| waiting.code == code)?;
        Some(approve(list[index].0.clone()).inspect(|_| drop(list.remove(index))))
    }
}
