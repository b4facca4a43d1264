//! The memory that uploads share, however many arrive at once.

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{StatusCode, request::Parts},
};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{error::ApiError, extract::read_body};

const MAX_MIB: usize = 400;

static FREE_MIB: Semaphore = Semaphore::const_new(MAX_MIB);

/// A share of it, until this is dropped. Less than a MiB is free.
pub(crate) struct Room {
    _mib: SemaphorePermit<'static>,
}

impl Room {
    pub fn take(bytes: usize) -> Result<Self, ApiError> {
        let mib = FREE_MIB.try_acquire_many((bytes >> 20) as u32).map_err(|_| {
            let why = format!("uploads may hold {MAX_MIB} MiB at once: send this one again later");
            ApiError(StatusCode::TOO_MANY_REQUESTS, why)
        })?;
        Ok(Self { _mib: mib })
    }

    /// Reads a file, if there is room for the length that it declares, or else for the longest.
    pub async fn read(
        parts: &Parts,
        body: Body,
        max_mib: usize,
        what: &str,
    ) -> Result<(Bytes, Self), ApiError> {
        let length = body.size_hint().exact().unwrap_or(u64::MAX).min((max_mib as u64) << 20);
        let room = Self::take(length as usize)?;
        Ok((read_body(parts, body, max_mib, what).await?, room))
    }
}
