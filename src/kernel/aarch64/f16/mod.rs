//! Kernels for f16 arithmetic. Each block starts with `.arch_extension fp16`.

mod common;
mod convert;
mod depthwise;
mod pool;
mod turn;
mod winograd;
