//! The microkernels of the GEMM.

#[cfg(feature = "f16")]
mod f16;
mod f32;
pub(crate) mod int8;
