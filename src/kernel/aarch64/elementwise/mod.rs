//! Elementwise arithmetic that `kernel/neon` does not cover.

#[macro_use]
mod int8;

pub(in crate::kernel) mod float;
