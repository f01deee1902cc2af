//! One module per family of kernels.

mod asymmetric;
mod axis;
mod deconv;
mod depthwise;
mod depthwise_port;
mod dilated;
mod gemm;
mod matmul;
mod packed;
mod pool;
mod pool_port;
mod sliding;
mod steps;
mod transpose;
mod winograd;
mod winograd_int8;
