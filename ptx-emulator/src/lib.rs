//! Runs PTX kernels on the CPU and reports their bugs.
