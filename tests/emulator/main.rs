//! The emulator, as its users reach it: through `Device::emulated()`.

mod asynchronous;
mod borrows;
mod bugs;
mod clusters;
mod cores;
mod devices;
mod features;
mod handwritten;
mod host_memory;
mod library;
mod limits;
mod loads;
mod modules;
#[path = "../hardware/needs.rs"]
mod needs;
mod operands;
mod patterns;
mod pipelines;
mod printing;
mod resources;
mod spaces;
mod streams;
mod support;
mod tensor_maps;
