//! The kernels of int8.

mod depthwise;
mod pool;
