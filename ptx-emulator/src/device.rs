//! What work acts on, and the work itself.

use std::sync::{Arc, Mutex};

use crate::memory::{GlobalMemory, Owner};
use crate::run::Grid;
use crate::{Error, Launch, Placement, Settings, lock};

pub(crate) type SharedDevice = Arc<Mutex<Device>>;

pub(crate) struct Device {
    settings: Settings,
    pub(crate) memory: GlobalMemory,
    pub(crate) printed: String,
    /// The steps that its kernels have run, which stand in for time.
    pub(crate) clock: u64,
    failure: Option<Error>,
}

/// What a stream can be asked to do.
pub(crate) enum Work {
    Launch(Launch),
    Write {
        to: u64,
        bytes: Vec<u8>,
    },
    Fill {
        to: u64,
        pattern: Vec<u8>,
        bytes: usize,
    },
    Copy {
        to: (SharedDevice, u64),
        from: (SharedDevice, u64),
        bytes: usize,
    },
    Free(u64),
}

impl Work {
    /// Does the work, unless the device has failed. A failure stays with the device.
    pub(crate) fn run(&self, device: &SharedDevice) {
        if lock(device).check().is_ok()
            && let Err(error) = self.attempt(device)
        {
            lock(device).failure.get_or_insert(error);
        }
    }

    fn attempt(&self, device: &SharedDevice) -> Result<(), Error> {
        match self {
            Self::Launch(launch) => lock(device).launch(launch)?,
            Self::Write { to, bytes } => lock(device)
                .bytes_mut(*to, bytes.len())?
                .copy_from_slice(bytes),
            Self::Fill { to, pattern, bytes } => {
                let mut device = lock(device);
                let bytes = device.bytes_mut(*to, *bytes)?;
                match pattern[..] {
                    [byte] => bytes.fill(byte),
                    _ => bytes
                        .chunks_mut(pattern.len())
                        .for_each(|item| item.copy_from_slice(pattern)),
                }
            }
            Self::Copy {
                to: (target, to),
                from: (source, from),
                bytes,
            } => {
                // Through the host, so that two devices are never locked at once.
                let copy = lock(source).bytes(*from, *bytes)?.to_vec();
                lock(target).bytes_mut(*to, *bytes)?.copy_from_slice(&copy);
            }
            Self::Free(address) => lock(device).free(*address)?,
        }
        Ok(())
    }
}

impl Device {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            settings,
            memory: GlobalMemory::new(settings.memory_bytes),
            printed: String::new(),
            clock: 0,
            failure: None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn bytes(&self, address: u64, bytes: usize) -> Result<&[u8], Error> {
        self.memory
            .get(address, bytes)
            .ok_or_else(|| self.invalid(&format!("a copy of {bytes} bytes"), address))
    }

    fn bytes_mut(&mut self, address: u64, bytes: usize) -> Result<&mut [u8], Error> {
        self.bytes(address, bytes)?;
        Ok(self.memory.get_mut(address, bytes).unwrap_or_default())
    }

    pub(crate) fn free(&mut self, address: u64) -> Result<(), Error> {
        if self.memory.free(address, &Owner::Host) {
            Ok(())
        } else {
            Err(self.invalid("a free", address))
        }
    }

    fn invalid(&self, action: &str, address: u64) -> Error {
        let (kind, place) = self.memory.explain(address);
        Error::InvalidAddress(format!("{kind}: {action} {place}"))
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Error> {
        // A size and a barrier's counter, both zero at first.
        const WORKSPACE_BYTES: usize = 8;
        let mut workspace = 0;
        if launch.cooperative {
            workspace = self
                .memory
                .allocate(WORKSPACE_BYTES, Placement::Device, Owner::Host)?;
            self.bytes_mut(workspace, WORKSPACE_BYTES)?.fill(0);
        }
        let outcome = Grid::new(
            launch,
            workspace,
            self.settings,
            &mut self.memory,
            &mut self.printed,
        )
        .run();
        self.memory.free(workspace, &Owner::Host);
        if !self.settings.capture_printf && !self.printed.is_empty() {
            // Unlike a direct write, `print!` is captured by the test harness.
            print!("{}", std::mem::take(&mut self.printed));
        }
        self.clock += outcome.map_err(Error::Fault)?;
        Ok(())
    }
}
