//! The emulator's entries in the driver table.

use super::{Driver, Table};
use crate::{Device, Result};

static DRIVER: Driver = Driver {
    table: Table::EMPTY,
    emulator: None,
};

/// Opens an emulated device that shares nothing with any other.
pub(crate) fn open() -> Result<Device> {
    Device::open_with(&DRIVER, 0)
}
