//! From CUDA source to a launch: build scripts under the real cargo, and compiling at run time.

mod example;
mod fallback;
mod manual;
mod project;
mod run_time;
mod script;
