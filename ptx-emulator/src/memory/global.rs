//! The device's allocations.

use std::collections::{BTreeMap, VecDeque};

use super::{CONST_MEMORY, DEVICE_MEMORY, describe, resize_poisoned};
use crate::fault::readable;
use crate::{Error, FaultKind, limits};

/// The spacing of allocations: no 32-bit index into one reaches the next.
const STRIDE: u64 = 1 << 36;
/// The alignment that the driver promises.
const ALIGN: usize = 256;
/// How many freed allocations are remembered. An older one is reported as out of bounds.
const REMEMBERED: usize = 1 << 14;

/// Who can reach an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Only the device.
    Device,
    /// Also the host, at the same address, whose provenance is exposed: pinned or managed memory.
    Host,
}

/// Whom an allocation belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Host,
    /// A kernel got it from `malloc`.
    Heap,
    Global(String),
    Const(String),
}

pub(crate) struct Allocation {
    owner: Owner,
    length: usize,
    /// The contents, after `padding` bytes that align them for the host. Empty once freed.
    storage: Vec<u8>,
    padding: usize,
}

impl Allocation {
    #[inline]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.padding..][..self.length]
    }

    fn describe(&self, start: u64, address: u64) -> String {
        let name = match &self.owner {
            Owner::Host => format!("the allocation at {start:#x}"),
            Owner::Heap => format!("the `malloc` block at {start:#x}"),
            Owner::Global(name) => format!("global variable `{}`", readable(name)),
            Owner::Const(name) => format!("constant variable `{}`", readable(name)),
        };
        describe(address, &name, start, self.length)
    }
}

pub(crate) struct GlobalMemory {
    live: BTreeMap<u64, Allocation>,
    freed: VecDeque<(u64, Allocation)>,
    /// Addresses are not reused, so that a stale pointer stays invalid.
    next_address: u64,
    capacity: usize,
    used: usize,
    heap_used: usize,
}

impl GlobalMemory {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            live: BTreeMap::new(),
            freed: VecDeque::new(),
            next_address: DEVICE_MEMORY + STRIDE / 2,
            capacity,
            used: 0,
            heap_used: 0,
        }
    }

    pub(crate) fn available(&self) -> usize {
        self.capacity - self.used
    }

    /// Allocates poisoned memory.
    pub(crate) fn allocate(
        &mut self,
        length: usize,
        placement: Placement,
        owner: Owner,
    ) -> Result<u64, Error> {
        let available = match owner {
            Owner::Heap => self.available().min(limits::HEAP_BYTES - self.heap_used),
            _ => self.available(),
        };
        let mut storage = Vec::<u8>::new();
        if charge(length) > available
            || length as u64 > STRIDE / 2
            || self.next_address >= CONST_MEMORY
            || storage.try_reserve_exact(length + ALIGN).is_err()
        {
            return Err(Error::OutOfMemory {
                requested: length,
                available,
            });
        }
        let (start, padding) = match placement {
            Placement::Host => {
                let host = storage.as_mut_ptr().expose_provenance();
                let start = host.next_multiple_of(ALIGN);
                (start as u64, start - host)
            }
            Placement::Device => {
                let tag = if matches!(owner, Owner::Const(_)) {
                    CONST_MEMORY
                } else {
                    0
                };
                self.next_address += STRIDE;
                ((self.next_address - STRIDE) | tag, 0)
            }
        };
        resize_poisoned(&mut storage, padding + length);
        self.used += charge(length);
        if owner == Owner::Heap {
            self.heap_used += charge(length);
        }
        self.live.insert(
            start,
            Allocation {
                owner,
                length,
                storage,
                padding,
            },
        );
        Ok(start)
    }

    /// Frees the allocation that starts at `start`, and says whether `owner` had one there.
    pub(crate) fn free(&mut self, start: u64, owner: &Owner) -> bool {
        let owned = self
            .live
            .get(&start)
            .is_some_and(|found| found.owner == *owner);
        if owned && let Some(mut allocation) = self.live.remove(&start) {
            self.used -= charge(allocation.length);
            if *owner == Owner::Heap {
                self.heap_used -= charge(allocation.length);
            }
            allocation.storage = Vec::new();
            if self.freed.len() == REMEMBERED {
                self.freed.pop_back();
            }
            self.freed.push_front((start, allocation));
        }
        owned
    }

    /// The start of the allocation that `address` points into, or just past.
    pub(crate) fn start_of(&self, address: u64) -> Option<u64> {
        let (&start, allocation) = self.live.range(..=address).next_back()?;
        (address - start <= allocation.length as u64).then_some(start)
    }

    /// The last allocation that starts at or before `address`, with its start.
    #[inline]
    pub(crate) fn at_or_before(&mut self, address: u64) -> Option<(u64, &mut Allocation)> {
        let (&start, allocation) = self.live.range_mut(..=address).next_back()?;
        Some((start, allocation))
    }

    /// The bytes at `address`, if one allocation holds them all.
    pub(crate) fn get(&self, address: u64, length: usize) -> Option<&[u8]> {
        let (&start, allocation) = self.live.range(..=address).next_back()?;
        let offset = usize::try_from(address - start).ok()?;
        allocation.storage[allocation.padding..]
            .get(offset..)?
            .get(..length)
    }

    pub(crate) fn get_mut(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (start, allocation) = self.at_or_before(address)?;
        let offset = usize::try_from(address - start).ok()?;
        allocation.bytes_mut().get_mut(offset..)?.get_mut(..length)
    }

    /// Says where `address` is, and what kind of bug it is for an access there to fail.
    #[cold]
    pub(crate) fn explain(&self, address: u64) -> (FaultKind, String) {
        let before = self.live.range(..=address).next_back();
        let after = self.live.range(address..).next();
        let live = before
            .into_iter()
            .chain(after)
            .map(|(&start, found)| (start, found, false));
        let freed = self
            .freed
            .iter()
            .map(|(start, found)| (*start, found, true));
        let distance = |&(start, allocation, _): &(u64, &Allocation, bool)| {
            super::distance(address, start, allocation.length)
        };
        let nearest = live.chain(freed).min_by_key(distance);
        // Host memory is dense, so an allocation far from the address says nothing about it.
        let reach = if super::is_host_address(address) {
            1 << 16
        } else {
            STRIDE / 2
        };
        match nearest.filter(|nearest| distance(nearest) < reach) {
            Some((start, allocation, false)) => {
                (FaultKind::OutOfBounds, allocation.describe(start, address))
            }
            Some((start, allocation, true)) => {
                let place = allocation.describe(start, address);
                (
                    FaultKind::UseAfterFree,
                    format!("{place} and has been freed"),
                )
            }
            None if address < 1 << 16 => (FaultKind::OutOfBounds, "through a null pointer".into()),
            None => (FaultKind::OutOfBounds, "outside every allocation".into()),
        }
    }
}

/// What an allocation counts for, so that many tiny ones are bounded too.
fn charge(length: usize) -> usize {
    length.max(16)
}
