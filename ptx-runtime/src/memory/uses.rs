//! Orders the work on one allocation across streams.
//!
//! For each range of bytes we remember the stream that wrote it last and those that have read it
//! since. A stream that is new to a range waits for the writer, and before it writes also for the
//! readers. Events are recorded only at that moment, so work that stays on its streams costs no
//! driver call.
//!
//! A claim is made before its work is queued. No conflicting claim can come in between, because it
//! would need a borrow of the same bytes. That is why ranges are exact: the halves of
//! `split_at_mut` are borrowed separately.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::stream::Queue;
use crate::{Result, lock};

/// What a piece of work does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Ordered as a write, but made under a shared borrow: a kernel whose stores are unknown.
    MaybeWrite,
    Write,
}

pub(crate) struct Uses {
    /// For each `Access`, the bits of the queues that may make it anywhere without a claim.
    admitted: [AtomicU64; 3],
    /// The context whose queues those bits stand for.
    context_id: u64,
    /// Covers the allocation in order.
    segments: Mutex<Vec<Segment>>,
}

/// A range of bytes with one history.
#[derive(Clone)]
struct Segment {
    end: usize,
    /// It may have read since, too.
    writer: Option<Arc<Queue>>,
    /// They have waited for the writer.
    readers: Vec<Arc<Queue>>,
    /// Users from before a `MaybeWrite`. As they shared the borrow with it, they may have queued
    /// their work after it waited for them, so the next `Write` waits for them again.
    displaced: Vec<Arc<Queue>>,
}

impl Uses {
    pub(super) fn new(context_id: u64, bytes: usize) -> Self {
        let whole = Segment {
            end: bytes,
            writer: None,
            readers: Vec::new(),
            displaced: Vec::new(),
        };
        Self {
            admitted: Default::default(),
            context_id,
            segments: Mutex::new(vec![whole]),
        }
    }

    /// Whether the queue with this context and bit can skip [`Self::claim`]. Takes no lock.
    #[inline]
    pub(super) fn admits(&self, context_id: u64, bit: u64, access: Access) -> bool {
        self.context_id == context_id
            && self.admitted[access as usize].load(Ordering::Acquire) & bit != 0
    }

    /// Makes `queue` wait for conflicting work on the range, and notes its own.
    pub(crate) fn claim(
        &self,
        range: Range<usize>,
        access: Access,
        queue: &Arc<Queue>,
    ) -> Result<()> {
        let mut segments = lock(&self.segments);
        let touched = &segments[overlapping(&segments, &range)];
        if touched.iter().all(|segment| segment.admits(queue, access)) {
            return Ok(());
        }
        for other in conflicts(touched, access, Some(queue)) {
            queue.wait_for(other)?;
        }
        self.update(&mut segments, range, &|segment| segment.note(queue, access))
    }

    /// Makes the host wait for conflicting work on the range.
    pub(super) fn claim_for_host(&self, range: Range<usize>, access: Access) -> Result<()> {
        let mut segments = lock(&self.segments);
        for queue in conflicts(&segments[overlapping(&segments, &range)], access, None) {
            queue.synchronize()?;
        }
        self.update(&mut segments, range, &|segment| {
            // Under a shared borrow, another thread may be queueing a read on the writer's stream.
            segment.readers.extend(segment.writer.take());
            if access == Access::Write {
                segment.clear();
            }
            Ok(())
        })
    }

    /// Notes that all work on the range, which the caller has borrowed mutably, is done.
    pub(super) fn forget(&self, range: Range<usize>) -> Result<()> {
        self.update(&mut lock(&self.segments), range, &|segment| {
            segment.clear();
            Ok(())
        })
    }

    /// A queue of the allocation's own context that has used its start, if there is one.
    pub(super) fn recent_queue(&self) -> Option<Arc<Queue>> {
        let segments = lock(&self.segments);
        segments[0]
            .queues()
            .rfind(|queue| queue.context().id == self.context_id)
            .cloned()
    }

    fn update(
        &self,
        segments: &mut Vec<Segment>,
        range: Range<usize>,
        change: &dyn Fn(&mut Segment) -> Result<()>,
    ) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        // A queue may be dropped below, and its bit be given to a new one at once.
        self.publish([0; 3]);
        split_at(segments, range.start);
        split_at(segments, range.end);
        let changed = overlapping(segments, &range);
        segments[changed.clone()].iter_mut().try_for_each(change)?;
        for index in (changed.start.max(1)..segments.len().min(changed.end + 1)).rev() {
            if segments[index - 1].has_history_of(&segments[index]) {
                segments.remove(index - 1);
            }
        }

        let mut admitted = [u64::MAX; 3];
        for segment in segments {
            let own = segment
                .queues()
                .filter(|queue| queue.context().id == self.context_id);
            let bits = own.fold(0, |bits, queue| bits | queue.bit);
            for access in [Access::Read, Access::MaybeWrite, Access::Write] {
                admitted[access as usize] &= if segment.only_writer_conflicts(access) {
                    bits
                } else {
                    0
                };
            }
            if admitted == [0; 3] {
                break;
            }
        }
        self.publish(admitted);
        Ok(())
    }

    fn publish(&self, admitted: [u64; 3]) {
        for (published, bits) in self.admitted.iter().zip(admitted) {
            published.store(bits, Ordering::Release);
        }
    }
}

impl Segment {
    /// The queues that have seen the last write.
    fn queues(&self) -> impl DoubleEndedIterator<Item = &Arc<Queue>> {
        self.writer.iter().chain(&self.readers)
    }

    /// The queues whose work must be done before an access.
    fn conflicts(&self, access: Access) -> [&[Arc<Queue>]; 3] {
        match access {
            Access::Read => [self.writer.as_slice(), &[], &[]],
            Access::MaybeWrite => [self.writer.as_slice(), &self.readers, &[]],
            Access::Write => [self.writer.as_slice(), &self.readers, &self.displaced],
        }
    }

    fn only_writer_conflicts(&self, access: Access) -> bool {
        matches!(self.conflicts(access), [_, [], []])
    }

    fn admits(&self, queue: &Arc<Queue>, access: Access) -> bool {
        self.only_writer_conflicts(access) && self.queues().any(|user| Arc::ptr_eq(user, queue))
    }

    /// Adds an access by a queue that has waited for all conflicts.
    fn note(&mut self, queue: &Arc<Queue>, access: Access) -> Result<()> {
        match access {
            _ if self.admits(queue, access) => {}
            Access::Read => enlist(&mut self.readers, queue)?,
            Access::MaybeWrite => {
                for user in self.writer.iter().chain(&self.readers) {
                    enlist(&mut self.displaced, user)?;
                }
                self.displaced.retain(|user| !Arc::ptr_eq(user, queue));
                self.readers.clear();
                self.writer = Some(Arc::clone(queue));
            }
            Access::Write => {
                self.clear();
                self.writer = Some(Arc::clone(queue));
            }
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.writer = None;
        self.readers.clear();
        self.displaced.clear();
    }

    fn has_history_of(&self, other: &Self) -> bool {
        let mut lists = self
            .conflicts(Access::Write)
            .into_iter()
            .zip(other.conflicts(Access::Write));
        lists.all(|(ours, theirs)| {
            ours.iter()
                .map(Arc::as_ptr)
                .eq(theirs.iter().map(Arc::as_ptr))
        })
    }
}

/// Adds a queue to a list of users. Spent ones leave, or else a table that short-lived streams
/// read would keep them all alive.
fn enlist(users: &mut Vec<Arc<Queue>>, queue: &Arc<Queue>) -> Result<()> {
    for index in (0..users.len()).rev() {
        if Arc::ptr_eq(&users[index], queue) || users[index].yields_to(queue)? {
            users.remove(index);
        }
    }
    users.push(Arc::clone(queue));
    Ok(())
}

/// The indices of the segments that share a byte with the range.
fn overlapping(segments: &[Segment], range: &Range<usize>) -> Range<usize> {
    if range.is_empty() {
        return 0..0;
    }
    containing(segments, range.start)..containing(segments, range.end - 1) + 1
}

fn containing(segments: &[Segment], offset: usize) -> usize {
    segments.partition_point(|segment| segment.end <= offset)
}

fn split_at(segments: &mut Vec<Segment>, offset: usize) {
    let index = containing(segments, offset);
    let start = if index == 0 {
        0
    } else {
        segments[index - 1].end
    };
    if start < offset {
        let before = Segment {
            end: offset,
            ..segments[index].clone()
        };
        segments.insert(index, before);
    }
}

/// The queues, each once, that `claimant` or else the host must wait for.
fn conflicts<'a>(
    segments: &'a [Segment],
    access: Access,
    claimant: Option<&Arc<Queue>>,
) -> Vec<&'a Queue> {
    let mut found = Vec::<&Queue>::new();
    for segment in segments {
        if claimant.is_some_and(|queue| segment.admits(queue, access)) {
            continue;
        }
        for queue in segment.conflicts(access).into_iter().flatten() {
            let is_claimant = claimant.is_some_and(|claimant| Arc::ptr_eq(claimant, queue));
            if !is_claimant && !found.iter().any(|&seen| std::ptr::eq(seen, &**queue)) {
                found.push(queue);
            }
        }
    }
    found
}
