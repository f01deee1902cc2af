//! Kernels in plain Rust, for any CPU. They give the bits of armv7 on armv7, and of aarch64
//! everywhere else.

mod activation;
pub(super) mod axis;
#[cfg(feature = "f16")]
mod convert;
mod deconv;
mod depthwise;
mod elementwise;
mod epilogue;
mod gather;
pub(super) mod gemm;
mod layout;
mod pool;
mod resize;
mod transpose;
mod winograd;
