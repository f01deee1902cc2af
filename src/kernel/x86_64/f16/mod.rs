//! Kernels with the bits of f16 arithmetic, which compute in f32 and round with F16C.

mod common;
mod convert;
mod layout;
mod pool;
mod winograd;
