//! What each family of kernels computes, and the checks that make its kernels safe.

pub(crate) mod activation;
pub(crate) mod common;
#[cfg(feature = "f16")]
pub(crate) mod convert;
pub(crate) mod dense;
pub(crate) mod depthwise;
pub(crate) mod elementwise;
pub(crate) mod epilogue;
pub(crate) mod interleave;
pub(crate) mod layout;
pub(crate) mod pool;
pub(crate) mod quantized;
pub(crate) mod resize;
pub(crate) mod turn;
pub(crate) mod winograd;
