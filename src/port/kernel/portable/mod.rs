//! The originals' orders in plain Rust: those of armv7 on armv7, and of aarch64 everywhere else.

mod depthwise;
pub(super) mod packed;
mod pool;
mod sliding;
