//! What each family of kernels computes, and the checks that make its kernels safe.

pub(crate) mod activation;
pub(crate) mod axis;
#[cfg(feature = "f16")]
pub(crate) mod convert;
pub(crate) mod deconv;
pub(crate) mod depthwise;
pub(crate) mod elementwise;
pub(crate) mod epilogue;
pub(crate) mod gather;
pub(crate) mod gemm;
pub(crate) mod layout;
pub(crate) mod pool;
pub(crate) mod resize;
pub(crate) mod transpose;
pub(crate) mod winograd;
