//! The originals' armv7 bodies.

mod depthwise;
mod packed;
mod pool;
mod sliding;
