//! Finds races on shared memory, by vector clocks.
//!
//! Each access is stamped with the block's time, which advances whenever threads synchronise. A
//! thread's clock says, for every other thread, before which time its accesses are ordered before
//! this thread's. A barrier of the whole block orders everything, so it only moves `floor`, and
//! most kernels never need a clock.
//!
//! A cell remembers one write and two reads. That can miss a race, but never invents one.

use std::collections::HashMap;
use std::rc::Rc;

use crate::lanes::{self, Mask};

/// How many addresses keep a clock of their own. Any further ones share one.
const SIGNAL_ADDRESSES: usize = 1024;

/// How many warps' reads wait to be entered in the cells.
const PENDING_READS: usize = 2048;

type Time = u32;

/// What a thread, barrier or atomic variable knows to have happened. Empty if nothing.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<[Time]>>);

impl Clock {
    fn join(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (Some(own), Some(other)) if !Rc::ptr_eq(own, other) => {
                for (own, &other) in Rc::make_mut(own).iter_mut().zip(other.iter()) {
                    *own = other.max(*own);
                }
            }
            (None, Some(_)) => self.clone_from(other),
            _ => {}
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

/// Which other accesses an access cannot race with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Strength {
    #[default]
    Plain,
    /// Volatile or atomic: any that is not plain.
    Strong,
    /// A compare-and-swap: also any read, since its loop starts from a plain one as a guess.
    Swap,
}

/// An access, as it is remembered.
#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    time: Time,
    pub(super) line: u32,
    pub(super) thread: u16,
    strength: Strength,
}

impl Touch {
    #[inline(always)]
    pub(super) fn new(thread: usize, line: u32, strength: Strength) -> Self {
        Self {
            time: 0,
            line,
            thread: thread as u16,
            strength,
        }
    }

    fn warp_bit(self) -> u32 {
        1 << (self.thread / 32)
    }
}

/// The reads of one instruction in one warp.
pub(super) struct Reads {
    pub(super) offsets: [u32; 32],
    pub(super) lanes: Mask,
    pub(super) bytes: usize,
    /// The read of lane 0, which the others differ from only in their thread.
    pub(super) first_lane: Touch,
}

/// Two accesses that race.
pub(super) struct Conflict {
    pub(super) earlier: Touch,
    /// Whether the earlier one is a write.
    pub(super) wrote: bool,
    later: Touch,
}

impl Conflict {
    /// The lane of the later access.
    pub(super) fn lane(&self) -> usize {
        usize::from(self.later.thread % 32)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Touch,
    /// The oldest read that may still matter, and the latest by another thread.
    reads: [Touch; 2],
    /// The warps that have stored the value of `write` again, and so may read it.
    agreeing_warps: u32,
}

pub(super) struct RaceDetector {
    /// A cell covers `1 << cell_shift` bytes: the kernel's narrowest access.
    cell_shift: u32,
    cells: Vec<Cell>,
    /// Whether a cell has been changed since the last barrier of the whole block.
    changed: bool,
    /// Until then no read can race, so reads wait here. Mostly, the next barrier discards them.
    pending: Vec<Reads>,
    order: Order,
    signals: HashMap<u64, Clock>,
    other_signals: Clock,
}

/// Which accesses are ordered before which.
struct Order {
    now: Time,
    /// Everything before this time is ordered before everything since.
    floor: Time,
    /// Whether shared memory has been used since `floor`.
    touched: bool,
    clocks: Vec<Clock>,
}

impl Order {
    #[inline(always)]
    fn precedes(&self, earlier: Touch, later: Touch) -> bool {
        earlier.time < self.floor
            || earlier.thread == later.thread
            || self.clocks[usize::from(later.thread)]
                .0
                .as_ref()
                .is_some_and(|clock| earlier.time < clock[usize::from(earlier.thread)])
    }

    #[inline(always)]
    fn check(&self, earlier: Touch, wrote: bool, later: Touch) -> Result<(), Conflict> {
        let is_exempt = || match later.strength {
            Strength::Plain => false,
            Strength::Swap if !wrote => true,
            _ => earlier.strength != Strength::Plain,
        };
        if self.precedes(earlier, later) || is_exempt() {
            Ok(())
        } else {
            Err(Conflict {
                earlier,
                wrote,
                later,
            })
        }
    }

    #[inline(always)]
    fn read(&self, cell: &mut Cell, read: Touch) -> Result<(), Conflict> {
        if cell.agreeing_warps & read.warp_bit() == 0 && cell.write.strength != Strength::Swap {
            self.check(cell.write, true, read)?;
        }
        self.remember_read(cell, read);
        Ok(())
    }

    #[inline(always)]
    fn remember_read(&self, cell: &mut Cell, read: Touch) {
        let place = usize::from(!self.precedes(cell.reads[0], read));
        cell.reads[place] = read;
    }
}

impl RaceDetector {
    /// `access_sizes` has a bit for each size of access that the kernel can make.
    pub(super) fn new(threads: usize, bytes: usize, access_sizes: usize) -> Self {
        let cell_shift = (access_sizes | 8).trailing_zeros();
        Self {
            cell_shift,
            cells: vec![Cell::default(); (bytes >> cell_shift) + 1],
            changed: false,
            pending: Vec::new(),
            order: Order {
                now: 1,
                floor: 1,
                touched: false,
                clocks: vec![Clock::default(); threads],
            },
            signals: HashMap::new(),
            other_signals: Clock::default(),
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, mut reads: Reads) -> Result<(), Conflict> {
        reads.first_lane = self.stamp(reads.first_lane);
        if self.changed || self.pending.len() == PENDING_READS {
            self.enter_pending()?;
            return self.enter(&reads);
        }
        self.pending.push(reads);
        Ok(())
    }

    fn enter_pending(&mut self) -> Result<(), Conflict> {
        let mut pending = std::mem::take(&mut self.pending);
        pending.drain(..).try_for_each(|reads| self.enter(&reads))?;
        self.pending = pending;
        Ok(())
    }

    fn enter(&mut self, reads: &Reads) -> Result<(), Conflict> {
        let count = reads.bytes.div_ceil(1 << self.cell_shift);
        for lane in lanes::each(reads.lanes) {
            let read = Touch {
                thread: reads.first_lane.thread + lane as u16,
                ..reads.first_lane
            };
            for cell in &mut self.cells[reads.offsets[lane] as usize >> self.cell_shift..][..count]
            {
                self.order.read(cell, read)?;
            }
        }
        Ok(())
    }

    /// A store, or with `also_reads` an atomic update, that has turned `before` into `after`.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        offset: usize,
        before: &[u8],
        after: &[u8],
        touch: Touch,
        also_reads: bool,
    ) -> Result<(), Conflict> {
        let write = self.stamp(touch);
        if !self.pending.is_empty() {
            self.enter_pending()?;
        }
        let cells = &mut self.cells[offset >> self.cell_shift..][..after.len() >> self.cell_shift];
        let (size, is_one_cell) = (1 << self.cell_shift, cells.len() == 1);
        for (index, cell) in cells.iter_mut().enumerate() {
            // The caller's sizes are constants, so that comparing the whole is one instruction.
            let part = index * size..(index + 1) * size;
            if before != after && (is_one_cell || before[part.clone()] != after[part]) {
                self.order.check(cell.write, true, write)?;
                self.order.check(cell.reads[0], false, write)?;
                self.order.check(cell.reads[1], false, write)?;
                (cell.write, cell.agreeing_warps, self.changed) = (write, 0, true);
            } else if also_reads {
                self.order.read(cell, write)?;
            } else {
                // Like a read, a store of the same value is at odds only with a later change.
                self.order.remember_read(cell, write);
                cell.agreeing_warps |= write.warp_bit();
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn stamp(&mut self, touch: Touch) -> Touch {
        self.order.touched = true;
        Touch {
            time: self.order.now,
            ..touch
        }
    }

    /// Orders every access so far before every later one.
    pub(super) fn order_all(&mut self) {
        if self.order.now > Time::MAX / 2 {
            self.cells.fill(Cell::default());
            self.order.now = 0;
        }
        self.order.now += 1;
        self.order.floor = self.order.now;
        self.changed = false;
        self.pending.clear();
        if std::mem::take(&mut self.order.touched) {
            self.order.clocks.fill(Clock::default());
            self.signals.clear();
            self.other_signals = Clock::default();
        }
    }

    /// Adds to `clock` what these threads have done and know.
    pub(super) fn publish(&mut self, threads: impl Iterator<Item = usize>, clock: &mut Clock) {
        if self.order.now == Time::MAX - 1 {
            self.order_all();
        }
        let order = &mut self.order;
        if !order.touched {
            return;
        }
        order.now += 1;
        let mut joined = &Clock::default();
        for thread in threads {
            // Threads that synchronised together share a clock, which is joined once.
            if !order.clocks[thread].is_same(joined) {
                joined = &order.clocks[thread];
                clock.join(joined);
            }
            let times = clock
                .0
                .get_or_insert_with(|| vec![0; order.clocks.len()].into());
            Rc::make_mut(times)[thread] = order.now;
        }
    }

    /// Lets threads that have published to `clock` know all that it knows.
    pub(super) fn adopt(&mut self, threads: impl Iterator<Item = usize>, clock: &Clock) {
        threads.for_each(|thread| self.order.clocks[thread].clone_from(clock));
    }

    /// Orders a thread after those that have written atomically to `address`.
    pub(super) fn acquire(&mut self, thread: usize, address: u64) {
        self.order.clocks[thread].join(self.signals.get(&address).unwrap_or(&self.other_signals));
    }

    /// Orders a thread before those that go on to read `address` atomically.
    pub(super) fn release(&mut self, thread: usize, address: u64) {
        if !self.order.touched {
            return;
        }
        let has_room = self.signals.len() < SIGNAL_ADDRESSES;
        let own = self
            .signals
            .remove(&address)
            .or_else(|| has_room.then(Clock::default));
        let is_own = own.is_some();
        let mut clock = own.unwrap_or_else(|| std::mem::take(&mut self.other_signals));
        self.publish([thread].into_iter(), &mut clock);
        if is_own {
            self.signals.insert(address, clock);
        } else {
            self.other_signals = clock;
        }
    }
}
