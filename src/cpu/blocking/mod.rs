//! Every block size, and every other choice that follows the core's caches or pipeline.
//!
//! Drivers ask here for a named size, and know nothing else about a [`Core`](super::Core). No size
//! changes a result. They were fitted to the simulator's boards, where each special case gains about
//! 1% or more on a whole network.

pub(crate) mod bands;
pub(crate) mod chain;
pub(crate) mod deconv;
pub(crate) mod depthwise;
pub(crate) mod gemm;
pub(crate) mod pool;
pub(crate) mod streaming;
pub(crate) mod winograd;

/// The bytes of a cache line.
pub(crate) const CACHE_LINE: usize = 64;

/// The length of the fewest even pieces of `total` that are each at most `most`.
#[inline]
pub(crate) fn even_share(total: usize, most: usize) -> usize {
    if total <= most { total } else { total.div_ceil(total.div_ceil(most)) }
}

/// The fewest rows of `width` that fill whole vectors of `lanes`, a power of two.
#[inline]
pub(crate) fn whole_vector_rows(width: usize, lanes: usize) -> usize {
    (lanes >> width.trailing_zeros().min(lanes.ilog2())).max(1)
}

/// An odd number of cache lines that holds `len` items, in items. Rows at that pitch are spread over all
/// cache sets. It saturates where it would overflow.
#[inline]
pub(crate) fn odd_lines(len: usize, item_bytes: usize) -> usize {
    let line = CACHE_LINE / item_bytes;
    (len.div_ceil(line) | 1).saturating_mul(line)
}
