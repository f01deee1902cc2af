//! The parts of the elementwise kernels that `kernel/neon` cannot write once.

#[macro_use]
mod int8;
