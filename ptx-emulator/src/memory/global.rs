//! The device's allocations.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::ops::{DerefMut, Range};

use super::addresses::{Addresses, SLOT_BYTES, quarantine};
use super::shadow::MemoryShadow;
use super::space::{CONST_MEMORY, POISON, describe, distance, is_host_address, resize_poisoned};
use crate::fault::readable;
use crate::{Error, FaultKind};

/// The unused bytes on each side of pinned or managed memory, so that an overrun is caught.
const GUARD: usize = 4096;
/// The alignment that a texture needs, which is more than the driver promises.
const ALIGN: usize = 512;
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
    /// The barrier of a cooperative grid.
    Driver,
    /// A kernel got it from `malloc`.
    Heap,
    Global(String),
    Const(String),
    /// Someone else, who has mapped it into the device under this description.
    Mapped(String),
}

/// What a report says about an allocation. It is kept for a while after the allocation is freed.
#[derive(Clone)]
struct Label {
    owner: Owner,
    /// Reports give this instead of the address, which depends on what other devices exist.
    number: u64,
    start: u64,
    length: usize,
}

impl Label {
    fn describe(&self, address: u64) -> String {
        let name = match &self.owner {
            Owner::Host => format!("the allocation #{}", self.number),
            Owner::Driver => "the grid's barrier".into(),
            Owner::Heap => format!("the `malloc` block #{}", self.number),
            Owner::Global(name) => format!("global variable `{}`", readable(name)),
            Owner::Const(name) => format!("constant variable `{}`", readable(name)),
            Owner::Mapped(description) => description.clone(),
        };
        describe(address, &name, self.start, self.length)
    }
}

pub(crate) type MappedBytes = Box<dyn DerefMut<Target = [u8]> + Send + Sync>;

struct Allocation {
    label: Label,
    storage: Storage,
    /// `None` if the host or another device can write it unseen, and for variables.
    shadow: Option<MemoryShadow>,
}

enum Storage {
    /// The contents, after a number of bytes of padding that only host memory has.
    Own(Vec<u8>, usize),
    Mapped(MappedBytes),
}

impl Storage {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Own(bytes, padding) => &bytes[*padding..],
            Self::Mapped(bytes) => bytes,
        }
    }

    #[inline]
    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Own(bytes, padding) => &mut bytes[*padding..],
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Self::Own(bytes, 1..) = self {
            quarantine(std::mem::take(bytes));
        }
    }
}

/// An allocation that several of the host's threads can read.
pub(super) struct Original<'a> {
    pub(super) start: u64,
    pub(super) bytes: &'a [u8],
    /// `None` if every byte is defined.
    pub(super) undefined: Option<&'a MemoryShadow>,
}

pub(crate) struct GlobalMemory {
    live: BTreeMap<u64, Allocation>,
    freed: VecDeque<Label>,
    addresses: Addresses,
    /// How many allocations have been numbered: only those that the program asked for.
    count: u64,
    capacity: usize,
    used: usize,
    heap_used: usize,
}

impl GlobalMemory {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            live: BTreeMap::new(),
            freed: VecDeque::new(),
            addresses: Addresses::default(),
            count: 0,
            capacity,
            used: 0,
            heap_used: 0,
        }
    }

    pub(crate) fn available(&self) -> usize {
        self.capacity - self.used
    }

    /// Whether `length` more bytes from `malloc` fit in a heap of this size.
    pub(crate) fn fits_in_heap(&self, length: usize, heap_bytes: usize) -> bool {
        accounted_size(length) <= heap_bytes.saturating_sub(self.heap_used)
    }

    /// Allocates poisoned memory.
    pub(crate) fn allocate(
        &mut self,
        length: usize,
        placement: Placement,
        owner: Owner,
    ) -> Result<u64, Error> {
        let available = self.available();
        let out_of_memory = || Error::OutOfMemory {
            requested: length,
            available,
        };
        let slack = match placement {
            Placement::Host => ALIGN + 2 * GUARD,
            Placement::Device => 0,
        };
        let mut storage = Vec::<u8>::new();
        if accounted_size(length) > available
            || length as u64 > SLOT_BYTES / 2
            || storage.try_reserve_exact(length + slack).is_err()
        {
            return Err(out_of_memory());
        }
        let (start, padding) = match placement {
            Placement::Host => {
                let host = storage.as_mut_ptr().expose_provenance();
                let start = (host + GUARD).next_multiple_of(ALIGN);
                (start as u64, start - host)
            }
            Placement::Device => {
                let start = self.addresses.take().ok_or_else(out_of_memory)?;
                match owner {
                    Owner::Const(_) => (start | CONST_MEMORY, 0),
                    _ => (start, 0),
                }
            }
        };
        self.count += u64::from(matches!(owner, Owner::Host | Owner::Heap));
        resize_poisoned(&mut storage, padding + length);
        self.used += accounted_size(length);
        if owner == Owner::Heap {
            self.heap_used += accounted_size(length);
        }
        let is_tracked =
            placement == Placement::Device && matches!(owner, Owner::Host | Owner::Heap);
        let mut shadow = is_tracked.then(MemoryShadow::default);
        shadow.iter_mut().for_each(|it| it.discard(0..length));
        let label = Label {
            owner,
            number: self.count,
            start,
            length,
        };
        let storage = Storage::Own(storage, padding);
        self.live.insert(
            start,
            Allocation {
                label,
                storage,
                shadow,
            },
        );
        Ok(start)
    }

    /// Makes memory that it does not own appear at `start`, unless an allocation is in the way.
    pub(crate) fn map(&mut self, start: u64, bytes: MappedBytes, description: String) -> bool {
        let length = bytes.len();
        let end = start.saturating_add(length.max(1) as u64);
        if self.get(start, 1).is_some() || self.live.range(start..end).next().is_some() {
            return false;
        }
        let label = Label {
            owner: Owner::Mapped(description),
            number: 0,
            start,
            length,
        };
        let storage = Storage::Mapped(bytes);
        self.live.insert(
            start,
            Allocation {
                label,
                storage,
                shadow: None,
            },
        );
        true
    }

    pub(crate) fn unmap(&mut self, start: u64) {
        if let Entry::Occupied(it) = self.live.entry(start)
            && let Storage::Mapped(_) = it.get().storage
        {
            let label = it.remove().label;
            self.remember(label);
        }
    }

    /// An address that nothing else will get, with room for `length` bytes.
    pub(crate) fn reserve(&mut self, length: usize) -> Option<u64> {
        (self.addresses.take()).filter(|_| length as u64 <= SLOT_BYTES / 2)
    }

    fn remember(&mut self, freed: Label) {
        self.freed.truncate(REMEMBERED - 1);
        self.freed.push_front(freed);
    }

    /// Frees the allocation that starts at `start`, and says whether `owner` had one there.
    pub(crate) fn free(&mut self, start: u64, owner: &Owner) -> bool {
        let label = match self.live.entry(start) {
            Entry::Occupied(it) if it.get().label.owner == *owner => it.remove().label,
            _ => return false,
        };
        self.used -= accounted_size(label.length);
        if *owner == Owner::Heap {
            self.heap_used -= accounted_size(label.length);
        }
        self.remember(label);
        true
    }

    /// The start of the allocation that `address` points into, or just past.
    pub(crate) fn start_of(&self, address: u64) -> Option<u64> {
        let (&start, allocation) = self.live.range(..=address).next_back()?;
        (address - start <= allocation.label.length as u64).then_some(start)
    }

    /// The start, the contents and the shadow of the last allocation that starts at or before `address`.
    #[inline]
    pub(crate) fn at_or_before(
        &mut self,
        address: u64,
    ) -> Option<(u64, &mut [u8], Option<&mut MemoryShadow>)> {
        let (&start, allocation) = self.live.range_mut(..=address).next_back()?;
        Some((
            start,
            allocation.storage.bytes_mut(),
            allocation.shadow.as_mut(),
        ))
    }

    /// As [`at_or_before`](Self::at_or_before), but not for mapped memory, which may have a second address.
    pub(super) fn own_at_or_before(&self, address: u64) -> Option<Original<'_>> {
        let (&start, allocation) = self.live.range(..=address).next_back()?;
        matches!(allocation.storage, Storage::Own(..)).then(|| Original {
            start,
            bytes: allocation.storage.bytes(),
            undefined: allocation.shadow.as_ref().filter(|it| it.any()),
        })
    }

    /// The bytes at `address`, if one allocation holds them all.
    pub(crate) fn get(&self, address: u64, length: usize) -> Option<&[u8]> {
        let (&start, allocation) = self.live.range(..=address).next_back()?;
        let offset = usize::try_from(address - start).ok()?;
        allocation.storage.bytes().get(offset..)?.get(..length)
    }

    /// The allocation that holds all these bytes, and their range in it.
    fn find(&mut self, address: u64, length: usize) -> Option<(&mut Allocation, Range<usize>)> {
        let (&start, allocation) = self.live.range_mut(..=address).next_back()?;
        let offset = usize::try_from(address - start).ok()?;
        let end = offset.checked_add(length)?;
        (end <= allocation.label.length).then_some((allocation, offset..end))
    }

    /// The bytes at `address`, which the caller will write.
    pub(crate) fn get_mut(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (allocation, range) = self.find(address, length)?;
        if let Some(shadow) = &mut allocation.shadow {
            shadow.overwrite([range.clone()]);
        }
        Some(&mut allocation.storage.bytes_mut()[range])
    }

    /// As [`get_mut`](Self::get_mut), for a caller that may write them at any time.
    pub(crate) fn expose(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (allocation, range) = self.find(address, length)?;
        allocation.shadow = None;
        Some(&mut allocation.storage.bytes_mut()[range])
    }

    /// The runs of these bytes that have never been written, as offsets from `address`.
    pub(crate) fn unwritten(&mut self, address: u64, length: usize) -> Vec<Range<usize>> {
        let Some((
            Allocation {
                shadow: Some(shadow),
                ..
            },
            range,
        )) = self.find(address, length)
        else {
            return Vec::new();
        };
        let runs = shadow.runs(range.clone()).into_iter();
        runs.map(|run| run.start - range.start..run.end - range.start)
            .collect()
    }

    /// Makes it as if these runs, which are offsets from `address`, had never been written.
    pub(crate) fn discard(&mut self, address: u64, runs: &[Range<usize>]) {
        for run in runs {
            let found = self.find(address.wrapping_add(run.start as u64), run.len());
            if let Some((
                Allocation {
                    shadow: Some(shadow),
                    ..
                },
                range,
            )) = found
            {
                shadow.discard(range);
            }
        }
    }

    /// The kind of fault that a failed access at `address` is, and a description of the address.
    #[cold]
    pub(crate) fn explain(&self, address: u64) -> (FaultKind, String) {
        let before = self.live.range(..=address).next_back();
        let after = self.live.range(address..).next();
        let live = before.into_iter().chain(after);
        let live = live.map(|(_, it)| (&it.label, false));
        let freed = self.freed.iter().map(|label| (label, true));
        let gap = |&(label, _): &(&Label, bool)| distance(address, label.start, label.length);
        // Host memory is dense, so an allocation far from the address says nothing about it.
        let reach = if is_host_address(address) {
            GUARD as u64
        } else {
            SLOT_BYTES / 2
        };
        match live
            .chain(freed)
            .min_by_key(gap)
            .filter(|it| gap(it) < reach)
        {
            Some((label, false)) => (FaultKind::OutOfBounds, label.describe(address)),
            Some((label, true)) => {
                let fate = match label.owner {
                    Owner::Mapped(_) => " and is no longer mapped",
                    _ => " and has been freed",
                };
                (FaultKind::UseAfterFree, label.describe(address) + fate)
            }
            None => (FaultKind::OutOfBounds, self.describe_wild(address).into()),
        }
    }

    /// Describes an address that is near no allocation.
    fn describe_wild(&self, address: u64) -> &'static str {
        const NEAR: u64 = 1 << 16;
        if address < NEAR {
            "through a null pointer"
        } else if address.abs_diff(POISON) < NEAR {
            "outside every allocation, through a pointer that was never written"
        } else if self.addresses.is_foreign(address) {
            "outside every allocation, through a pointer of another device"
        } else {
            "outside every allocation"
        }
    }
}

/// The size that counts against the capacity. The minimum bounds the number of tiny allocations.
fn accounted_size(length: usize) -> usize {
    length.max(16)
}
