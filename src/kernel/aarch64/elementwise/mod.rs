//! Elementwise arithmetic that `kernel/neon` does not cover.

#[macro_use]
mod int8;
