//! What each ported loop computes, and the checks that make it safe.

pub(crate) mod depthwise;
pub(crate) mod packed;
pub(crate) mod pool;
pub(crate) mod sliding;
