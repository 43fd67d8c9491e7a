//! A copy of an allocation, made a page at a time, that knows which bytes were accessed.

use std::borrow::Cow;
use std::ops::Range;

use super::global::{GlobalMemory, Original};
use super::shadow::{MemoryShadow, runs, words};

const PAGE_BYTES: usize = 4096;
const PAGE_WORDS: usize = PAGE_BYTES / 64;
/// The part of an allocation that one job of a commit fills.
const JOB_BYTES: usize = 64 * PAGE_BYTES;

pub(crate) struct PagedCopy {
    /// The allocation's address.
    pub(crate) start: u64,
    /// As long as the original. The host gives memory only to the pages that have been copied.
    pub(super) bytes: Vec<u8>,
    pub(super) shadow: Option<MemoryShadow>,
    /// `None` for a page that has not been copied.
    pages: Vec<Option<Box<Footprint>>>,
}

/// The bytes of a page that have been accessed, a bit each.
#[derive(Clone)]
struct Footprint {
    accessed: [u64; PAGE_WORDS],
    written: [u64; PAGE_WORDS],
}

impl PagedCopy {
    #[cold]
    pub(super) fn new(original: &Original<'_>) -> Self {
        let length = original.bytes.len();
        Self {
            start: original.start,
            bytes: vec![0; length],
            shadow: original.undefined.map(|_| MemoryShadow::defined(length)),
            pages: vec![None; length.div_ceil(PAGE_BYTES)],
        }
    }

    /// Records an access, and copies its pages unless that has been done.
    #[inline]
    pub(super) fn access(&mut self, original: &Original<'_>, bytes: Range<usize>, writes: bool) {
        for (word, bits) in words(bytes) {
            let page = match &mut self.pages[word / PAGE_WORDS] {
                Some(page) => page,
                None => self.copy_page(original, word / PAGE_WORDS),
            };
            page.accessed[word % PAGE_WORDS] |= bits;
            if writes {
                page.written[word % PAGE_WORDS] |= bits;
            }
        }
    }

    #[cold]
    fn copy_page(&mut self, original: &Original<'_>, index: usize) -> &mut Footprint {
        let page = index * PAGE_BYTES..self.bytes.len().min((index + 1) * PAGE_BYTES);
        self.bytes[page.clone()].copy_from_slice(&original.bytes[page.clone()]);
        if let Some((copy, original)) = self.shadow.as_mut().zip(original.undefined) {
            (original.runs(page).into_iter()).for_each(|run| copy.discard(run));
        }
        self.pages[index].insert(Box::new(Footprint {
            accessed: [0; PAGE_WORDS],
            written: [0; PAGE_WORDS],
        }))
    }

    /// The size of the pages that have been copied.
    pub(crate) fn copied_bytes(&self) -> usize {
        PAGE_BYTES * self.pages.iter().flatten().count()
    }

    /// The runs of bytes that have been written, in the part of a job that starts at `start`.
    fn written(&self, start: usize) -> Vec<Range<usize>> {
        let indices = start / PAGE_BYTES..self.pages.len().min((start + JOB_BYTES) / PAGE_BYTES);
        let pages = indices.filter_map(|index| Some((index, self.pages[index].as_deref()?)));
        runs(
            pages
                .flat_map(|(index, page)| (index * PAGE_WORDS..).zip(page.written.iter().copied())),
        )
    }

    /// Whether a byte has been written in one copy of an allocation and accessed in another.
    pub(crate) fn conflict(copies: &[Self]) -> bool {
        (0..copies[0].pages.len()).any(|page| {
            let mut footprints = copies.iter().filter_map(|copy| copy.pages[page].as_deref());
            let Some(mut earlier) = footprints.next().map(Cow::Borrowed) else {
                return false;
            };
            footprints.any(|footprint| earlier.to_mut().add(footprint))
        })
    }

    /// Writes the copies of an allocation back to it, by jobs that threads can share.
    pub(crate) fn commit<'a>(
        copies: &'a [Self],
        memory: &'a mut GlobalMemory,
    ) -> impl Iterator<Item = impl FnOnce()> + Send {
        let original = memory.at_or_before(copies[0].start);
        let (_, bytes, shadow) = original.expect("they were copied from there");
        if let Some(shadow) = shadow.filter(|shadow| shadow.any()) {
            let written = |start| copies.iter().flat_map(move |copy| copy.written(start));
            shadow.overwrite((0..bytes.len()).step_by(JOB_BYTES).flat_map(written));
        }
        let parts = (0..).step_by(JOB_BYTES).zip(bytes.chunks_mut(JOB_BYTES));
        parts.map(move |(start, part)| {
            move || {
                for copy in copies {
                    for run in copy.written(start) {
                        part[run.start - start..run.end - start].copy_from_slice(&copy.bytes[run]);
                    }
                }
            }
        })
    }
}

impl Footprint {
    /// Adds another thread's accesses, and tells whether they conflict with those so far.
    fn add(&mut self, other: &Self) -> bool {
        let mut conflicts = 0;
        for at in 0..PAGE_WORDS {
            conflicts |=
                self.written[at] & other.accessed[at] | self.accessed[at] & other.written[at];
            self.accessed[at] |= other.accessed[at];
            self.written[at] |= other.written[at];
        }
        conflicts != 0
    }
}
