//! Every block size, and every other choice that follows the core's caches or pipeline.
//!
//! Drivers ask here for a named size, and know nothing else about a [`Core`](super::Core). No size
//! changes a result. They were fitted to the simulator's boards, where each special case gains about
//! 1% or more on a whole network.

pub(crate) mod deconv;
pub(crate) mod depthwise;
pub(crate) mod gemm;
pub(crate) mod pool;
pub(crate) mod streaming;
pub(crate) mod winograd;

/// The bytes of a cache line.
pub(crate) const CACHE_LINE: usize = 64;
