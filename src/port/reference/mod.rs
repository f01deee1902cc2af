//! Plain loops that define the bits of each ported algorithm.

pub(super) mod depthwise;
pub(super) mod packed;
pub(super) mod pool;
pub(super) mod sliding;
mod taps;
