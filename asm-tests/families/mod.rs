//! One module per family of kernels.

mod dense;
mod depthwise;
mod depthwise_port;
mod packed;
mod pool;
mod pool_port;
mod sliding;
mod steps;
mod transposed;
mod winograd;
