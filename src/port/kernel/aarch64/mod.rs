//! The originals' aarch64 bodies.

mod depthwise;
mod packed;
mod pool;
mod sliding;
