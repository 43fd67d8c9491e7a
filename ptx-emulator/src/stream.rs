//! Streams, events and graphs.
//!
//! Work runs only when something waits for it, and then only the work that is waited for. So a
//! program that lacks a wait gets a wrong result every time, where a GPU might give one rarely.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::device::{SharedDevice, Work};
use crate::{Emulator, Error, Launch, lock};

/// How much a stream holds before its oldest work runs unasked, as when a GPU's queue is full.
const CAPACITY: usize = 4096;

/// A queue of work on an [`Emulator`]. A clone is the same stream.
#[derive(Clone)]
pub struct Stream(Arc<Shared>);

struct Shared {
    device: SharedDevice,
    /// Locked while its first item runs, so that a thread which waits for the item waits here.
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// Each item with its ticket, which is higher than that of any earlier item on any stream.
    pending: VecDeque<(u64, Item)>,
    capture: Option<Vec<Arc<Work>>>,
}

enum Item {
    Work(Arc<Work>),
    Wait(Event),
    /// Notes the device's clock.
    Record(Arc<OnceLock<u64>>),
}

/// A point in a stream.
#[derive(Clone, Debug)]
pub struct Event {
    stream: Stream,
    ticket: u64,
    time: Arc<OnceLock<u64>>,
}

/// Work that a stream has captured.
#[derive(Clone)]
pub struct Graph(Vec<Arc<Work>>);

impl Stream {
    pub(crate) fn new(device: SharedDevice) -> Self {
        Self(Arc::new(Shared {
            device,
            queue: Mutex::default(),
        }))
    }

    /// Queues a launch. A fault in it is reported by whichever call waits for it.
    pub fn launch(&self, launch: Launch) -> Result<(), Error> {
        launch.check()?;
        self.submit(Work::Launch(launch))
    }

    /// Queues a copy from the host.
    pub fn write(&self, to: u64, bytes: Vec<u8>) -> Result<(), Error> {
        self.submit(Work::Write { to, bytes })
    }

    /// Queues writing `pattern` `count` times over.
    pub fn fill(&self, to: u64, pattern: &[u8], count: usize) -> Result<(), Error> {
        match count.saturating_mul(pattern.len()) {
            0 => Ok(()),
            bytes => self.submit(Work::Fill {
                to,
                pattern: pattern.to_vec(),
                bytes,
            }),
        }
    }

    /// Queues a copy. Each address comes with the device that it is on.
    pub fn copy(
        &self,
        to: (&Emulator, u64),
        from: (&Emulator, u64),
        bytes: usize,
    ) -> Result<(), Error> {
        let place = |(emulator, address): (&Emulator, u64)| (emulator.device.clone(), address);
        self.submit(Work::Copy {
            to: place(to),
            from: place(from),
            bytes,
        })
    }

    /// Queues freeing an allocation.
    pub fn free(&self, address: u64) -> Result<(), Error> {
        self.refuse_in_capture("free memory")?;
        self.submit(Work::Free(address))
    }

    /// Marks the end of the work that is queued now.
    pub fn record(&self) -> Result<Event, Error> {
        self.refuse_in_capture("record an event")?;
        let time = Arc::new(OnceLock::new());
        let ticket = self.push(Item::Record(time.clone()))?;
        Ok(Event {
            stream: self.clone(),
            ticket,
            time,
        })
    }

    /// Makes later work wait for an event, which may be another device's.
    pub fn wait(&self, event: &Event) -> Result<(), Error> {
        self.refuse_in_capture("wait for an event")?;
        self.push(Item::Wait(event.clone())).map(drop)
    }

    /// Runs its work, and the work that this waits for.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.run_to(self.last_ticket())
    }

    /// Whether it had no work. If it had, that now runs, so that a loop which polls comes to an end.
    pub fn poll(&self) -> Result<bool, Error> {
        let ticket = self.last_ticket();
        self.run_to(ticket).map(|()| ticket == 0)
    }

    /// From now on, keeps work for a [`Graph`] in place of queuing it.
    pub fn begin_capture(&self) -> Result<(), Error> {
        self.refuse_in_capture("begin a capture")?;
        lock(&self.0.queue).capture = Some(Vec::new());
        Ok(())
    }

    /// Returns the work since [`begin_capture`](Self::begin_capture).
    pub fn end_capture(&self) -> Result<Graph, Error> {
        let captured = lock(&self.0.queue).capture.take();
        captured
            .map(Graph)
            .ok_or_else(|| Error::InvalidValue("the stream is not capturing".into()))
    }

    /// Queues the work of a graph.
    pub fn replay(&self, graph: &Graph) -> Result<(), Error> {
        graph
            .0
            .iter()
            .try_for_each(|work| self.submit(work.clone()))
    }

    fn refuse_in_capture(&self, action: &str) -> Result<(), Error> {
        match lock(&self.0.queue).capture {
            Some(_) => Err(Error::InvalidValue(format!(
                "an emulated stream cannot {action} while it captures"
            ))),
            None => Ok(()),
        }
    }

    fn submit(&self, work: impl Into<Arc<Work>>) -> Result<(), Error> {
        if let Some(captured) = &mut lock(&self.0.queue).capture {
            captured.push(work.into());
            return Ok(());
        }
        self.push(Item::Work(work.into())).map(drop)
    }

    fn push(&self, item: Item) -> Result<u64, Error> {
        static NEXT_TICKET: AtomicU64 = AtomicU64::new(1);
        lock(&self.0.device).check()?;
        let mut queue = lock(&self.0.queue);
        let ticket = NEXT_TICKET.fetch_add(1, Ordering::Relaxed);
        queue.pending.push_back((ticket, item));
        if queue.pending.len() > CAPACITY {
            let oldest = queue.pending[0].0;
            drop(queue);
            self.run_to(oldest)?;
        }
        Ok(ticket)
    }

    /// Runs its items up to `ticket`. A wait is for a lower ticket than its own, so none is circular.
    fn run_to(&self, ticket: u64) -> Result<(), Error> {
        let mut goals = vec![(self.clone(), ticket)];
        while let Some((stream, ticket)) = goals.last() {
            match stream.advance(*ticket) {
                Some(event) => goals.push((event.stream, event.ticket)),
                None => drop(goals.pop()),
            }
        }
        lock(&self.0.device).check()
    }

    /// Runs items up to `ticket`, or up to a wait for an event that must come first.
    fn advance(&self, ticket: u64) -> Option<Event> {
        let mut queue = lock(&self.0.queue);
        while let Some((_, item)) = queue.pending.front().filter(|(next, _)| *next <= ticket) {
            match item {
                Item::Work(work) => work.run(&self.0.device),
                Item::Wait(event) if event.time().is_none() => return Some(event.clone()),
                Item::Wait(_) => {}
                Item::Record(time) => drop(time.set(lock(&self.0.device).clock)),
            }
            queue.pending.pop_front();
        }
        None
    }

    /// The ticket of its newest item, or zero if it is idle.
    pub(crate) fn last_ticket(&self) -> u64 {
        lock(&self.0.queue)
            .pending
            .back()
            .map_or(0, |(ticket, _)| *ticket)
    }

    /// Whether it has work, or anyone but the caller could give it some.
    pub(crate) fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.0) > 1 || self.last_ticket() != 0
    }

    /// Drops its work, and lets everything that waits for it go on.
    pub(crate) fn discard(&self) {
        for (_, item) in std::mem::take(&mut lock(&self.0.queue).pending) {
            if let Item::Record(time) = item {
                time.get_or_init(|| 0);
            }
        }
    }
}

impl Event {
    /// Runs the work before it.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.stream.run_to(self.ticket)
    }

    /// Whether the work before it had run. If not, that now runs, as for [`Stream::poll`].
    pub fn poll(&self) -> Result<bool, Error> {
        let reached = self.time().is_some();
        self.synchronize().map(|()| reached)
    }

    /// The steps that its device had run when it was reached, or `None` until then.
    pub fn time(&self) -> Option<u64> {
        self.time.get().copied()
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").finish_non_exhaustive()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} items)", self.0.len())
    }
}
