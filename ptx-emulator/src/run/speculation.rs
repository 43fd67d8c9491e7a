//! The state of a worker that runs beside others. [`parallel`](super::parallel) has the method.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::access::WarpAccess;
use crate::memory::{Overlay, Space};

/// More batches balance the threads better, and fewer make them copy fewer pages twice.
const BATCHES_PER_THREAD: u64 = 32;

/// What the threads of a parallel run share.
pub(super) struct Attempt {
    pub(super) threads: u64,
    clusters: u64,
    batch: u64,
    /// The first cluster that no thread has taken.
    next: AtomicU64,
    is_abandoned: AtomicBool,
}

impl Attempt {
    pub(super) fn new(clusters: u64, threads: u64) -> Self {
        Self {
            threads,
            clusters,
            batch: clusters.div_ceil(threads * BATCHES_PER_THREAD),
            next: AtomicU64::new(0),
            is_abandoned: AtomicBool::new(false),
        }
    }

    /// The linear indices of some clusters that are left, if any are.
    pub(super) fn take_batch(&self) -> Range<u64> {
        // The last batches shrink, so that the threads end together.
        let left = self.clusters.saturating_sub(self.next.load(Relaxed));
        let batch = (left / (2 * self.threads)).clamp(1, self.batch);
        let first = self.next.fetch_add(batch, Relaxed);
        first..self.clusters.min(first + batch)
    }

    pub(super) fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed)
    }
}

pub(super) struct Speculation<'a> {
    pub(super) attempt: &'a Attempt,
    pub(super) overlay: Overlay<'a>,
}

impl Speculation<'_> {
    /// Whether it is no use to give a cluster another turn.
    pub(super) fn has_failed(&self) -> bool {
        self.attempt.is_abandoned() || self.overlay.has_mispredicted
    }

    /// Enters in the overlay what a warp is about to access, and tells whether the attempt can go on.
    #[inline(never)]
    pub(super) fn admits(&mut self, access: &WarpAccess) -> bool {
        let is_atomic = access.reads() && access.writes();
        access
            .runs(access.lanes)
            .all(|(address, bytes)| match Space::of(address) {
                Space::Shared | Space::Local | Space::Param => true,
                // An atomic is nearly always there to meet other blocks' atomics.
                _ if is_atomic => false,
                _ => (self.overlay.access(address, bytes, access.writes())).is_some(),
            })
    }
}
