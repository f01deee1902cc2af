//! The microkernels of the GEMM.

mod f32;
mod int8;
