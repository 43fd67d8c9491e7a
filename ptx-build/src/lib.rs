//! Compiles CUDA C++ to PTX and cubins through NVRTC, in build scripts and at run time.
