//! What a launch was lent: the part of the caller's borrows that a GPU never learns.

use std::ops::Range;

use super::GlobalMemory;

/// A buffer, or a view of one, that is passed to a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loan {
    /// Its first byte.
    pub address: u64,
    /// Its size.
    pub bytes: usize,
    /// Whether it was passed as `&mut`.
    pub writable: bool,
}

/// The allocations of which a kernel may use only what it was lent.
pub(crate) struct Loans(Vec<Lent>);

pub(crate) struct Lent {
    allocation: u64,
    pub(crate) loans: Vec<Loan>,
}

impl Loans {
    pub(crate) fn new(loans: &[Loan], arguments: &[u8], memory: &GlobalMemory) -> Self {
        let mut all: Vec<Lent> = Vec::new();
        for &loan in loans {
            let Some(allocation) = memory.start_of(loan.address) else {
                continue;
            };
            match all.iter_mut().find(|lent| lent.allocation == allocation) {
                Some(lent) => lent.loans.push(loan),
                None => all.push(Lent {
                    allocation,
                    loans: vec![loan],
                }),
            }
        }
        // A pointer beyond those lent is a raw one, which may use all of its allocation.
        let (words, _) = arguments.as_chunks();
        all.retain(|lent| {
            let pointers = words
                .iter()
                .map(|word| memory.start_of(u64::from_le_bytes(*word)));
            pointers
                .filter(|start| *start == Some(lent.allocation))
                .count()
                <= lent.loans.len()
        });
        Self(all)
    }

    /// The loans from the allocation that starts at `allocation`, if they restrict it.
    #[inline]
    pub(crate) fn of(&self, allocation: u64) -> Option<&Lent> {
        self.0.iter().find(|lent| lent.allocation == allocation)
    }
}

impl Lent {
    /// The addresses of a loan that permits an access.
    #[inline]
    pub(crate) fn permitting(
        &self,
        address: u64,
        bytes: usize,
        writes: bool,
    ) -> Option<Range<u64>> {
        let permitted = self.loans.iter().filter(|loan| loan.writable || !writes);
        permitted
            .map(|loan| loan.address..loan.address.saturating_add(loan.bytes as u64))
            .find(|range| range.contains(&address) && bytes as u64 <= range.end - address)
    }
}

impl Loan {
    /// How far `address` is from its nearest byte.
    pub(crate) fn distance(&self, address: u64) -> u64 {
        super::distance(address, self.address, self.bytes)
    }
}
